import json
import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import psutil
import pytest
from gradio_client import Client, handle_file

from core.common.cache import Producer
from core.common.errors import Error
from core.model.manifest import STARTER, read_manifest
from demo.examples import hosted_examples
from demo.jobs import JobQueue
from demo.limits import Limits, Refusal
from demo.storage import Storage
from tests.footage import number_in, read_frames, write_numbered
from tests.manual import documented
from tests.serving import demo
from vtrans4style import recommend


@pytest.fixture(scope="module")
def server_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def server(server_home, clips):
    model = shutil.copytree(STARTER, server_home / "model")
    _, *words = documented("vtrans4style demo --model my-model", {"my-model": model})
    words += "--examples", clips[0].parent
    with demo(server_home, *words, file_mb=1, clips=5, minutes=0.15) as server:
        yield server


@pytest.fixture(scope="module")
def client(server, tmp_path_factory):
    return connect(server, tmp_path_factory.mktemp("downloads"))


def connect(server, folder):
    return Client(server.url, verbose=False, analytics_enabled=False, download_files=folder)


def make(client, files, style="vlog"):
    return client.predict([handle_file(file) for file in files], style, api_name="/make")


def upload(server, path):
    files = {"files": (path.name, path.read_bytes())}
    return httpx.post(f"{server.url}gradio_api/upload", files=files)


def call(server, paths):
    files = [{"path": str(path), "meta": {"_type": "gradio.FileData"}} for path in paths]
    started = httpx.post(f"{server.url}gradio_api/call/make", json={"data": [files, "vlog"]})
    if started.is_error:
        return started.text
    return httpx.get(
        f"{server.url}gradio_api/call/make/{started.json()['event_id']}", timeout=60
    ).text


def test_make_gives_what_the_command_line_would(client, clips):
    video, plan = make(client, clips[:3])
    saved, expected = json.loads(Path(plan).read_text()), recommend(clips[:3], "vlog")
    assert [clip["path"] for clip in saved["clips"]] == [clip.name for clip in clips[:3]]
    assert [join["name"] for join in saved["transitions"]] == [j.name for j in expected.transitions]
    assert len(read_frames(video)) == round(
        30 * (6 - sum(j.duration_s for j in expected.transitions))
    )
    assert list(client.view_api(return_format="dict")["named_endpoints"]) == ["/make"]


def test_eight_visitors_each_get_their_own_video(server, tmp_path):
    """Their files have the same names, and one is the same file for all."""
    shared = write_numbered(tmp_path / "last.mp4", 900, 30)

    def visit(number):
        (folder := tmp_path / str(number)).mkdir()
        own = write_numbered(folder / "first.mp4", 100 * number, 30)
        frames = read_frames(make(connect(server, folder), [own, shared])[0])
        return number_in(frames[0]), number_in(frames[-1])

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(visit, range(8))) == [(100 * number, 929) for number in range(8)]


@pytest.mark.parametrize(
    ("count", "style", "message"),
    [
        (1, "vlog", "two clips"),
        (6, "vlog", "at most 5 clips"),
        (5, "vlog", "0.15 minutes"),
        (2, "x", "unknown style"),
    ],
)
def test_a_call_past_a_limit_is_refused(count, style, message, client, clips):
    with pytest.raises(Exception, match=message):
        make(client, clips[:count], style)


def test_a_bad_file_is_named_without_a_server_path(client, clips, tmp_path, server_home):
    (tmp_path / "list.m3u8").write_text(f"#EXTM3U\n#EXTINF:2,\n{clips[0]}\n#EXT-X-ENDLIST\n")
    with pytest.raises(Exception, match=r"list\.m3u8: is not a video") as refusal:
        make(client, [clips[0], tmp_path / "list.m3u8"])
    assert str(server_home) not in str(refusal.value)
    assert not list(server_home.glob("demo/visits/*/*.*"))


def test_a_large_upload_is_refused(server, tmp_path):
    (tmp_path / "large.mp4").write_bytes(bytes(1_100_000))
    assert upload(server, tmp_path / "large.mp4").status_code == 413


