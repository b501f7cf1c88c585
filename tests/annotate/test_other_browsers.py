"""An annotator's and a rater's whole job, in Firefox and in WebKit, behind a TLS proxy."""

import pytest

from core.study.blinded import load_study
from db.intake import add_videos
from db.label_export import export_labels
from db.store import Store
from db.studies import read_answers
from tests.browsers import firefox, webkit
from tests.labelling import PASSWORD, invitation
from tests.programs import tls_proxy, until
from tests.serving import running


@pytest.fixture(
    scope="module", params=[(firefox, "/"), (webkit, "/a/b/")], ids=["firefox", "webkit"]
)
def page_and_path(request):
    browser, path = request.param
    with browser() as page:
        yield page, path


def test_an_annotator_labels_every_video(page_and_path, clips, home):
    page, path = page_and_path
    with (
        Store(home) as store,
        running(home, "annotate") as server,
        tls_proxy(server.url, path) as url,
    ):
        add_videos(store, clips[:3], None)
        page.go(url + invitation(store, "a"))
        page.find("[type=password]").send_keys(PASSWORD)
        page.find("form button").click()
        page.sees("Read the definitions")
        page.find("#message button").click()
        for key, count in zip("12z33", (1, 2, 1, 2, 3), strict=True):
            until(lambda: page.run("return document.querySelector('video.shown')?.currentTime > 0"))
            page.find("body").send_keys(key)
            page.sees(f"{count} done")
        page.sees("All done")
        with store.reading() as db:
            rows = export_labels(db)[0].split()[1:]
    assert sorted(row.split(",")[2] for row in rows) == ["nature", "nature", "vlog"]


def test_a_rater_finishes_a_study(page_and_path, study, home):
    (page, path), sheet = page_and_path, load_study(study)
    with running(home, "study", "serve", study) as server, tls_proxy(server.url, path) as url:
        page.go(f"{url}?participant=first")
        page.find("#agree").click()
        for place, choice in (("Practice", 1), ("1 of 2", 0), ("2 of 2", 1)):
            page.sees(place)
            for number in (1, 2):
                page.find(f"#options figure:nth-child({number}) button").click()
                page.find(f"#options figure:nth-child({number}) .watched")
            page.find(f"[name=choice][value='{choice}']").click()
            page.find("#next").click()
        page.sees(sheet.completion_code)
    with Store(home) as store, store.reading() as db:
        ((_, answers),) = read_answers(db, sheet.id)
    assert [answer.choice for answer in answers] == [1, 0, 1]
