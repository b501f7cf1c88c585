"""Generate tiny, ordinary-but-awkward media files and the right reading of each.

Every picture shows the same test card *when displayed correctly*:

    red  | green        A white marker crosses the middle at a steady pace, so a wrong
    -----+-------       speed shows. Magenta marks pixels that must never be displayed
    blue | yellow       (cover art, edit-list pre-roll, colour under transparency).

`generate` maps each file name to its right reading, or to a refusal and the
cause that the message should name. Durations are those of the picture, in seconds.
"""

from __future__ import annotations

import os
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import imageio_ffmpeg
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[Any]
Size = tuple[int, int]

SIZE: Size = (192, 108)
PORTRAIT: Size = (108, 192)
SECONDS = 2.0
COLOURS = {
    "red": (200, 40, 40),
    "green": (40, 180, 60),
    "blue": (40, 60, 200),
    "yellow": (220, 200, 40),
    "magenta": (220, 40, 220),
    "black": (0, 0, 0),
    "dark grey": (90, 90, 90),
    "light grey": (170, 170, 170),
}
CARD = ("red", "green", "blue", "yellow")
GREY_CARD = ("dark grey", "light grey", "black", "dark grey")
HIDDEN_CARD = ("magenta",) * 4
MARKER_START, MARKER_TRAVEL = 0.1, 0.8  # fractions of the displayed width
TOLERANCE = 8  # per 8-bit channel; confusing BT.601 with BT.709 costs about twice this

H264 = ("-c:v", "libx264", "-preset", "veryfast", "-crf", "14")
HEVC = ("-c:v", "libx265", "-preset", "ultrafast", "-crf", "12", "-tag:v", "hvc1",
        "-x265-params", "log-level=none:pools=none:frame-threads=1")  # fmt: skip
AAC = ("-c:a", "aac")


# --------------------------------------------------------------------------- pictures


