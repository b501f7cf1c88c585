import base64

import av
import numpy as np
import pytest

from core.edit.timeline import open_timeline
from core.render.copying import find_copyable_ranges
from tests.footage import number_in, read_frames, write_numbered
from tests.serving import chromium
from vtrans4style import Clip, Effect, Join, Plan, render

_HD = "-vf", "setparams=colorspace=bt709:range=tv", "-sc_threshold", "0", "-g", "20"
KINDS = {
    "high.mp4": (*_HD, "-preset", "slow", "-bf", "8"),
    "baseline.mkv": (*_HD, "-c:v", "libx264", "-profile:v", "baseline"),
    "main.ts": (*_HD, "-c:v", "libx264", "-profile:v", "main", "-crf", "28"),
    "open.mp4": (*_HD, "-x264-params", "open-gop=1:b-adapt=0"),
    "601.mp4": ("-g", "20"),
    "hevc.mp4": (*_HD, "-c:v", "libx265", "-x265-params", "log-level=none"),
}


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    paths = [
        write_numbered(folder / name, 160 * number, 160, options=options)
        for number, (name, options) in enumerate(KINDS.items())
    ]
    clips = [
        Clip(path, 0.23 + 0.9 * (number % 2) + 2 * (number == 2))
        for number, path in enumerate(paths)
    ]
    glitter = Effect("sparkles", 2.1, 2.2, size=0.01, path=[(0, 0, 0)])
    clips += [Clip(paths[0], 0, 4, effects=[glitter]), Clip(paths[0], 2)]
    return Plan(
        clips, [Join(name, 0.4) for name in ("mix", "cut", "left", "mix", "cut", "mix", "cut")]
    )


def test_copying_gives_the_same_frames_and_loses_nothing_where_it_copies(plan, tmp_path, cache):
    render(plan, tmp_path / "copied.mp4", copy=True)
    render(plan, tmp_path / "encoded.mp4")
    copied, encoded = (read_frames(tmp_path / name) for name in ("copied.mp4", "encoded.mp4"))
    assert len(copied) == len(encoded)
    assert np.abs(np.array(copied, float) - encoded).mean((1, 2, 3)).max() < 3
    runs = find_copyable_ranges(open_timeline(plan, cache))
    names = [run.source.path.name for run in runs]
    assert names == ["high.mp4", "baseline.mkv", "main.ts", *["high.mp4"] * 3]
    for run in runs:
        own = read_frames(run.source.path)[run.first : run.first + len(run.frames)]
        assert np.array_equal(copied[run.frames.start : run.frames.stop], own)
    with av.open(str(tmp_path / "copied.mp4")) as file:
        assert [round(30 * frame.time) for frame in file.decode(video=0)] == list(
            range(len(copied))
        )


SEEK = """async ([data, frames]) => {
    const video = Object.assign(document.createElement("video"), {muted: true, src: data});
    const canvas = new OffscreenCanvas(160, 96).getContext("2d"), numbers = [];
    document.body.append(video);
    await new Promise(resolve => video.onloadeddata = resolve);
    for (const frame of frames) {
        video.currentTime = (frame + 0.5) / 30;
        await new Promise(resolve => video.onseeked = () => setTimeout(resolve, 50));
        canvas.drawImage(video, 0, 0);
        const bit = n => canvas.getImageData(16 * n + 8, 48, 1, 1).data[1] > 125;
        numbers.push([...Array(10).keys()].reduce((sum, n) => sum + (bit(n) << n), 0));
    }
    Object.assign(video, {currentTime: 0, playbackRate: 16}).play();
    await new Promise((resolve, reject) => { video.onended = resolve; video.onerror = reject; });
    return numbers;
}"""


def test_a_copy_plays_and_seeks_in_a_browser(plan, tmp_path):
    render(plan, path := tmp_path / "copied.mp4", copy=True)
    numbers = list(map(number_in, read_frames(path)))
    frames = [
        n for n in np.random.default_rng(0).permutation(len(numbers))[:40].tolist() if numbers[n]
    ]
    data = f"data:video/mp4;base64,{base64.b64encode(path.read_bytes()).decode()}"
    with chromium() as browser:
        assert browser.new_page().evaluate(SEEK, [data, frames]) == [numbers[n] for n in frames]
