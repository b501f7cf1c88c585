"""The same edits as FFmpeg commands, with the product's encoder settings."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks.measure import FFMPEG
from benchmarks.speed.inputs import FPS, Clips

OVERLAP_S = 0.5
_TONE_MAP = (
    "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,tonemap=mobius,"
    "zscale=t=bt709:m=bt709:r=tv,format=yuv420p"
)


def xfade(
    clips: Sequence[Path], kind: Clips, effects: Mapping[Path, str], crf: int = 20
) -> list[object]:
    """A video for each effect. Each clip is decoded once, and the sound is mixed once."""
    versions = range(len(effects))
    graph = [
        f"[{n}:v]{_prepared(kind)},split={len(effects)}" + "".join(f"[c{n}_{v}]" for v in versions)
        for n in range(len(clips))
    ]
    if has_sound := kind.kind != "photos":
        sound = "0:a"
        for n in range(1, len(clips)):
            graph.append(f"[{sound}][{n}:a]acrossfade=d={OVERLAP_S}[{(sound := f'a{n}')}]")
        graph.append(f"[{sound}]asplit={len(effects)}" + "".join(f"[s{v}]" for v in versions))
    outputs: list[object] = []
    for v, (output, effect) in enumerate(effects.items()):
        picture = f"c0_{v}"
        for n in range(1, len(clips)):
            fade = f"xfade={effect}:duration={OVERLAP_S}:offset={n * (kind.seconds - OVERLAP_S)}"
            graph.append(f"[{picture}][c{n}_{v}]{fade}[{(picture := f'v{n}_{v}')}]")
        outputs += [
            "-map",
            f"[{picture}]",
            *["-map", f"[s{v}]"] * has_sound,
            *_encoded(output, crf),
        ]
    inputs = (word for clip in clips for word in ("-i", clip))
    return [FFMPEG, "-y", *inputs, "-filter_complex", ";".join(graph), *outputs]


def bare(clips: Sequence[Path], kind: Clips, output: Path) -> list[object]:
    """Decode and encode as many frames as the edit has, with no effect: the least it could take."""
    end = f"outpoint {kind.seconds - OVERLAP_S}\n"
    (listed := output.with_suffix(".txt")).write_text(end.join(f"file '{c}'\n" for c in clips))
    return [FFMPEG, "-y", "-f", "concat", "-safe", 0, "-i", listed, *_encoded(output, 20)]


def _prepared(kind: Clips) -> str:
    if kind.kind != "photos":
        return _TONE_MAP if kind.kind == "phone HDR" else "null"
    frames, size = FPS * kind.seconds, "{}x{}".format(*kind.size)
    zoom = f"zoompan=1+0.06*on/{frames}:d={frames}:s={size}:fps={FPS}"
    return f"scale=-2:{round(kind.height * 1.06)}:out_range=tv,format=yuv420p,{zoom}"


def _encoded(output: Path, crf: int) -> list[object]:
    video = "-pix_fmt", "yuv420p", "-preset", "veryfast", "-crf", crf
    return [*video, "-movflags", "+faststart", output]
