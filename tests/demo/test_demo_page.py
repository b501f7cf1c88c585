import json
import shutil

import numpy as np
import opentimelineio as otio
import pytest
from PIL import Image
from playwright.sync_api import expect

from core.analysis.moments.memorability import PHOTO_BACKBONE
from core.media.samples import available_photos
from tests.footage import (
    command,
    number_in,
    read_frames,
    scenery,
    write_clicks,
    write_numbered,
    write_video,
)
from tests.hub import from_hub
from tests.serving import Editor, chromium, demo, saved_figure


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    with demo(tmp_path_factory.mktemp("home"), file_mb=2, clips=8) as server, chromium() as browser:
        yield lambda **options: Editor(browser, server.url, **options)


@pytest.fixture
def editor(visit):
    editor = visit()
    yield editor
    origin = editor.page.url
    editor.close()
    assert not editor.errors
    assert [url for url in editor.requests if not url.startswith((origin, "data:", "blob:"))] == []


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("numbered")
    return [write_numbered(folder / f"{name}.mp4", 100 * n, 60) for n, name in enumerate("abc")]


def test_an_example_plays_beside_its_unsteered_version(editor):
    assert editor.playing(".leader") == editor.playing(".follower")
    editor.press("Lift-off")
    expect(editor.clips).to_have_count(5)
    expect(editor.page.get_by_text("SpaceX (public domain)")).to_be_visible()
    expect(editor.page.get_by_text("not from human editors")).to_be_visible()
    expect(editor.page.locator(".measured")).to_contain_text("both shots zoom in")
    before = editor.joins.all_inner_texts()
    editor.choose("Nature")
    assert editor.joins.all_inner_texts() != before
    editor.choose("9:16")
    assert editor.playing(".leader")["size"] == [360, 640]


def test_upload_reorder_trim_swap_and_render(editor, numbered, tmp_path):
    page = editor.page
    editor.add(*numbered)
    expect(editor.clips).to_have_text(["a.mp4", "b.mp4", "c.mp4"])
    with editor.answered():
        page.locator(".clip").nth(2).drag_to(page.locator(".clip").nth(0))
    editor.select("clip", 1)
    editor.press("Move later")
    expect(editor.clips).to_have_text(["c.mp4", "b.mp4", "a.mp4"])
    editor.type("Start", 0.5)
    editor.select("join", 0)
    with editor.answered():
        page.get_by_label("Transition", exact=True).select_option("cut")
    editor.select("join", 1)
    with editor.answered():
        page.get_by_label("Transition", exact=True).select_option("mix")
    editor.type("Length", 0.4)
    assert editor.playing(".join-loop")["seconds"] == pytest.approx(1.4, abs=0.01)
    expect(page.locator("#total")).to_contain_text("5.1 s")

    editor.press("Render the full video")
    frames = read_frames(editor.download("Download the video", tmp_path / "out.mp4"))
    assert len(frames) == 153
    assert editor.downloaded == page.inner_text(".styled b").lower() + ".mp4"
    assert [number_in(frames[n]) for n in (0, 59, 60, 114, 152)] == [200, 259, 100, None, 59]
    assert editor.playing(".leader")["seconds"] == pytest.approx(5.1, abs=0.01)
    seek = """async video => {
        video.pause();
        video.currentTime = 2.51;
        await new Promise(done => video.addEventListener("seeked", done, {once: true}));
        const canvas = new OffscreenCanvas(10, 1).getContext("2d");
        canvas.imageSmoothingEnabled = false;
        canvas.drawImage(video, 0, 0, 10, 1);
        const pixels = canvas.getImageData(0, 0, 10, 1).data;
        return [...Array(10).keys()].reduce((sum, n) => sum + ((pixels[4 * n] > 125) << n), 0);
    }"""
    assert page.locator(".leader").evaluate(seek) == 115
    edit = otio.adapters.read_from_file(str(editor.download("FCP7 XML", tmp_path / "edit.xml")))
    assert edit.duration().value == 153

    editor.choose("1:1")
    expect(page.get_by_role("link", name="Download the video")).to_have_count(0)


def test_a_pin_outlasts_a_new_style_and_a_reload(editor, clips):
    editor.add(*clips[:4])
    editor.select("join", 1)
    with editor.answered():
        editor.page.locator(".ranking button").nth(1).click()
    pinned = editor.joins.nth(1).inner_text()
    editor.choose("Anime")
    chosen = editor.joins.all_inner_texts()
    assert chosen[1] == pinned
    editor.page.reload()
    expect(editor.joins).to_have_text(chosen)
    expect(editor.page.get_by_role("radio", name="Anime")).to_be_checked()
    editor.press("Pinned")
    editor.press("Recommend again")
    assert editor.joins.nth(1).inner_text() != pinned
    editor.press("Clear")
    expect(editor.clips).to_have_count(0)
    editor.press("Undo")
    expect(editor.clips).to_have_count(4)


