"""`explain` writes one offline page for any plan."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

import vtrans4style as v
from core.edit.plan import Alternative
from core.edit.transitions.catalog import NAMES
from tests.serving import saved_figure
from vtrans4style.cli import main

MARKUP = '</script><b id="markup">bold'


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(autouse=True)
def home(shared_home, tmp_path, monkeypatch):
    """Share one home, so that the t-SNE map is fitted once."""
    monkeypatch.setenv("VTRANS4STYLE_HOME", str(shared_home))
    monkeypatch.chdir(tmp_path)


def write_plan(names, **keys):
    clips = [{"path": f"{at}.mp4"} for at in range(len(names) + 1)]
    plan = {"clips": clips, "transitions": [{"name": name} for name in names], **keys}
    Path("plan.json").write_text(json.dumps(plan))


def test_the_page_works_offline_on_a_phone_and_keeps_text_as_text(browser, clips):
    Path("mine.json").write_text('{"name": "mine", "mix": [{"name": "cube", "uses": 1}]}')
    ranking = Alternative("cut", 0.7), Alternative("mix", 0.3)
    joins = [v.Join("cut", measured=(MARKUP,), alternatives=ranking), v.Join("cube"), v.Join("mix")]
    past_its_end, missing = v.Clip(clips[2], start_s=99), v.Clip("<b id=markup>.mp4")
    chosen = [v.Clip(clips[0]), v.Clip(clips[1], 0.5, 1.5), past_its_end, missing]
    v.explain(v.Plan(chosen, joins, style="mine.json"), "why.html")

    page, requests, errors = browser.new_page(viewport={"width": 375, "height": 700}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(url := Path("why.html").resolve().as_uri())
    expect(page.locator("#map").get_by_text("mine (target)")).to_be_visible()
    line = page.locator("#cosines .js-plotly-plot").evaluate("plot => plot.data.at(-1)")
    assert (line["name"], line["x"], line["y"][0]) == ("mine", [2, 3], pytest.approx(1, abs=1e-4))
    expect(page.locator("#join-1 ul")).to_have_text(MARKUP)
    expect(page.locator("#join-1 .chosen span")).to_have_text(["cut", "70%"])
    expect(page.locator("#join-1 img")).to_have_count(2)
    expect(page.get_by_text("2 clips could not be opened")).to_be_attached()
    expect(page.locator("#markup")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert [each for each in requests if not each.startswith("data:")] == [url]
    assert saved_figure(page, "#map") == "trajectory.svg"
    assert not errors


def test_json_follows_the_plan(capsys):
    write_plan(["mix", "cut", "black_fade"], style="nature")
    assert main(["explain", "plan.json", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found == v.explain(v.load_plan("plan.json")).to_dict()
    assert [join["cosines"] is None for join in found["joins"]] == [False, True, False]
    assert found["cosines"] == found["joins"][-1]["cosines"]
    assert max(found["cosines"], key=found["cosines"].get) == found["target"] == "nature"
    assert [path.name for path in Path().iterdir()] == ["plan.json"]


@pytest.mark.parametrize(
    ("names", "style", "words"),
    [
        ([], None, "A plan of 1 clip<"),
        (["cut"] * 2, "vlog", "0 transitions and 2 cuts"),
        (["mix"], MARKUP, "is not known here"),
        (["mix"], "gone.json", "is not known here"),
        ((list(NAMES) * 34)[:999], "anime", 'id="join-999"'),
    ],
    ids=["one clip", "only cuts", "unknown style", "missing style file", "1,000 clips"],
)
def test_any_plan_is_explained(names, style, words, capsys):
    write_plan(names, **{"style": style} if style else {})
    assert main(["explain", "plan.json", "-o", "why.html"]) == 0
    out, error = capsys.readouterr()
    page = Path("why.html").read_text(encoding="utf-8")
    assert (out, words in page, MARKUP in page) == ("why.html\n", True, False)
    assert ("not known here" in error) == ("not known here" in words)
    assert len(page) < 7e6  # of which Plotly is nearly 5


def test_a_file_of_the_user_s_is_replaced_only_with_force(capsys):
    write_plan(["mix"])
    Path("why.html").write_text("mine")
    words = ["explain", "plan.json", "-o", "why.html"]
    assert (main(words), Path("why.html").read_text()) == (1, "mine")
    assert "--force" in capsys.readouterr().err
    assert [main([*words, "--force"]), main(words)] == [0, 0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("plan.json", "-o OUT.html"),
        ("plan.json -o why.txt", "must end in .html"),
        ("none.json -o why.html", "none.json: cannot be read"),
        ("plan.json -o why.html --model nowhere", "nowhere"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(words, message, capsys):
    write_plan(["mix"])
    assert main(["explain", *words.split()]) == 1
    out, error = capsys.readouterr()
    assert (out, error.count("\n"), message in error) == ("", 1, True)
    assert [path.name for path in Path().iterdir()] == ["plan.json"]
