"""Crossfade with MoviePy: python -m benchmarks.speed.moviepy_peer OUT CLIP..."""

import sys

from moviepy import VideoFileClip, afx, concatenate_videoclips, vfx

OVERLAP_S = 0.5


def main(output: str, *paths: str) -> None:
    fades = [afx.AudioFadeIn(OVERLAP_S), afx.AudioFadeOut(OVERLAP_S)]
    first, *rest = (VideoFileClip(path).with_effects(fades) for path in paths)
    clips = [first, *(clip.with_effects([vfx.CrossFadeIn(OVERLAP_S)]) for clip in rest)]
    concatenate_videoclips(clips, method="compose", padding=-OVERLAP_S).write_videofile(
        output,
        preset="veryfast",
        ffmpeg_params=["-crf", "20"],
        audio_codec="aac",
        temp_audiofile=f"{output}.m4a",
        logger=None,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