def test_the_keyboard_moves_a_slider(editor):
    with editor.answered():
        editor.page.get_by_label("range slider for Strength").press("Home")
    expect(editor.page.locator(".players figcaption b")).to_have_text(["Unsteered"])


def test_bad_files_name_themselves_and_lose_nothing(editor, clips, tmp_path):
    hostile = "<img src=x onerror=throw(1)>{{7*7}}${7*7}'\".mp4"
    shutil.copy(clips[0], tmp_path / hostile)
    Image.fromarray(scenery(1)).save(tmp_path / "photo.jpg")
    (tmp_path / "<b>broken.mp4").write_bytes(clips[0].read_bytes()[:3000])
    (tmp_path / "huge.mov").write_bytes(bytes(2_100_000))
    (tmp_path / "list.mp4").write_text(f"ffconcat version 1.0\nfile '{clips[1]}'\n")
    editor.add(clips[1])
    editor.add(
        *(tmp_path / n for n in ("<b>broken.mp4", hostile, "huge.mov", "list.mp4", "photo.jpg"))
    )
    expect(editor.clips).to_have_text(["clip1.mp4", hostile, "photo.jpg"])
    faults = [
        "huge.mov: is past the limit of 2 MB",
        "<b>broken.mp4: is truncated",
        "list.mp4: is not a video",
    ]
    expect(editor.notices).to_contain_text(faults)
    editor.add(*clips[2:])
    expect(editor.clips).to_have_count(8)
    expect(editor.notices).to_contain_text(
        ["clip7.mp4: was left out: an edit here may have at most 8"]
    )


def test_a_plan_goes_out_and_comes_back_for_its_own_clips_only(editor, visit, numbered, tmp_path):
    editor.add(*numbered)
    editor.choose("Vlog")
    chosen = editor.joins.all_inner_texts()
    plan = editor.download("Download the plan", tmp_path / "plan.json")
    for clip in numbered:
        shutil.copy(clip, tmp_path)
    assert command("render", plan, "-o", tmp_path / "out.mp4").returncode == 0

    other = visit()
    other.add(plan)
    expect(other.notices).to_contain_text(
        ["plan.json: clips[0]: path: 'a.mp4' is not among your clips"]
    )
    (server := tmp_path / "server.json").write_text(
        json.dumps({"clips": [{"path": str(numbered[0])}]})
    )
    other.add(server)
    expect(other.notices).to_contain_text(["is not among your clips"])
    other.add(plan, *reversed(numbered))
    expect(other.clips).to_have_text(["a.mp4", "b.mp4", "c.mp4"])
    expect(other.joins).to_have_text(chosen)
    assert (
        other.download("Download the plan", tmp_path / "again.json").read_text() == plan.read_text()
    )
    other.close()


def test_a_plan_is_never_given_the_wrong_file_of_its_name(editor, numbered, tmp_path):
    def plan(*paths):
        joins = [{"name": "cut"}] * (len(paths) - 1)
        document = {"clips": [{"path": path} for path in paths], "transitions": joins}
        (tmp_path / "plan.json").write_text(json.dumps(document))
        return tmp_path / "plan.json"

    editor.add(numbered[0], plan("monday/a.mp4", "friday/a.mp4"))
    expect(editor.notices).to_contain_text(["two different clips are called 'a.mp4'"])
    editor.add(shutil.copy(numbered[1], tmp_path / "a.mp4"), plan("a.mp4"))
    expect(editor.clips).to_have_text(["a (2).mp4"])


def test_a_render_can_be_cancelled(editor, numbered, tmp_path):
    Image.fromarray(scenery(1, (1920, 1080))).save(tmp_path / "photo.jpg")
    editor.add(tmp_path / "photo.jpg", numbered[0])
    editor.select("clip", 0)
    editor.type("Length", 300)
    editor.press("Render the full video")
    expect(editor.page.locator(".delivery progress[value]")).to_be_visible()
    for panel in ("delivery", "players"):
        with editor.answered():
            editor.page.locator(f".{panel}").get_by_role("button", name="Cancel").click()
    expect(editor.page.get_by_role("button", name="Render the full video")).to_be_visible()
    expect(editor.page.get_by_role("button", name="Make a quick preview")).to_be_visible()


def test_the_trajectory_steps_and_the_gallery_moves(editor):
    page = editor.page
    expect(page.locator("#map .legendtext")).to_have_text(
        ["AutoTransition", "Unsteered", "Steered", "Refined"]
    )
    expect(page.locator("#map").get_by_text("photos (target)")).to_be_visible()
    lengths = "plot => plot.data.filter(trace => trace.name).map(trace => trace.x.length)"
    assert page.locator("#map .js-plotly-plot").evaluate(lengths) == [5] * 4
    page.locator("#map .slider-rail-touch-rect").click(position={"x": 12, "y": 10})
    expect(page.locator("#map").get_by_text("Up to join 1")).to_be_visible()
    assert page.locator("#map .js-plotly-plot").evaluate(lengths) == [1] * 4
    ends = page.locator("#cosine .js-plotly-plot").evaluate(
        "plot => plot.data.map(t => t.y.at(-1))"
    )
    assert ends[1:] == sorted(ends[1:])  # after AutoTransition's
    assert saved_figure(page, "#cosine") == "cosines.svg"

    page.get_by_role("tab", name="All 30 transitions").click()
    expect(page.locator(".gallery video")).to_have_count(30)
    page.locator(".gallery video").first.scroll_into_view_if_needed()
    page.wait_for_function("document.querySelector('.gallery video').currentTime > 0")


