"""Files with the traits of public bug reports, judged by what comes out."""

import io
import struct
from itertools import product

import av
import numpy as np
import pillow_heif
import pytest
from PIL import Image, PngImagePlugin

from core.media.probe import probe
from tests.awkward_media import card, ffmpeg, to_hlg
from tests.footage import (
    command,
    decibels,
    read_frames,
    read_sound,
    scenery,
    write_numbered,
    write_video,
)
from tests.media.test_formats import colours, numbers, rendered, top_corners
from vtrans4style import Clip, Error, Plan, render

TONE, OTHER = "0.125*sin(2*PI*440*t)", "0.125*sin(2*PI*1500*t)"
NOISE = "0.2*(random(0)-0.5)"


def with_tracks(folder, *tracks, name="clip.mp4", options=(), seconds=2, frames=60):
    """Each track is an expression of time for each channel, with | between them."""
    picture = write_numbered(folder / "picture.mp4", 0, frames)
    inputs = (("-f", "lavfi", "-i", f"aevalsrc='{t}':s=48000:d={seconds}") for t in tracks)
    maps = (("-map", str(n)) for n in range(len(tracks) + 1))
    words = (word for each in (*inputs, *maps) for word in each)
    ffmpeg("-i", picture, *words, "-c:v", "copy", "-c:a", "aac", *options, folder / name)
    return folder / name


def levels(path):
    sound = read_sound(rendered(path))
    return [max(-50, decibels(sound, 0.5, 1.5, hertz)) for hertz in (440, 1500)]


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv"])
def test_a_microphone_s_track_is_mixed_in(name, tmp_path, caplog):
    assert levels(with_tracks(tmp_path, TONE, OTHER, name=name)) == pytest.approx([-18] * 2, abs=1)
    assert not caplog.messages


@pytest.mark.parametrize(
    ("tracks", "options", "heard", "used"),
    [
        (
            (TONE, OTHER),
            "-metadata:s:a:0 language=eng -metadata:s:a:1 language=fra",
            [-18, -50],
            "1 (eng)",
        ),
        ((TONE, OTHER), "-disposition:a:0 comment", [-50, -18], "2"),
        ((f"{TONE}|{TONE}", "|".join([OTHER] * 6)), "", [-18, -50], "1"),
        ((f"{TONE}+{NOISE}", f"{TONE}+{NOISE}"), "-c:a:1 ac3", [-18, -50], "1"),
        ((f"{TONE}+{OTHER}", TONE, OTHER), "", [-18, -18], "1"),  # as OBS saves a mix and its parts
        ((TONE, f"{TONE}+{OTHER}"), "", [-18, -18], "2"),
        (("0|0", f"{TONE}|0|0|0|0|0"), "", [-18, -50], "2"),
    ],
)
def test_one_of_several_alternatives_is_taken_and_named(
    tracks, options, heard, used, tmp_path, caplog
):
    path = with_tracks(tmp_path, *tracks, options=options.split())
    assert levels(path) == pytest.approx(heard, abs=1)
    (message,) = caplog.messages
    assert message.endswith(f"using track {used}")


def test_a_left_and_a_right_track_stay_apart(tmp_path):
    sides = "-filter:a:0 pan=FL|c0=c0 -filter:a:1 pan=FR|c0=c0 -c:a pcm_s16le"
    path = with_tracks(tmp_path, TONE, OTHER, name="pair.mov", options=sides.split())
    assert levels(path) == pytest.approx([-18, -50], abs=1)


def test_a_microphone_that_also_hears_the_speakers_is_kept(tmp_path):
    path = with_tracks(tmp_path, NOISE, f"0.3*{NOISE}+{OTHER}*lt(t,2)", seconds=12, frames=360)
    assert levels(path)[1] == pytest.approx(-18, abs=1)


def test_loud_surround_is_not_clipped_and_quiet_surround_is_not_turned_down(tmp_path):
    def downmix(*gains):
        channels = "|".join(f"{gain}*sin(2*PI*220*t)" for gain in gains)
        return read_sound(rendered(with_tracks(tmp_path, channels, options=("-c:a", "ac3"))))

    loud, quiet = downmix(0.7, 0.7, 0.7, 0, 0.5, 0.5), downmix(0.1, 0.1, 0, 0, 0, 0)
    assert decibels(loud, 0.5, 1.5, 660) < decibels(loud, 0.5, 1.5, 220) - 45
    assert 0.8 < np.abs(loud).max() < 1
    assert decibels(quiet, 0.5, 1.5, 220) == pytest.approx(-20, abs=0.5)


def test_a_motion_photo_s_track_of_stills_is_passed_over(tmp_path):
    video = write_numbered(tmp_path / "video.mp4", 0, 60)
    still = "-f", "lavfi", "-i", "color=magenta:s=384x216:r=2:d=1"
    both = "-map", "0", "-map", "1", "-disposition:v", "default", "-pix_fmt", "yuv420p"
    ffmpeg("-i", video, *still, *both, tmp_path / "motion.mp4")
    assert numbers(rendered(tmp_path / "motion.mp4")) == list(range(60))


