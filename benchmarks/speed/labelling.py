"""The annotation app under load, and the waits of its pages in Chromium."""

import os
import random
import secrets
import signal
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
from sqlalchemy import insert, select

from annotate.access import COOKIE
from benchmarks.measure import table
from benchmarks.speed.bench import Bench
from benchmarks.speed.inputs import Clips
from core.common.cache import Cache
from core.edit.transitions.catalog import NAMES
from core.media.probe import probe
from core.render.previews import write_playable
from db import people, schema
from db.consensus import update_consensus
from db.store import Store
from tests.labelling import fill, login_token
from tests.serving import chromium, running

_PORT = 7999
_VIDEOS, _VOTES, _KILLS = 60_000, 5_000, 5
_PRESS = """key => new Promise(resolve => {
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    const video = document.querySelector("video.shown");
    const moved = (_, {mediaTime}) =>
        mediaTime > 0 ? resolve(performance.now() - start) : video.requestVideoFrameCallback(moved);
    video.requestVideoFrameCallback(moved);
})"""


def stock(store: Store, clip: Path, count: int, voted: int) -> None:
    """`count` videos, of which `voted` have three simulated votes each."""
    write_playable(
        probe(clip, Cache(store.folder / "cache")), store.media / "clip.mp4", Cache.default()
    )
    fill(store, count, "clip.mp4")
    chance = random.Random(0)
    with store.writing() as db:
        team = [people.add_person(db, f"annotator {n}").id for n in range(16)]
        pairs = [(v, a) for v in range(1, voted + 1) for a in chance.sample(team, 3)]
        keys = [{"video_id": video, "annotator_id": person} for video, person in pairs]
        votes = [
            key
            | {"style_id": 1 + (key["video_id"] + (chance.random() < 0.2)) % 5}
            | {"seconds": chance.uniform(2, 9), "at": time.time() - chance.uniform(0, 2e6)}
            for key in keys
        ]
        db.execute(insert(schema.votes).values(kind="style"), votes)
        db.execute(insert(schema.assignments).values(state="done", expires=0), keys)
        marks = [
            {"video_id": video, "name": NAMES[(6 * (video % 5) + chance.randrange(9)) % 30]}
            for video in [*range(1, count + 1)] * 2
        ]
        db.execute(
            insert(schema.transitions).values(start_s=4, end_s=4.5, origin="detected"), marks
        )
        update_consensus(db, range(1, voted + 1))


def vote(token: str, count: int, acknowledged: list[str], waits: list[float]) -> None:
    """As the page does: an event is sent again until it is answered."""
    events: list[dict[str, Any]] = []
    with httpx.Client(base_url=f"http://127.0.0.1:{_PORT}", cookies={COOKIE: token}) as client:
        while count or events:
            start = time.perf_counter()
            try:
                state = client.post("/desk", json={"events": events}).raise_for_status().json()
            except httpx.HTTPError:
                time.sleep(0.3)
                continue
            waits.append(time.perf_counter() - start)
            assert not state["refused"]
            acknowledged += [event["key"] for event in events]
            answer = {"key": secrets.token_hex(12), "kind": "style", "style": random.randint(1, 5)}
            events = [answer | {"video": state["tasks"][0]["id"], "seconds": 3}] * bool(count)
            count -= len(events)


def crowd(store: Store, total: int, kills: int) -> None:
    tokens = [login_token(store, f"annotator {n}") for n in range(16)]
    acknowledged: list[str] = []
    waits: list[float] = []
    with ThreadPoolExecutor(16) as pool:
        shares = [total // 16 + (n < total % 16) for n in range(16)]
        jobs = [
            pool.submit(vote, t, n, acknowledged, waits)
            for t, n in zip(tokens, shares, strict=True)
        ]
        busy = 0.0
        for life in range(1, kills + 2):
            with running(store.folder, "annotate", port=_PORT) as server:
                start = time.perf_counter()
                while len(acknowledged) < total * life // (kills + 1):
                    time.sleep(0.01)
                    for job in jobs:
                        if job.done():
                            job.result()
                busy += time.perf_counter() - start
                with suppress(ProcessLookupError):
                    os.kill(server.pid, signal.SIGKILL)
    with store.reading() as db:
        rows = db.execute(select(schema.votes).where(schema.votes.c.key.is_not(None))).all()
        most = max(db.scalars(select(schema.videos.c.n_votes)))
    pairs = Counter((row.video_id, row.annotator_id) for row in rows)
    lost, doubled = set(acknowledged) - {row.key for row in rows}, len(rows) - len(pairs)
    table(
        ["Acknowledged", "Kills", "Lost", "Doubled", "Most on a video", "A second", "Median ms"],
        [
            [
                len(acknowledged),
                kills,
                len(lost),
                doubled,
                most,
                total / busy,
                1000 * statistics.median(waits),
            ]
        ],
    )


def browse(store: Store) -> None:
    token = login_token(store, "lead", is_lead=True)
    with running(store.folder, "annotate") as server, chromium() as browser:
        page = browser.new_context(viewport={"width": 1400, "height": 900}).new_page()
        page.context.add_cookies([{"name": COOKIE, "value": token, "url": server.url}])
        page.goto(server.url)
        page.get_by_role("button", name="Start").click()
        presses = []
        for _ in range(40):
            page.wait_for_timeout(1000)
            presses.append(page.evaluate(_PRESS, "1") / 1000)
        loads, returns = [], []
        for _ in range(5):
            start = time.perf_counter()
            page.goto(f"{server.url}lead/")
            page.locator("#uses .heatmaplayer image").wait_for()
            loads.append(time.perf_counter() - start)
            page.get_by_role("tab", name="Styles and settings").click()
            page.wait_for_timeout(1500)
            start = time.perf_counter()
            before = page.locator(".tiles").text_content()
            page.context.request.post(
                f"{server.url}desk", data={"events": [_answer(page, server.url)]}
            )
            page.get_by_role("tab", name="Dashboard").click()
            script = "before => document.querySelector('.tiles').textContent != before"
            page.wait_for_function(script, arg=before)
            page.locator("#uses .heatmaplayer image").wait_for()
            returns.append(time.perf_counter() - start)
    waits = {
        "Key press to the next video moving": presses,
        "Dashboard, after a new vote": returns,
        "Dashboard, with Gradio's own page load": loads,
    }
    table(
        ["Wait", "Median s", "Slowest s"],
        [[k, statistics.median(v), max(v)] for k, v in waits.items()],
    )


def _answer(page: Any, url: str) -> dict[str, Any]:
    video = page.context.request.post(f"{url}desk", data={"events": []}).json()["tasks"][0]["id"]
    return {"key": secrets.token_hex(12), "kind": "style", "style": 1, "video": video}


def measure(bench: Bench) -> None:
    with Store(bench.folder) as store:
        stock(store, bench.inputs.clips(Clips(1, 720))[0], _VIDEOS, _VIDEOS * 9 // 10)
        crowd(store, _VOTES, _KILLS)
        browse(store)