def test_the_page_fits_a_phone(visit):
    phone = visit(viewport={"width": 375, "height": 700}, has_touch=True)
    expect(phone.page.locator("#map .legendtext").first).to_be_visible()
    assert phone.page.evaluate("document.documentElement.scrollWidth") <= 375
    phone.close()


def test_a_finished_video_is_restyled_to_its_own_length(editor, finished, tmp_path):
    editor.add(finished[0], action="restyle")
    found = [join.name for join in finished[1].transitions]
    expect(editor.page.locator(".found li b")).to_have_text(found)
    expect(editor.page.locator(".reel i")).to_have_count(7)
    expect(editor.clips).to_have_count(8)
    editor.choose("Vlog")
    editor.add(editor.download("Download the plan", tmp_path / "plan.json"))
    editor.type("Length", 0.9)
    editor.choose("Nature")
    editor.press("Render the full video")
    video = editor.download("Download the video", tmp_path / "out.mp4")
    assert len(read_frames(video)) == len(read_frames(finished[0]))


def test_a_learned_style_is_its_visitor_s_alone(editor, visit, finished, clips, tmp_path):
    editor.add(clips[0], action="imitate")
    expect(editor.notices).to_contain_text(["clip0.mp4: has no cut or transition"])
    editor.add(finished[0], action="imitate")
    expect(editor.page.get_by_role("radio", name="Like holiday")).to_be_checked()
    expect(editor.page.locator("#map").get_by_text("like holiday (target)")).to_be_visible()
    chosen = editor.joins.all_inner_texts()
    assert set(chosen) <= {join.name for join in finished[1].transitions}
    editor.choose("Anime")
    editor.choose("Like holiday")
    assert editor.joins.all_inner_texts() == chosen
    style = editor.download("Download the style", tmp_path / "style.json")

    other = visit()
    expect(other.page.get_by_role("radio", name="Like holiday")).to_have_count(0)
    other.add(style)
    expect(other.page.get_by_role("radio", name="Like holiday")).to_be_checked()
    expect(other.joins).to_have_text(chosen)
    other.close()


def test_a_length_and_music_shape_the_edit_and_a_moment_can_be_moved(editor, clips, tmp_path):
    from_hub(PHOTO_BACKBONE)
    editor.add(*clips[:3])
    editor.type("Keep the best", 3)
    expect(editor.page.locator("#total")).to_contain_text("· 3 s", timeout=200_000)
    editor.select("clip", 1)
    expect(editor.page.get_by_role("img", name="The score along the clip")).to_be_visible()
    editor.type("Moment", 0.25)
    expect(editor.page.get_by_label("Moment", exact=True)).to_have_value("0.25", timeout=5000)
    editor.add(write_clicks(tmp_path / "beat.mp3", 120, 8))
    expect(editor.page.get_by_text("120 beats a minute")).to_be_visible(timeout=200_000)
    editor.press("Mute the clips")
    plan = json.loads(editor.download("Download the plan", tmp_path / "plan.json").read_text())
    assert plan["music"] == {"path": "beat.mp3", "mute_clips": True}
    first = plan["clips"][0]["end_s"] - plan["clips"][0]["start_s"]
    assert (first - plan["transitions"][0]["duration_s"] / 2) % 0.5 == pytest.approx(0.2, abs=0.04)
    editor.press("Remove the music")
    editor.add(tmp_path / "plan.json")
    expect(editor.page.get_by_role("button", name="Remove the music")).to_be_visible()
    assert editor.playing(".leader")["seconds"] == pytest.approx(3, abs=0.05)


def test_a_recording_of_nobody_is_left_alone_and_a_person_gets_a_skeleton(editor, tmp_path):
    editor.page.get_by_role("button", name="Record a clip").click()
    editor.page.wait_for_function("document.querySelector('.viewfinder').currentTime > 1.5")
    editor.press("Stop recording")
    expect(editor.clips).to_have_text(["recording.webm"])
    editor.press("Find gestures")
    expect(editor.notices).to_contain_text(["no person was found"], timeout=100_000)
    photo = np.asarray(Image.open(available_photos()["astronaut"].path).convert("RGB"))
    editor.add(write_video(tmp_path / "person.mp4", [photo] * 30))
    editor.select("clip", 1)
    editor.press("Find gestures")
    expect(editor.page.get_by_text("No gesture was found")).to_be_visible()
    editor.page.wait_for_function("document.querySelector('.skeleton').videoWidth > 0")
