"""Importing and exporting votes, on SQLite and on PostgreSQL."""

import pytest
from sqlalchemy import func, select

from core.common.errors import InputError
from db import people, rulings, schema
from db.label_export import export_labels
from db.label_import import Changes, import_labels
from db.store import Store
from db.videos import get_video, record_origin
from db.votes import Answer, cast
from tests.labelling import NATURE, VLOG, fill, offered, standing, team, vote
from vtrans4style.cli import main

CLEAN = "video,annotator,style\nv0.mp4,Zoë,vlog\nv1.mp4,Zoë,nature\nv0.mp4,b,anime\n"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace(",", ";").replace("\n", "\r\n;;\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        f"\ufeff{CLEAN}".encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        f"sep=,\nLabels\n\n{CLEAN.replace(',', ' , ').replace('v', 'V')}{CLEAN}".encode(),
        CLEAN.replace("v0.mp4", "C:\\footage\\v0.mp4").replace("v1.mp4", "v1").encode(),
        CLEAN.replace("ë", "e\u0308").replace("\n", ",\r").encode(),
    ],
)
def test_labels_load_alike_however_they_were_saved(data, db, tmp_path):
    (file := tmp_path / "labels.csv").write_bytes(data)
    assert import_labels(db, file).summary == "Votes: 3 added, 0 changed, 0 already stored"
    assert import_labels(db, file) == Changes(unchanged=3)
    assert sorted(export_labels(db)[0].lstrip("\ufeff").split()) == sorted(CLEAN.split())
    assert 1 not in offered(db, people.find_person(db, "ZOË"))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("v2.mp4,a,vlgo", "row 5: unknown style 'vlgo'; the nearest is 'vlog'"),
        ("v99.mp4,a,vlog", "row 5: the store has no video"),
        ("footage/v2.mp4,a,vlog\nday2/v2.mp4,b,anime", "row 6: the store has '/footage/v2.mp4'"),
        ("day1/v2.mp4,a,vlog\nday2/v2.mp4,b,anime", "row 5: the store has '/footage/v2.mp4'"),
        ("C:\\clips\\v2.mp4,a,vlog", "row 5: the store has '/footage/v2.mp4'"),
        ("day1/up.mp4,a,vlog\nday2/up.mp4,b,anime", "row 6: the store has one video for both"),
        ("v2.mp4,,vlog", "row 5: the annotator is empty"),
        ("v0.mp4,zoë,anime", "row 5: .* another style in row 2"),
        ("7.1E+18,a,vlog", "row 5: a spreadsheet has rounded"),
        ('v2.mp4,a,"vlog\nv3.mp4,a,vlog', "row 5: a quote is not closed"),
        ("v2.mp4,a,b,vlog", "row 5: has more cells"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(row, message, store, tmp_path):
    (file := tmp_path / "labels.csv").write_text(CLEAN + row, encoding="utf-8")
    with store.writing() as db:
        record_origin(db, 4, "up.mp4", "")  # an upload has no folder
    with pytest.raises(InputError, match=message), store.writing() as db:
        import_labels(db, file)
    with store.reading() as db:
        assert db.scalar(select(func.count()).select_from(schema.votes)) == 0
        assert people.list_people(db) == []


def test_an_export_holds_no_formula_and_loads_again_even_with_names_in_common(db, tmp_path):
    record_origin(db, 2, "/elsewhere/v0.mp4", "")
    for name in ("=1+1", "'@sum", "-2"):
        vote(db, people.add_person(db, name), 1, VLOG)
    (file := tmp_path / "labels.csv").write_text(export_labels(db)[0], encoding="utf-8")
    rows = [line.split(",") for line in file.read_text("utf-8-sig").splitlines()[1:]]
    assert {row[1] for row in rows} == {"'=1+1", "''@sum", "'-2"}
    assert import_labels(db, file) == Changes(unchanged=3)
    file.write_text("video,annotator,style\nelsewhere/v0.mp4,a,anime")
    assert (import_labels(db, file).added, standing(db, 2)[0]) == (1, "one vote")
    file.write_text("video,annotator,style\nv0.mp4,a,anime")
    with pytest.raises(InputError, match="2 videos are called"):
        import_labels(db, file)


def imported(db, folder, rows, header="video,annotator,style", **options):
    (file := folder / "labels.csv").write_text(f"{header}\n{rows}", encoding="utf-8")
    return import_labels(db, file, **options)


def test_an_old_export_undoes_a_newer_vote_only_when_asked_to(store, tmp_path):
    with store.writing() as db:
        vote(db, person := team(db, 1)[0], 1, VLOG)
        (file := tmp_path / "old.csv").write_text(export_labels(db)[0], encoding="utf-8")
        vote(db, person, 1, NATURE)
    refusal = "(?s)--replace.*row 2: annotator 0 on v0.mp4: nature becomes vlog"
    with pytest.raises(InputError, match=refusal), store.writing() as db:
        import_labels(db, file)
    with store.writing() as db:
        assert standing(db, 1) == ("one vote", NATURE)
        assert import_labels(db, file, replace=True).labels == ["v0.mp4: nature becomes vlog"]


def test_an_import_lists_all_that_it_changes(db, tmp_path):
    imported(db, tmp_path, "v0.mp4,Ann,vlog\nv1.mp4,Ann,vlog\nv2.mp4,Ann,vlog")
    rows = "v0.mp4,Anne,anime,\nv1.mp4,Ann,natrue,\nv2.mp4,Ann,vlog,Filmed on a phone"
    changes = imported(db, tmp_path, rows, "video,annotator,style,note", add_styles=True)
    assert changes.sections == {
        "New annotators": ["Anne (did you mean Ann?)"],
        "New styles": ["natrue (did you mean nature?)"],
        "Changed votes": ["Ann on v1.mp4: vlog becomes natrue"],
        "Notes added to stored votes": ["Ann on v2.mp4: Filmed on a phone"],
        "Videos whose label changes": [
            "v0.mp4: loses the label vlog; its votes are now tied",
            "v1.mp4: vlog becomes natrue",
        ],
    }
    assert [event.note for event in rulings.history(db, 3)] == ["Filmed on a phone"]


def test_an_import_lists_a_label_that_it_creates_unless_the_video_had_no_votes(db, tmp_path):
    first = imported(db, tmp_path, "v0.mp4,Ann,vlog\nv0.mp4,Bob,nature\nv1.mp4,Ann,Unsure")
    assert (first.labels, standing(db, 2)) == ([], ("unsure", None))
    rows = "v0.mp4,Cy,nature\nv1.mp4,Cy,vlog\nv2.mp4,Cy,vlog"
    assert imported(db, tmp_path, rows).labels == [
        "v0.mp4: gets the label nature; its votes were tied",
        "v1.mp4: gets the label vlog; its votes were all Unsure",
    ]


def test_an_import_warns_of_votes_that_will_not_count(db, tmp_path):
    people.change_person(db, people.add_person(db, "Ann"), counted=False)
    changes = imported(db, tmp_path, "v0.mp4,Ann,vlog\nv1.mp4,Ann,vlog\nv0.mp4,Bob,vlog")
    assert changes.sections["Votes that will not count, since their annotator is set aside"] == [
        "Ann: 2"
    ]


def test_a_refused_folder_is_answered_with_the_path_as_it_was_added(db, tmp_path):
    record_origin(db, 1, "/Paris/IMG_1.mp4", "")
    with pytest.raises(InputError, match=r"has '/Paris/IMG_1\.mp4', not 'rome/img_1'"):
        imported(db, tmp_path, "rome/img_1,Ann,vlog")


def test_a_full_export_has_cells_that_spreadsheets_keep_and_an_older_one_loads(db, tmp_path):
    a, b = team(db, 2)
    cast(db, a, get_video(db, 1), Answer("key", "style", VLOG, seconds=3.29529999999993))
    vote(db, b, 1, kind="skip")
    assert export_labels(db, full=True)[0].splitlines()[1:3] == [
        "v0.mp4,annotator 0,vlog,style,,3.3,one vote,vlog,yes,labelling",
        "v0.mp4,annotator 1,,skip,,,one vote,vlog,no,labelling",
    ]
    rows = "v1.mp4,a,vlog,True\nv1.mp4,b,vlog,False"
    changes = imported(db, tmp_path, rows, "video,annotator,style,counted")
    assert (changes.added, changes.skipped) == (1, 1)


def test_a_full_export_imports_as_the_votes_that_count(db, tmp_path):
    lead, newcomer, dismissed = team(db)
    for video_id, kind in enumerate(("unsure", "skip", "flag"), 2):
        vote(db, lead, video_id, kind=kind)
    for person in (lead, dismissed):
        vote(db, person, 1, VLOG)
    people.change_person(db, dismissed, counted=False)
    rulings.rule(db, lead, 5, "vlog", purpose="qualification")
    vote(db, newcomer, offered(db, newcomer, qualifying=True)[0], NATURE)
    (file := tmp_path / "full.csv").write_text(export_labels(db, full=True)[0], encoding="utf-8")
    assert import_labels(db, file) == Changes(unchanged=2, skipped=11)
    with Store(tmp_path / "other") as other:
        fill(other, 12)
        with other.writing() as there:
            assert import_labels(there, file).added == 2
            assert export_labels(there) == export_labels(db)


def test_a_dry_run_lists_the_changes_and_stores_none(home, tmp_path, capsys):
    with Store(home) as store:
        fill(store, 2)
    (file := tmp_path / "labels.csv").write_text(CLEAN, encoding="utf-8")
    assert main(["labels", "import", str(file), "--dry-run"]) == 0
    listed = capsys.readouterr().out
    assert main(["labels", "import", str(file)]) == 0
    assert capsys.readouterr().out == listed
    assert listed.splitlines()[1:] == ["New annotators:", "  Zoë", "  b"]