@pytest.mark.parametrize("name", ["clip.mkv", "clip.mp4", "clip.avi", "clip.flv"])
def test_the_last_picture_is_held_for_narration(name, tmp_path):
    video = rendered(with_tracks(tmp_path, TONE, name=name, seconds=4))
    shown = numbers(video)
    assert shown[:60] == list(range(60))
    assert (len(shown), set(shown[60:])) == (pytest.approx(120, abs=3), {59})
    assert decibels(read_sound(video), 3.4, 3.9, 440) == pytest.approx(-18, abs=1)
    trimmed = read_sound(rendered(tmp_path / name, 3.3, 3.9))
    assert decibels(trimmed, 0.1, 0.5, 440) == pytest.approx(-18, abs=1)


def test_the_first_picture_is_held_for_narration_that_starts_early(tmp_path):
    picture = write_numbered(tmp_path / "picture.mp4", 0, 30)
    sound = "-f", "lavfi", "-i", f"aevalsrc='{TONE}':d=4", "-c:a", "flac"
    ffmpeg("-itsoffset", "3", "-i", picture, *sound, "-c:v", "copy", tmp_path / "early.mkv")
    assert numbers(video := rendered(tmp_path / "early.mkv")) == [0] * 90 + list(range(30))
    assert decibels(read_sound(video), 0.1, 0.6, 440) == pytest.approx(-18, abs=1)


def test_a_pq_photo_comes_out_as_a_video_of_it_does(tmp_path):
    plain = write_video(tmp_path / "plain.mp4", [card()])
    to_pq = "zscale=min=170m:tin=709:pin=709:t=smpte2084:p=2020:m=2020_ncl:npl=203"
    still = "-c:v", "libaom-av1", "-cpu-used", "8", "-crf", "5", "-still-picture", "1"
    ffmpeg("-i", plain, "-vf", f"{to_pq},format=yuv420p10le", *still, tmp_path / "pq.avif")
    assert top_corners(rendered(tmp_path / "pq.avif")) == colours("red", "green")


@pytest.mark.parametrize("name", ["hlg.heic", "hlg.png"])
def test_an_hlg_photo_is_tone_mapped(name, tmp_path):
    deep = to_hlg(card())
    if name.endswith("heic"):
        codes = {"color_primaries": 9, "transfer_characteristics": 18, "matrix_coefficients": 9}
        photo = pillow_heif.from_bytes("RGB;16", (192, 108), deep.tobytes())
        photo.save(tmp_path / name, quality=95, full_range_flag=1, **codes)
    else:
        Image.fromarray(np.uint8(deep >> 8)).save(data := io.BytesIO(), "PNG")
        with (tmp_path / name).open("wb") as file:
            file.write(data.getvalue()[:33])
            PngImagePlugin.putchunk(file, b"cICP", bytes([9, 18, 0, 1]))
            file.write(data.getvalue()[33:])
    assert top_corners(rendered(tmp_path / name)) == colours("red", "green")


@pytest.mark.parametrize("name", ["crop.mov", "crop.mkv"])
def test_a_container_s_crop_is_applied_even_when_copying(name, tmp_path):
    framed = np.pad(card((160, 90)), ((4, 14), (24, 8), (0, 0)), constant_values=255)
    data = bytearray(write_video(tmp_path / "whole.mov", [framed] * 40).read_bytes())
    at = data.rindex(b"moov")
    for box in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        at = data.index(box, at)
        struct.pack_into(">I", data, at - 4, struct.unpack_from(">I", data, at - 4)[0] + 40)
    at = data.index(b"avcC", at) - 4
    data[at:at] = struct.pack(">I4s8i", 40, b"clap", 160, 1, 90, 1, 8, 1, -5, 1)
    (tmp_path / "whole.mov").write_bytes(data)
    ffmpeg("-i", tmp_path / "whole.mov", "-c", "copy", tmp_path / name)
    render(Plan([Clip(tmp_path / name)]), tmp_path / "out.mp4", copy=True)
    frame = read_frames(tmp_path / "out.mp4")[0]
    assert (frame.shape, frame.min(axis=2).max() < 120) == ((90, 160, 3), True)
    assert top_corners(tmp_path / "out.mp4") == colours("red", "green")


@pytest.mark.parametrize("trailer", [b"", b"\0\0Motion_Panorama_MP4_000\xff\xff\xff\xc0\0\2SEFT"])
def test_a_photo_with_no_end_marker_is_read_only_if_it_is_whole(trailer, tmp_path):
    Image.fromarray(card((640, 120))).save(photo := tmp_path / "a.jpg")
    data = photo.read_bytes()
    photo.write_bytes(data[:-2] + trailer)
    corners = read_frames(rendered(photo, 0, 0.1))[0][-1, [0, -1]]
    assert corners.ravel().tolist() == colours("blue", "yellow")
    Image.fromarray(card((640, 120))).save(photo, progressive=True)
    for whole, share in product((data, photo.read_bytes()), (0.5, 0.7, 0.95)):
        photo.write_bytes(whole[: int(share * len(whole))] + trailer)
        with pytest.raises(Error, match="truncated"):
            rendered(photo)


