import json
import shutil
from collections import Counter
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.common.errors import InputError
from core.edit.transitions.catalog import NAMES
from core.media.probe import probe
from core.media.source import Source
from core.training.data.autotransition import Record, read_dataset, subset
from core.training.data.corpus import EditedVideo, Mark
from core.training.data.decoding import decode_edit, shot_frames, unpack
from db.corpus import read_corpus
from db.intake import IncomingVideo, store_videos
from db.store import Store
from tests.footage import number_in, write_numbered
from tests.manual import documented
from tests.planted import write_dataset
from vtrans4style.cli import main


def test_an_import_keeps_the_split_and_counts_what_it_skips(tmp_path, home, capsys):
    file = write_dataset(tmp_path, "tint", 15)
    document = json.loads(file.read_text())
    train, test = document["templates"]["train"], document["templates"]["test"]
    missing, broken, backward, odd, *_ = train
    shutil.rmtree(tmp_path / "videos" / missing)
    next((tmp_path / "videos" / broken).iterdir()).write_text("not a video")
    train[backward]["transition"][0]["end"] = 1
    train["../outside"] = train[odd]
    times = {
        "mix": (0, 100),
        "direct_cut": (600, 600),
        "left": (1600, 2000),
        "glitch": (2600, 3000),
    }
    times["cube"] = 1900, 2100
    train[odd] = {"transition": [{"name": n, "start": a, "end": b} for n, (a, b) in times.items()]}
    file.write_text(json.dumps(document))
    line = (
        "vtrans4style data import dataset/transition_annotation_en_url_fixed.json "
        "--videos dataset/template_download"
    )
    words = documented(line, {line.split()[3]: file, line.split()[5]: tmp_path / "videos"})
    with Store(home) as store:  # as if `data add` had come first
        store_videos(
            store,
            [IncomingVideo(next((tmp_path / "videos" / min(test)).iterdir()), lambda _: [])],
            None,
        )
    assert main(words) == 0
    assert capsys.readouterr().out.splitlines() == [
        "Videos: 11 added, 1 already stored, 1 unreadable, 1 missing, 2 bad records",
        "Transitions: 45 to predict, 1 direct cuts, 1 rare, 2 overlapping or at 0",
    ]
    assert (main(words), "0 added, 12 already" in capsys.readouterr().out) == (0, True)
    (labels := tmp_path / "labels.csv").write_text(f"video,annotator,style\n{odd},a,anime")
    assert main(documented("vtrans4style labels import styles.csv", {"styles.csv": labels})) == 0
    with Store(home) as store:
        corpus = read_corpus(store)
    assert {edit.name for edit in corpus.split("test")} - set(test) == {
        f"{min(test)[-4:]}out_video.mp4"
    }
    assert [len(edit.marks) for edit in corpus.split("test")] == [4, 4, 4]
    assert corpus.split("validation")
    edit = next(edit for edit in corpus.edits if edit.name == odd)
    assert edit.style == "anime"
    assert edit.joins == [("cut", 0.6, 0.6), ("left", 1.6, 2.1), ("other", 2.6, 3)]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([], "not in AutoTransition's format"),
        ({"templates": {"train": []}}, "must map each id"),
        (
            {
                "templates": {
                    "test": {"1": {"transition": [{"name": "叠化", "start": 1, "end": 2}]}}
                }
            },
            "English",
        ),
    ],
)
def test_another_format_is_refused(document, message, tmp_path):
    (file := tmp_path / "annotation.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=message):
        read_dataset(file)


def test_a_subset_has_the_mix_of_the_whole():
    random, odds = np.random.default_rng(0), 1 / np.arange(2, 32)
    names = random.choice(NAMES, (3500, 4), p=odds / odds.sum()).tolist()
    records = [
        Record(str(n), n % 7 == 0, tuple(Mark(name, 1, 2) for name in row))
        for n, row in enumerate(names)
    ]

    def shares(some):
        counts = Counter(mark.name for record in some for mark in record.marks)
        return np.array([counts[name] for name in NAMES]) / counts.total()

    chosen = subset(records, 600)
    assert (len(set(chosen)), sum(record.is_test for record in chosen)) == (600, 86)
    assert np.abs(shares(chosen) - shares(records)).sum() < 0.03  # 0.08 by chance


@given(st.lists(st.tuples(st.integers(0, 299), st.integers(0, 40), st.booleans()), max_size=8))
def test_no_shot_holds_a_frame_of_any_transition(spans):
    marks = tuple(
        Mark("cut" if cut else "mix", first / 30, (first + count * (not cut)) / 30)
        for first, count, cut in sorted(spans)
    )
    edit = EditedVideo("", "", Path(), marks, "train")
    shots = shot_frames(edit, Source(Path(), "video", (16, 16), Fraction(10), Fraction(30)))
    assert len(shots) == len(edit.joins) + 1
    assert all(a.end_s < b.start_s for a, b in pairwise(edit.joins))
    hidden = {n for mark in marks for n in range(round(30 * mark.start_s), round(30 * mark.end_s))}
    assert not hidden & {frame for shot in shots for frame in shot}


def test_frames_are_found_by_time_at_an_odd_rate(tmp_path, cache):
    path = write_numbered(tmp_path / "a.mp4", 0, 700, Fraction(30000, 1001))
    edit = EditedVideo("", "", path, (Mark("mix", 600 * 1.001 / 30, 616 * 1.001 / 30),), "train")
    marks, edges, _ = decode_edit(edit, probe(path, cache), 80, 80)
    assert list(map(number_in, unpack(marks, 0))) == list(range(600, 616))
    assert (number_in(unpack(edges, 0)[-1]), number_in(unpack(edges, 1)[0])) == (596, 618)