def test_no_url_is_fetched(server, client):
    asked = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Recorder) as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{mock.server_port}/a.mp4"
        with pytest.raises(Exception, match="not URLs or paths"):
            make(client, [url, url])
        assert httpx.get(f"{server.url}gradio_api/file={url}").json() == {"detail": "Not found"}
        mock.shutdown()
    assert not asked


def test_an_upload_serves_one_call_and_is_never_served(server, clips, server_home):
    paths = [upload(server, clip).json()[0] for clip in clips[:2]]
    assert httpx.get(f"{server.url}gradio_api/file={paths[0]}").status_code == 404
    video = json.loads(call(server, paths).split("data: ")[-1])[0]
    assert httpx.get(video["url"]).status_code == 200
    assert "event: error" in call(server, paths)
    sideways = (
        f"{Path(paths[0]).parent}/../../visits/{Path(video['path']).parts[-3]}/shown/video.mp4"
    )
    for path in (clips[0], video["path"], sideways):
        assert "not URLs or paths" in call(server, [path, path])
    cached = next(server_home.glob("demo/cache/[0-9a-f]*"))
    assert httpx.get(f"{server.url}gradio_api/file={cached}").status_code == 404


def test_it_listens_on_loopback_only_and_sends_no_analytics(server, client):
    sockets = psutil.Process(server.pid).net_connections()
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
    assert client.config["analytics_enabled"] is False


def aged(folder, seconds, size=0):
    (folder / "file").write_bytes(bytes(size))
    os.utime(folder, (time.time() - seconds,) * 2)
    return folder


def test_old_files_are_deleted(tmp_path):
    storage = Storage(tmp_path, Limits(keep_minutes=1))
    old, busy, recent = (aged(storage.new_visit(), seconds) for seconds in (70, 70, 50))
    unclaimed = aged(storage.new_upload("a.mp4").parent, 70)
    keys = [(Producer("test", 1), age) for age in ("old", "recent")]
    for key in keys:
        storage.cache.save(key, {})
    os.utime(storage.cache.path(keys[0]), (time.time() - 70,) * 2)
    with storage.keeping(busy):
        storage.sweep()
    assert [f.exists() for f in (old, unclaimed, busy, recent)] == [False, False, True, True]
    assert [storage.cache.touch(key) for key in keys] == [False, True]


def test_a_full_disk_drops_idle_visitors_and_then_refuses(tmp_path):
    storage = Storage(tmp_path, Limits(disk_gb=0.001))  # 700 kB beside the cache
    oldest, idle, active = (aged(storage.new_visit(), age, 200_000) for age in (900, 800, 10))
    with storage.reserve(200_000):
        assert [folder.exists() for folder in (oldest, idle, active)] == [False, True, True]
        with pytest.raises(Refusal, match="disk is full"), storage.reserve(400_000):
            pass
    assert active.exists()


def test_a_full_queue_refuses_and_a_cancelled_job_frees_its_place():
    def endless(progress):
        while True:
            progress(0, 1)
            time.sleep(0.01)

    lane = JobQueue(1, 2)
    first, _ = lane.start(1, endless), lane.start(2, endless)
    with pytest.raises(Refusal, match="queue is full"):
        lane.start(3, endless)
    first.discard()
    assert lane.start(3, endless).running
    lane.close()


def test_a_host_s_examples_go_in_name_order(clips, tmp_path):
    manifest = read_manifest(STARTER)
    with pytest.raises(Error, match="holds no examples"):
        hosted_examples(manifest, tmp_path)
    (trip := tmp_path / "Trip").mkdir()
    for name in ("10.mp4", "2.mp4", ".hidden"):
        shutil.copy(clips[0], trip / name)
    (trip / "credit.txt").write_text("Ours\n", encoding="utf-8-sig")
    [example] = hosted_examples(manifest, tmp_path)
    assert (example.title, example.credit) == ("Trip", "Ours")
    assert [path.name for path in example.paths()] == ["2.mp4", "10.mp4"]