@pytest.mark.parametrize("rows", [0, 1])
@pytest.mark.parametrize("rest", [b"\0", b""])
def test_a_photo_that_was_only_half_copied_is_refused(rows, rest, tmp_path):
    Image.fromarray(scenery(1)).save(photo := tmp_path / "a.jpg", restart_marker_rows=rows)
    data = photo.read_bytes()
    end = data.index(b"\xff\xd3", len(data) // 2) if rows else len(data) * 9 // 10
    photo.write_bytes(data[:end] + rest * (len(data) - end))
    with pytest.raises(Error, match="truncated"):
        rendered(photo)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", "-movflags frag_keyframe+empty_moov+delay_moov"),
        ("a.mkv", "-live 1"),
        ("a.ts", ""),
    ],
)
@pytest.mark.parametrize("share", [0.5, 0.71, 0.85])
def test_a_recording_that_stopped_suddenly_plays_to_there(name, options, share, tmp_path, caplog):
    options = "-g", "15", "-bf", "0", *options.split()
    path = write_numbered(tmp_path / name, 0, 120, sound=TONE, options=options)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    shown = numbers(rendered(path))
    assert shown[:-1] == list(range(len(shown) - 1))
    with av.open(str(path)) as file:
        assert 120 > len(shown) >= sum(p.size > 0 for p in file.demux(video=0)) - 1 > 30
    assert f"stops suddenly at {len(shown) / 30:.1f} s" in caplog.messages[0]


def test_a_recording_may_stop_inside_a_fragment_s_index(tmp_path):
    options = "-g", "30", "-sc_threshold", "0", "-movflags", "frag_keyframe+empty_moov"
    data = (path := write_numbered(tmp_path / "a.mp4", 0, 90, options=options)).read_bytes()
    for into in range(0, 400, 33):
        path.write_bytes(data[: data.rindex(b"moof") + into])
        assert numbers(rendered(path))[:60] == list(range(60))


def spoil(path, frames):
    with av.open(str(path)) as file:
        packets = [(p.pos, bytes(p)) for p in file.demux(video=0) if p.size]
    data = bytearray(path.read_bytes())
    for place, content in (packets[n] for n in frames):
        start = data.index(content, place)
        data[start : start + len(content)] = bytes(len(content))
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("copy", [False, True])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_the_picture_before_an_unreadable_frame_is_held(name, copy, tmp_path, caplog):
    options = "-g", "30", "-bf", "0", "-sc_threshold", "0", "-colorspace", "bt709"
    path = spoil(write_numbered(tmp_path / name, 0, 120, options=options), [59])
    render(Plan([Clip(path)]), tmp_path / "out.mp4", copy=copy)
    assert numbers(tmp_path / "out.mp4") == [*range(59), 58, *range(60, 120)]
    assert "a frame that cannot be read, at 2.0 s" in caplog.messages[0]


@pytest.mark.parametrize("first", [0, 30])
@pytest.mark.parametrize(
    "codec", ["libx264", "libx265 -x265-params log-level=none:open-gop=0", "vp9"]
)
def test_a_bad_keyframe_costs_only_its_own_pictures(codec, first, tmp_path, caplog):
    options = f"-c:v {codec} -g 30 -keyint_min 30 -bf 0 -sc_threshold 0".split()
    path = spoil(write_numbered(tmp_path / "a.mp4", 0, 90, sound=TONE, options=options), [first])
    shown = numbers(video := rendered(path))
    assert (len(shown), shown[:first], shown[60:]) == (90, [*range(first)], [*range(60, 90)])
    assert decibels(read_sound(video), 0.1, 0.9, 440) == pytest.approx(-18, abs=1)
    assert ("is damaged near" if codec == "vp9" else f"until {first / 30 + 1:.1f} s") in caplog.text


@pytest.mark.parametrize("name", ["a.mov", "a.avi"])
def test_damage_that_only_decoding_finds_is_told_too(name, tmp_path, caplog):
    path = spoil(
        write_numbered(tmp_path / name, 0, 60, options=("-c:v", "mjpeg", "-strict", "-1")), [31]
    )
    assert numbers(rendered(path)) == [*range(31), 30, *range(32, 60)]
    assert "is damaged near 1.0 s" in caplog.messages[0]


@pytest.mark.parametrize("codec", ["libx264", "mjpeg"])
def test_a_video_with_many_unreadable_frames_is_refused(codec, tmp_path):
    path = write_numbered(tmp_path / "a.mov", 0, 60, options=("-c:v", codec, "-strict", "-1"))
    with pytest.raises(Error, match=r"a\.mov: is damaged"):
        rendered(spoil(path, range(10, 60, 2)))


def test_a_command_tells_of_a_fault_once_each_time_it_is_run(clips, tmp_path, cache):
    path = spoil(write_numbered(tmp_path / "a.mp4", 0, 60), [40])
    probe(path, cache)
    result = command("make", path, clips[0], "-o", tmp_path / "out.mp4")
    assert (result.returncode, result.stderr.count(f"{path}: has a frame")) == (0, 1)
