import os
import threading
from fractions import Fraction

import av
import numpy as np
import pytest

from core.common.cache import Cache
from tests.footage import number_in, read_frames, read_sound, write_numbered
from vtrans4style import Clip, Error, Join, Output, Plan, render


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """Three clips of 3 s, numbered from 0, 341 and 682, whose stripes all blend visibly."""
    folder = tmp_path_factory.mktemp("numbered")
    return [
        Clip(write_numbered(folder / f"{first}.mp4", first, 90, sound=f"0.3*sin({pitch}*2*PI*t)"))
        for first, pitch in ((0, 400), (341, 1000), (682, 2000))
    ]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.mp4"


def frames_encoded(plan, out, **options):
    totals = [0]
    render(plan, out, progress=lambda done, total: totals.append(total), **options)
    return totals[-1]


def test_every_frame_is_where_the_plan_puts_it(sources, out):
    clips = [sources[0], Clip(sources[1].path, 0.5, 2.5), sources[2]]
    render(Plan(clips, [Join("mix", 0.2), Join("cut")]), out)
    expected = [*range(84), *[None] * 6, *range(341 + 21, 341 + 75), *range(682, 772)]
    assert [number_in(frame) for frame in read_frames(out)] == expected


def test_the_file_is_one_plain_stream_that_seeks(sources, out):
    fps = Fraction(30000, 1001)
    render(Plan(sources, [Join("cube"), Join("left")], output=Output(fps=fps)), out)
    data = out.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    with av.open(out) as file:
        video, codec = file.streams.video[0], file.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, file.streams.audio[0].name) == ("h264", "yuv420p", "aac")
        assert (codec.colorspace, codec.color_primaries, codec.color_trc) == (1, 1, 1)
        assert video.average_rate == fps
        times = [frame.pts * frame.time_base for frame in file.decode(video)]
        assert times == [n / fps for n in range(video.frames)]
        file.seek(int(4 / video.time_base), stream=video)
        sought = next(file.decode(video))
    in_order = read_frames(out)[int(sought.pts * sought.time_base * fps)]
    assert sought.time > 2 and np.array_equal(sought.to_ndarray(format="rgb24"), in_order)


def test_sound_crossfades_without_a_dip(sources, out):
    render(Plan(sources[:2], [Join("mix", 1)]), out)
    sound = read_sound(out)

    def levels(time):
        spectrum = np.abs(np.fft.rfft(sound[int((time - 0.05) * 48000) :][:4800])) / 2400
        return spectrum[[40, 100]] / 0.3

    assert levels(1.5) == pytest.approx([1, 0], abs=0.05)
    assert levels(2.5) == pytest.approx([0.71, 0.71], abs=0.05)
    assert levels(3.5) == pytest.approx([0, 1], abs=0.05)


def test_sound_stays_in_step_over_a_hundred_clips(tmp_path, out):
    fps = Fraction(30000, 1001)
    beep = f"0.5*sin(9000*t)*between(t,{float(15 / fps)},0.55)"
    clip = Clip(write_numbered(tmp_path / "a.mp4", 0, 31, fps, (64, 32), sound=beep))
    joins = [Join("cut") if n % 7 == 0 else Join("mix", 0.13 + n % 3 / 10) for n in range(99)]
    render(Plan([clip] * 100, joins), out)
    frames, sound = read_frames(out), read_sound(out)
    seen = [float(n / fps) for n, frame in enumerate(frames) if number_in(frame) == 15]
    loud = np.flatnonzero(np.abs(sound) > 0.2)
    heard = loud[np.diff(loud, prepend=-9999) > 4800] / 48000
    assert len(seen) == 100 and heard == pytest.approx(seen, abs=0.002)
    assert len(sound) / 48000 == pytest.approx(float(len(frames) / fps), abs=0.025)


def test_only_what_changed_is_encoded_again(sources, out):
    def plan(*names):
        return Plan(sources, [Join(name, 0.5) for name in names])

    assert frames_encoded(plan("mix", "mix"), out) == 240
    assert frames_encoded(plan("mix", "mix"), out) == 0
    assert frames_encoded(plan("mix", "left"), out) == 15
    assert frames_encoded(plan("blur", "cube"), out) == 30
    warm = read_frames(out)
    assert frames_encoded(plan("blur", "cube"), out, cache=Cache(out.parent / "cold")) == 240
    assert np.abs(np.array(warm, int) - read_frames(out)).mean() < 0.5


def test_a_replaced_clip_is_not_taken_from_the_cache(tmp_path, out):
    path = tmp_path / "a.mkv"
    for first in (0, 100):
        write_numbered(path, first, 5)
        os.utime(path, (0, 0))
        render(Plan([Clip(path)]), out)
        assert number_in(read_frames(out)[0]) == first


def test_a_damaged_cache_changes_nothing(sources, out, cache):
    plan = Plan(sources, [Join("mix"), Join("left")])
    render(plan, out)
    frames, sound = read_frames(out), read_sound(out)
    for number, entry in enumerate(sorted(cache.folder.iterdir())):
        data = entry.read_bytes()
        middle = len(data) // 2
        entry.write_bytes(data[:middle] + (b"x" * 9 + data[middle + 9 :] if number % 2 else b""))
    render(plan, out)
    assert np.abs(np.array(frames, int) - read_frames(out)).mean() < 0.5
    assert np.array_equal(sound, read_sound(out))


def test_the_cache_keeps_to_its_cap(sources, out, tmp_path):
    small = Cache(tmp_path / "small", max_bytes=20_000)
    render(Plan(sources, [Join("mix", 0.5)] * 2), out, cache=small)
    assert len(read_frames(out)) == 240
    assert 0 < sum(entry.stat().st_size for entry in small.folder.iterdir()) <= 20_000


def test_stopping_keeps_the_old_video_and_leaves_nothing_running(sources, out):
    def stop(done, total):
        raise KeyboardInterrupt

    out.write_bytes(b"old")
    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        render(
            Plan(sources, [Join("mix")] * 2, output=Output(1920, 1080)),
            out,
            force=True,
            progress=stop,
        )
    assert [file.read_bytes() for file in out.parent.iterdir()] == [b"old"]
    assert threading.active_count() == threads


def test_a_preview_is_small_and_keeps_the_timing(sources, out):
    render(Plan(sources[:2], [Join("mix", 0.5)], output=Output(1280, 720)), out, preview=True)
    assert np.shape(read_frames(out)) == (165, 360, 640, 3)


def test_a_trim_past_the_end_says_how_long_the_clip_is(sources, out):
    for trim in ((0, 4), (3, None)):
        with pytest.raises(Error, match=r"0\.mp4: lasts 3 s"):
            render(Plan([Clip(sources[0].path, *trim)]), out)


def test_a_clip_is_never_overwritten(sources, tmp_path):
    (tmp_path / "link.mp4").symlink_to(sources[0].path)
    for name in (sources[0].path, tmp_path / "link.mp4"):
        with pytest.raises(Error, match="also an input"):
            render(Plan(sources[:1]), name)
