"""Containers, codecs and quirks beyond the awkward collection."""

import io

import numpy as np
import pytest
from PIL import Image

from tests.awkward_media import COLOURS, card, ffmpeg
from tests.footage import (
    number_in,
    numbered,
    read_frames,
    read_sound,
    write_numbered,
    write_video,
)
from vtrans4style import Clip, Error, Output, Plan, render

FINE = "-q:v", "2", "-g", "12"
FORMATS = {
    "h264.avi": ("-c:v", "libx264", "-g", "12", "-c:a", "pcm_s16le"),
    "xvid.avi": ("-c:v", "mpeg4", "-bf", "2", *FINE, "-c:a", "pcm_s16le"),
    "mjpeg.avi": ("-c:v", "mjpeg", "-q:v", "2", "-strict", "-1", "-c:a", "pcm_s16le"),
    "dvd.mpg": ("-c:v", "mpeg2video", "-bf", "2", *FINE),
    "mpeg1.mpg": ("-c:v", "mpeg1video", *FINE),
    "camcorder.m2ts": ("-c:v", "libx264", "-g", "12", "-c:a", "ac3"),
    "open_gop.mkv": ("-c:v", "libx264", "-g", "12", "-x264-params", "open-gop=1"),
    "hevc.mp4": ("-c:v", "libx265", "-g", "12", "-x265-params", "log-level=none:pools=none"),
    "av1.mkv": ("-c:v", "libaom-av1", "-cpu-used", "8", "-usage", "realtime", "-g", "12"),
    "vp9.webm": ("-c:v", "libvpx-vp9", "-deadline", "realtime", "-g", "12"),
    "fragmented.mp4": ("-g", "12", "-movflags", "frag_keyframe+empty_moov+delay_moov"),
    "flash.flv": ("-c:v", "libx264", "-g", "12", "-c:a", "aac"),
    "windows.wmv": ("-c:v", "wmv2", *FINE),
    "theora.ogv": ("-c:v", "libtheora", "-q:v", "9", "-g", "12"),
    "lossless.mkv": ("-c:v", "ffv1", "-c:a", "flac"),
    "raw.h264": ("-g", "12", "-an"),
}
BEEP_AT_2S = "0.5*sin(6000*t)*between(t,2,2.2)"


def rendered(path, *trim, **output):
    video = path.with_name("out.mp4")
    render(Plan([Clip(path, *trim)], output=Output(**output)), video)
    return video


def numbers(video):
    return [number_in(frame) for frame in read_frames(video)]


@pytest.mark.parametrize("name", FORMATS)
def test_frames_and_sound_are_exact_whole_and_trimmed(name, tmp_path):
    path = write_numbered(tmp_path / name, 0, 90, 30, sound=BEEP_AT_2S, options=FORMATS[name])
    assert numbers(rendered(path)) == list(range(90))
    video = rendered(path, 1.5, 2.5)
    assert numbers(video) == list(range(45, 75))
    if "-an" not in FORMATS[name]:
        assert np.argmax(np.abs(read_sound(video)) > 0.1) / 48000 == pytest.approx(0.5, abs=0.05)


def test_recordings_joined_end_to_end_play_through(tmp_path):
    parts = [write_numbered(tmp_path / f"{first}.ts", first, 30) for first in (0, 30)]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert numbers(rendered(tmp_path / "joined.ts")) == list(range(60))


@pytest.mark.parametrize("name", ["cut.mkv", "cut.avi", "cut.flv"])
def test_a_truncated_download_is_refused(name, tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (60, 96, 160, 3), np.uint8)
    path = write_video(tmp_path / name, noise, options=())
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(Error, match="truncated"):
        rendered(path)


def test_a_playlist_does_not_open_the_files_that_it_names(tmp_path):
    write_numbered(tmp_path / "private.ts", 0, 30)
    for text in (
        "ffconcat version 1.0\nfile private.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nprivate.ts\n#EXT-X-ENDLIST\n",
    ):
        (tmp_path / "list.m3u8").write_text(text)
        with pytest.raises(Error, match="not a video or image"):
            rendered(tmp_path / "list.m3u8")


def top_corners(video):
    frame = read_frames(video)[0]
    height, width = frame.shape[:2]
    return frame[height // 4, [width // 4, 3 * width // 4]].ravel().tolist()


def colours(*names):
    return pytest.approx([level for name in names for level in COLOURS[name]], abs=12)


def test_a_mirrored_selfie_is_shown_as_players_show_it(tmp_path):
    plain = write_video(tmp_path / "plain.mp4", [card()] * 5)
    ffmpeg("-display_hflip", "-i", plain, "-c", "copy", tmp_path / "selfie.mp4")
    assert top_corners(rendered(tmp_path / "selfie.mp4")) == colours("green", "red")


def test_pq_hdr_is_mapped_to_standard_range(tmp_path):
    plain = write_video(tmp_path / "plain.mp4", [card()] * 5)
    to_pq = "zscale=min=170m:tin=709:pin=709:t=smpte2084:p=2020:m=2020_ncl:npl=203"
    ffmpeg("-i", plain, "-vf", f"{to_pq},format=yuv420p10le", tmp_path / "pq.mp4")
    assert top_corners(rendered(tmp_path / "pq.mp4")) == colours("red", "green")


@pytest.mark.parametrize(
    ("name", "codec"), [("a.webm", "vp9 -pix_fmt yuva420p"), ("a.mov", "qtrle")]
)
def test_transparent_video_sits_on_black(name, codec, tmp_path):
    pixels = np.dstack([card(), np.full((108, 192), 255, np.uint8)])
    pixels[:, 96:, 3] = 0
    Image.fromarray(pixels).save(tmp_path / "a.png")
    ffmpeg(
        "-loop", "1", "-i", tmp_path / "a.png", "-t", "0.2", "-c:v", *codec.split(), tmp_path / name
    )
    assert top_corners(rendered(tmp_path / name)) == colours("red", "black")


@pytest.mark.parametrize("name", ["a.tiff", "a.webp", "a.png", "a.avif"])
def test_any_photo_is_turned_upright(name, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(card())).save(tmp_path / name, exif=exif, quality=95)
    video = rendered(tmp_path / name)
    assert read_frames(video)[0].shape[:2] == (108, 192)
    assert top_corners(video) == colours("red", "green")


@pytest.mark.parametrize("name", ["a.webp", "a.png"])
def test_animated_images_play(name, tmp_path):
    first, *rest = (Image.fromarray(numbered(n)) for n in range(5))
    first.save(tmp_path / name, save_all=True, append_images=rest, duration=100, lossless=True)
    assert numbers(rendered(tmp_path / name)) == [n // 3 for n in range(15)]


def test_a_file_is_known_by_content_and_not_by_name(tmp_path):
    data = io.BytesIO()
    Image.fromarray(card()).save(data, "JPEG", quality=95)
    (tmp_path / "photo.mp4").write_bytes(data.getvalue())
    assert len(read_frames(rendered(tmp_path / "photo.mp4"))) == 90


def test_a_photo_moves_gently_and_a_clip_of_another_shape_sits_on_a_fill(tmp_path):
    Image.fromarray(card((108, 192))).save(tmp_path / "tall.png")
    frames = np.array(read_frames(rendered(tmp_path / "tall.png", width=320, height=180)), int)
    assert np.abs(frames[0] - frames[-1]).mean() > 0.5 > np.abs(np.diff(frames, axis=0)).mean()
    red, green, _ = frames[0, 10, 5]
    assert 60 < red < 190 and green < red / 2