def card(size: Size = SIZE, progress: float | None = None, names: Sequence[str] = CARD) -> Pixels:
    """Draw the test card, with the marker `progress` (0 to 1) of the way along."""
    width, height = size
    x, y = width // 2, height // 2
    picture = np.empty((height, width, 3), np.uint8)
    picture[:y, :x], picture[:y, x:], picture[y:, :x], picture[y:, x:] = (
        COLOURS[name] for name in names
    )
    if progress is not None:
        centre = round(width * (MARKER_START + MARKER_TRAVEL * progress))
        picture[y - height // 10 : y + height // 10, centre - 4 : centre + 4] = 255
    return picture


def widen(pixels: Pixels) -> Pixels:
    """Make 16-bit samples whose low byte says nothing, so that a bare 8-bit cast shows."""
    return pixels.astype("<u2") * 256 + 128


def to_hlg(frames: Pixels) -> Pixels:
    """Re-express SDR pixels as 16-bit BT.2020 HLG with white at 203 nits (ITU-R BT.2408)."""
    to_bt2020 = np.array(
        [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    )
    display = (frames / 255.0) ** 2.4 @ to_bt2020.T * 0.203
    luminance = np.maximum(display @ [0.2627, 0.6780, 0.0593], 1e-9)[..., None]
    scene = display * luminance ** (1 / 1.2 - 1)
    upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)
    return np.round(signal * 65535).astype("<u2")


# --------------------------------------------------------------------------- encoding


@dataclass(frozen=True)
class Colour:
    """How RGB is converted for storage, and how the result is tagged."""

    matrix: str = "bt709"
    primaries: str = "bt709"
    transfer: str = "bt709"
    levels: str = "tv"

    def filters(self, pixel_format: str) -> str:
        scale_matrix = self.matrix.removesuffix("nc")
        return (
            f"scale=out_color_matrix={scale_matrix}:out_range={self.levels}"
            f":flags=accurate_rnd+full_chroma_int,format={pixel_format},"
            f"setparams=colorspace={self.matrix}:color_primaries={self.primaries}"
            f":color_trc={self.transfer}:range={self.levels}"
        )

    def tags(self) -> list[str]:
        return ["-colorspace", self.matrix, "-color_primaries", self.primaries,
                "-color_trc", self.transfer, "-color_range", self.levels]  # fmt: skip


BT601 = Colour("smpte170m", "smpte170m", "smpte170m")
HLG = Colour("bt2020nc", "bt2020", "arib-std-b67")


@dataclass(frozen=True)
class Sound:
    """A 440 Hz tone."""

    seconds: float | None = None  # None: as long as the picture
    delay: float = 0.0
    rate: int = 48000
    pan: str = "stereo|c0=c0|c1=c0"
    codec: Sequence[str] = AAC


@dataclass(frozen=True)
class Clip:
    """A video as a viewer should see it, and how it is stored."""

    size: Size = SIZE
    seconds: float = SECONDS
    fps: Fraction = Fraction(30)
    clockwise: int = 0  # turn that a player must apply
    colour: Colour = field(default_factory=Colour)
    pixel_format: str = "yuv420p"
    codec: Sequence[str] = H264
    filters: Sequence[str] = ()
    options: Sequence[str] = ()
    sound: Sound | None = field(default_factory=Sound)
    hidden_lead: int = 0  # magenta frames stored before the card

    @property
    def count(self) -> int:
        return max(1, round(self.seconds * self.fps))

    def stored_frames(self) -> Pixels:
        lead = [card(self.size, names=HIDDEN_CARD)] * self.hidden_lead
        shown = [card(self.size, index / self.count) for index in range(self.count)]
        frames = np.rot90(np.stack(lead + shown), self.clockwise // 90, axes=(1, 2))
        return to_hlg(frames) if self.colour == HLG else frames


def ffmpeg(*arguments: str | Path, stdin: bytes = b"") -> None:
    program = imageio_ffmpeg.get_ffmpeg_exe()
    command = [program, "-v", "error", "-y", "-filter_threads", "1", *map(str, arguments)]
    result = subprocess.run(command, input=stdin, capture_output=True, timeout=60, check=False)
    if result.returncode:
        raise RuntimeError(f"{' '.join(command)}\n{result.stderr.decode(errors='replace')}")


def raw_input(frames: Pixels, fps: Fraction = Fraction(1)) -> list[str]:
    """Arguments that read `frames` (count, height, width, RGB) from standard input."""
    layout = "rgb24" if frames.dtype == np.uint8 else "rgb48le"
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    return ["-f", "rawvideo", "-pix_fmt", layout, "-s", size, "-r", str(fps), "-i", "-"]


def encode(path: Path, clip: Clip) -> None:
    frames = clip.stored_frames()
    arguments = raw_input(frames, clip.fps)
    if sound := clip.sound:
        seconds = sound.seconds or float(len(frames) / clip.fps)
        tone = f"sine=440:r={sound.rate}:d={seconds},volume=2,pan={sound.pan}"
        arguments += ["-itsoffset", str(sound.delay), "-f", "lavfi", "-i", tone, *sound.codec]
    filters = ",".join([clip.colour.filters(clip.pixel_format), "setsar=1", *clip.filters])
    arguments += ["-vf", filters, *clip.colour.tags(), *clip.codec, "-threads", "1"]
    ffmpeg(*arguments, *clip.options, path, stdin=frames.tobytes())
    if clip.clockwise:
        set_rotation(path, clip.clockwise)


def set_rotation(path: Path, clockwise: int) -> None:
    """Write the first track's display matrix; ffmpeg's option for it varies by version."""
    cos, sin = {90: (0, 1), 180: (-1, 0), 270: (0, -1)}[clockwise]
    data = bytearray(path.read_bytes())
    matrix = data.index(b"tkhd", data.rindex(b"moov")) + 44
    one = 1 << 16
    struct.pack_into(">5i", data, matrix, cos * one, sin * one, 0, -sin * one, cos * one)
    path.write_bytes(data)


# --------------------------------------------------------------------------- HEIC


def box(kind: str, *parts: bytes) -> bytes:
    body = b"".join(parts)
    return struct.pack(">I4s", len(body) + 8, kind.encode()) + body


def full_box(kind: str, *parts: bytes, version: int = 0, flags: int = 0) -> bytes:
    return box(kind, struct.pack(">I", version << 24 | flags), *parts)


def hevc_stills(tiles: Pixels, scratch: Path) -> tuple[bytes, list[bytes]]:
    """Encode each tile as an HEVC key frame; return the decoder set-up and the frames."""
    path = scratch / "tiles.mp4"
    colour = Colour("smpte170m", "bt709", "iec61966-2-1", "pc")
    ffmpeg(*raw_input(tiles), "-vf", colour.filters("yuv420p"), *colour.tags(), *HEVC,
           "-g", "1", path, stdin=tiles.tobytes())  # fmt: skip
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        packets = [bytes(packet) for packet in container.demux(stream) if packet.size]
        return bytes(stream.codec_context.extradata or b""), packets


def write_heic(path: Path, scratch: Path, *, tiled: bool) -> None:
    """Write the card as one HEVC picture or, as phones do, as a grid of tiles."""
    width, height = SIZE
    tiles = card()[None]
    if tiled:
        padded = np.pad(card(), ((0, 128 - height), (0, 0), (0, 0)), mode="edge")
        tiles = np.stack([padded[y : y + 64, x : x + 96] for y in (0, 64) for x in (0, 96)])
    setup, payloads = hevc_stills(tiles, scratch)
    properties = [
        box("hvcC", setup),
        full_box("ispe", struct.pack(">II", tiles.shape[2], tiles.shape[1])),
        full_box("ispe", struct.pack(">II", width, height)),
        box("colr", b"nclx", struct.pack(">HHHB", 1, 13, 6, 0x80)),
    ]
    # Each item: its type, whether it is hidden, and its (1-based) properties.
    items = [(b"hvc1", tiled, bytes([0x81, 2, 4]))] * len(payloads)
    references = b""
    if tiled:
        items.append((b"grid", False, bytes([3, 4])))
        payloads.append(struct.pack(">4B2H", 0, 0, 1, 1, width, height))
        references = full_box("iref", box("dimg", struct.pack(">6H", 5, 4, 1, 2, 3, 4)))

    def header(offset: int) -> bytes:
        entries, places, links = [], [], []
        for number, (kind, hidden, used) in enumerate(items, 1):
            payload = payloads[number - 1]
            entry = struct.pack(">HH4sx", number, 0, kind)
            entries.append(full_box("infe", entry, version=2, flags=hidden))
            places.append(struct.pack(">HHHII", number, 0, 1, offset, len(payload)))
            links.append(struct.pack(">HB", number, len(used)) + used)
            offset += len(payload)
        count = struct.pack(">H", len(items))
        return box("ftyp", b"heic", bytes(4), b"mif1heic") + full_box(
            "meta",
            full_box("hdlr", bytes(4), b"pict", bytes(13)),
            full_box("pitm", count),  # the last item is the primary one
            full_box("iinf", count, *entries),
            references,
            box("iprp", box("ipco", *properties), full_box("ipma", bytes(2), count, *links)),
            full_box("iloc", b"\x44\x00", count, *places),
        )

    path.write_bytes(header(len(header(0)) + 8) + box("mdat", *payloads))


# --------------------------------------------------------------------------- the set


@dataclass
class Collection:
    """The output folder and the right reading of each file in it."""

    folder: Path
    scratch: Path
    expected: dict[str, dict[str, Any]] = field(default_factory=dict)

    def expect(
        self, name: str, why: str, size: Size = SIZE, top: Sequence[str] = CARD, **facts: Any
    ) -> Path:
        """Record a readable file (a still, unless `facts` say otherwise); return its path."""
        self.expected[name] = {
            "verdict": "read",
            "why": why,
            "kind": "image",
            "width": size[0],
            "height": size[1],
            "duration": None,
            "has_audio": False,
            "top_left": {"colour": top[0], "srgb": COLOURS[top[0]]},
            "top_right": {"colour": top[1], "srgb": COLOURS[top[1]]},
            "colour_tolerance": TOLERANCE,
            **facts,
        }
        return self.folder / name

    def expect_video(self, name: str, why: str, clip: Clip, **facts: Any) -> Path:
        duration = round(float(clip.count / clip.fps), 3)
        basics = {"size": clip.size, "kind": "video", "duration": duration}
        return self.expect(name, why, **{**basics, "has_audio": bool(clip.sound), **facts})

    def video(self, name: str, why: str, clip: Clip, **facts: Any) -> None:
        encode(self.expect_video(name, why, clip, **facts), clip)

    def refuse(self, name: str, cause: str, why: str) -> Path:
        self.expected[name] = {"verdict": "refuse", "cause": cause, "why": why}
        return self.folder / name

    @property
    def plain(self) -> Path:
        return self.folder / "plain.mp4"


def add_geometry(out: Collection) -> None:
    for turn, size in ((90, PORTRAIT), (180, SIZE), (270, PORTRAIT)):
        out.video(f"rotate_{turn}.mp4", "phone rotation flag", Clip(size, clockwise=turn))
    vp9 = ("-c:v", "libvpx-vp9", "-deadline", "realtime", "-cpu-used", "8", "-b:v", "500k")
    odd = Clip((191, 107), codec=vp9, sound=Sound(codec=("-c:a", "libopus")))
    out.video("odd_size.webm", "odd width and height", odd)
    squeezed = Clip((144, 108), filters=["setsar=4/3"])
    out.video("anamorphic.mp4", "stored 144x108 with 4:3 pixels", squeezed, size=SIZE)


def add_timing(out: Collection) -> None:
    rates = {"23.976": Fraction(24000, 1001), "25": 25, "60": 60, "120": 120}
    for label, fps in rates.items():
        out.video(f"fps_{label}.mp4", f"{label} frames a second", Clip(fps=Fraction(fps)))
    uneven = Clip(
        fps=Fraction(60),
        filters=["select='lt(n,60)+not(mod(n,6))+gte(n,116)'"],
        options=("-fps_mode", "vfr", "-bf", "0"),
    )
    out.video("variable_fps.mp4", "60 fps, dropping to 10 fps half-way", uneven)
    fields = Clip(
        fps=Fraction(50),
        filters=["interlace=scan=tff:lowpass=off"],
        options=("-flags", "+ildct+ilme"),
    )
    out.video("interlaced.mp4", "50i camcorder; must not comb", fields, interlaced=True)
    late = Clip(options=("-output_ts_offset", "600"))
    out.video("late_start.ts", "MPEG-TS whose clock starts after 600 s", late)
    out.video("short_0.2s.mp4", "shorter than a transition", Clip(seconds=0.2))
    out.video("single_frame.mp4", "a video of one frame", Clip(seconds=1 / 30, sound=None))

    recorder = Clip(
        codec=("-c:v", "libvpx", "-deadline", "realtime", "-b:v", "500k"),
        colour=BT601,
        sound=Sound(codec=("-c:a", "libopus")),
        options=("-live", "1"),
    )
    out.video("browser_recording.webm", "no duration and no index", recorder)

    uncut = out.scratch / "uncut.mp4"
    encode(uncut, Clip(hidden_lead=30, options=("-g", "300", "-sc_threshold", "0")))
    cut = out.expect_video("edit_list.mp4", "stream-copy cut hiding 1 s of pre-roll", Clip())
    ffmpeg("-ss", "1", "-i", uncut, "-c", "copy", cut)


def add_colour(out: Collection) -> None:
    out.video("bt601.mp4", "tagged BT.601", Clip(colour=BT601))
    out.video("bt709.mp4", "tagged BT.709 although small", Clip())
    out.video("full_range.mp4", "full-range levels", Clip(colour=Colour(levels="pc")))
    out.video("yuv444.mp4", "H.264 4:4:4, as screen recorders write", Clip(pixel_format="yuv444p"))
    prores = Clip(
        pixel_format="yuv422p10le",
        codec=("-c:v", "prores_ks", "-profile:v", "0"),
        sound=Sound(codec=("-c:a", "pcm_s16le")),
    )
    out.video("prores.mov", "10-bit ProRes with PCM sound", prores)
    # Common tone-mappers land up to 46 away; reading the HLG signal as SDR lands 58 away.
    for name, size, turn in (("hlg_10bit.mov", SIZE, 0), ("hlg_portrait.mov", PORTRAIT, 90)):
        hdr = Clip(size, clockwise=turn, colour=HLG, pixel_format="yuv420p10le", codec=HEVC)
        out.video(name, "phone HDR; needs conversion to SDR", hdr, hdr=True, colour_tolerance=48)


def add_sound(out: Collection) -> None:
    out.video("no_audio.mp4", "no sound track", Clip(sound=None))
    out.video("mono_8khz.mp4", "mono at 8 kHz", Clip(sound=Sound(rate=8000, pan="mono|c0=c0")))
    centre = Clip(sound=Sound(pan="5.1|FC=c0"))
    out.video("surround_5.1.mp4", "sound only in the centre channel", centre)
    for name, why, sound, span in (
        ("audio_shorter.mp4", "sound ends early", Sound(1.0), (0.0, 1.0)),
        ("audio_longer.mp4", "container says 3 s, picture lasts 2 s", Sound(3.0), (0.0, 3.0)),
        ("audio_late.mp4", "sound starts after the picture", Sound(1.2, 0.8), (0.8, 2.0)),
    ):
        out.video(name, why, Clip(sound=sound), audio_span=span)


def add_cover_art(out: Collection) -> None:
    cover = out.scratch / "cover.jpg"
    Image.fromarray(card((256, 256), names=HIDDEN_CARD)).save(cover)
    inputs = ("-i", out.plain, "-i", cover)
    film = out.expect_video("cover_art.mp4", "a cover picture larger than the video", Clip())
    ffmpeg(*inputs, "-map", "0", "-map", "1", "-c", "copy",
           "-disposition:v:1", "attached_pic", film)  # fmt: skip
    song = out.refuse("song_with_cover.m4a", "no video", "its only picture is cover art")
    ffmpeg(*inputs, "-map", "0:a", "-map", "1", "-c", "copy",
           "-disposition:v:0", "attached_pic", song)  # fmt: skip


def add_images(out: Collection) -> None:
    image = Image.fromarray(card())
    image.save(out.expect("photo.jpg", "an ordinary photo"), quality=95)
    image.save(out.expect("photo.webp", "lossy WebP"), quality=95)
    image.quantize(8).save(out.expect("palette.png", "indexed colour"))
    image.convert("CMYK").save(out.expect("cmyk.jpg", "CMYK, no profile"), quality=95)
    write_heic(out.expect("photo.heic", "HEIC, one picture"), out.scratch, tiled=False)
    write_heic(out.expect("tiled.heic", "HEIC grid, as phones write"), out.scratch, tiled=True)

    for orientation, size, stored in (
        (3, SIZE, np.rot90(card(), 2)),
        (6, PORTRAIT, np.rot90(card(PORTRAIT), 1)),
        (8, PORTRAIT, np.rot90(card(PORTRAIT), 3)),
        (2, SIZE, np.fliplr(card())),
    ):
        exif = Image.Exif()
        exif[0x0112] = orientation
        path = out.expect(f"exif_{orientation}.jpg", f"EXIF orientation {orientation}", size)
        Image.fromarray(stored).save(path, quality=95, exif=exif)

    pixels = card(names=("red", "magenta", "blue", "yellow"))
    alpha = np.where((pixels == COLOURS["magenta"]).all(axis=2), 0, 255).astype(np.uint8)
    path = out.expect("alpha.png", "top right is transparent", top=("red", "black"), matte="black")
    Image.fromarray(np.dstack([pixels, alpha])).save(path)

    deep = widen(card()[None])
    path = out.expect("rgb_16bit.png", "16 bits a channel")
    ffmpeg(*raw_input(deep), "-pix_fmt", "rgb48be", path, stdin=deep.tobytes())
    grey = card(names=GREY_CARD)[..., 0]
    Image.fromarray(grey).save(out.expect("grey.jpg", "one channel", top=GREY_CARD), quality=95)
    path = out.expect("grey_16bit.png", "one 16-bit channel", top=GREY_CARD)
    Image.fromarray(widen(grey)).save(path)

    first, *rest = (Image.fromarray(card(progress=index / 20)) for index in range(20))
    path = out.expect("animated.gif", "a looping GIF", kind="video", duration=SECONDS)
    first.save(path, save_all=True, append_images=rest, duration=100, loop=0)


def add_names(out: Collection) -> None:
    names = ["IMG_0001.MP4", "my holiday (1).mp4", "mum's cut.mp4", "vidéo 日本語 🎬.mp4",
             "-intro.mp4", "100% final #2.mp4"]  # fmt: skip
    if os.name != "nt":  # Windows forbids these characters
        names += ["take:2.mp4", 'the "good" one.mp4']
    for name in names:
        shutil.copyfile(out.plain, out.expect_video(name, "awkward name", Clip()))
    for name in ("IMG_0002.JPG", "50%discount.jpg"):
        shutil.copyfile(out.folder / "photo.jpg", out.expect(name, "awkward name"))


def add_refusals(out: Collection) -> None:
    out.refuse("empty.mp4", "empty", "zero bytes").write_bytes(b"")
    text = out.refuse("notes.mp4", "not a video or image", "a text file, renamed")
    text.write_text("Shot list: beach, harbour, sunset.\n" * 20, encoding="utf-8")
    ffmpeg("-i", out.plain, "-vn", "-c", "copy", out.refuse("audio_only.mp4", "no video", "sound"))

    indexed = out.scratch / "indexed.mp4"
    ffmpeg("-i", out.plain, "-c", "copy", "-movflags", "+faststart", indexed)
    for name, source, share, why in (
        ("truncated_no_index.mp4", out.plain, 0.5, "the index at the end is lost"),
        ("truncated_download.mp4", indexed, 0.6, "opens and claims 2 s, but holds about half"),
        ("truncated.jpg", out.folder / "photo.jpg", 0.7, "the lower part is missing"),
    ):
        data = source.read_bytes()
        out.refuse(name, "truncated", why).write_bytes(data[: int(len(data) * share)])


GROUPS: Sequence[Callable[[Collection], None]] = (
    add_geometry, add_timing, add_colour, add_sound, add_cover_art, add_images, add_names,
    add_refusals,
)  # fmt: skip


def generate(folder: Path) -> dict[str, dict[str, Any]]:
    """Fill `folder` with the files; return the expectations."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        out = Collection(folder.resolve(), Path(scratch))
        out.video(out.plain.name, "the control: H.264, 30 fps, stereo", Clip())
        for add in GROUPS:
            add(out)
    return out.expected
