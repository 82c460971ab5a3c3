import threading
import time
from collections import Counter
from email.utils import formatdate
from pathlib import Path

import pandas as pd
import pytest
from loopback import Reply, Server, jpeg
from workspace import ROOT

import privlens
from privlens import PrivlensError
from privlens.core.storage import read_table, write_table
from privlens.datasets.base import Listed
from privlens.download.downloader import Downloader, _Host
from privlens.download.fetch import Answer, Status
from privlens.download.pacing import Pace
from privlens.download.store import Store, stored_path
from privlens.settings.loading import load_settings
from privlens.settings.sections import DownloadSettings
from privlens.stages import download
from privlens.stages.job import Job

QUICK = {"first_pause_seconds": 0.005, "patience_seconds": 1, "timeout_seconds": 5}
PAGE = Reply(body=b"\n<!DOCTYPE html><html>Sorry</html>", headers={"Content-Type": "image/jpeg"})


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def get(urls, **settings):
    outcomes = Downloader(Store(), DownloadSettings(**QUICK | settings)).run(urls)
    return [outcomes[url].status for url in urls]


def serve(server, count):
    server.routes |= {f"/{number}.jpg": Reply(body=jpeg(number)) for number in range(count)}
    return [f"{server.url}/{number}.jpg" for number in range(count)]


def stored():
    return {path.read_bytes() for path in Path("data/photos/by.url").iterdir() if not path.suffix}


def test_gone_photos_are_asked_for_once(server):
    placeholder = {"Location": "/pw/images/en-us/photo_unavailable_l.png"}
    server.routes = {"/a": Reply(404), "/b": Reply(410), "/c": Reply(302, headers=placeholder)}
    for _ in range(2):
        assert get([server.url + path for path in server.routes]) == ["gone"] * 3
    assert sorted(server.paths) == ["/a", "/b", "/c"]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (PAGE, "not a photo"),
        (Reply(body=jpeg(9, 99), cut_after=2000), "failed"),
        (Reply(body=jpeg(9, 99)[:2000]), "failed"),
        (Reply(body=jpeg(9, 99), headers={"Content-Length": None}, cut_after=2000), "failed"),
        (Reply(cut_after=-1), "failed"),
        (Reply(), "failed"),
        (Reply(500), "failed"),
        (Reply(403), "forbidden"),
        (Reply(body=jpeg(9, 400)), "too large"),
        (Reply(body=jpeg(9, 400), headers={"Content-Length": None}, cut_after=10**7), "too large"),
        (Reply(302, headers={"Location": "file:///photo.jpg"}), "bad url"),
        (Reply(302, headers={"Location": "/odd"}), "bad url"),
    ],
)
def test_only_whole_photos_are_stored_and_the_rest_goes_on(server, reply, status):
    urls = serve(server, 3)
    server.routes["/odd"] = reply
    assert get([f"{server.url}/odd", *urls], max_megabytes=0.02) == [status, "ok", "ok", "ok"]
    assert stored() == {jpeg(number) for number in range(3)}


def test_only_http_is_fetched(tmp_path):
    (tmp_path / "photo.jpg").write_bytes(jpeg(0))
    assert (
        get([(tmp_path / "photo.jpg").as_uri(), "photo.jpg", "http://", "http://[1"])
        == ["bad url"] * 4
    )


def test_redirects_are_followed_and_the_client_is_honest(server):
    serve(server, 1)
    server.routes["/moved"] = Reply(301, headers={"Location": "0.jpg"})
    assert get([f"{server.url}/moved"]) == ["ok"]
    (agent,) = server.user_agents
    assert agent == f"privlens/{privlens.__version__}"


def test_a_silent_server_times_out(server):
    server.answer = lambda _: time.sleep(1) or Reply(body=jpeg(0))
    assert get([f"{server.url}/slow"], timeout_seconds=0.05, attempts=1) == ["failed"]


def test_workers_run_at_once(server):
    urls, together = serve(server, 8), threading.Barrier(8, timeout=20)
    server.answer = lambda path: (together.wait(), server.routes[path])[1]
    assert get(urls, timeout_seconds=30, attempts=1) == ["ok"] * 8


@pytest.mark.parametrize(
    "retry_after", [lambda: "1", lambda: formatdate(time.time() + 2.5, usegmt=True)]
)
def test_one_429_pauses_every_worker_of_that_host(server, retry_after):
    urls, together = serve(server, 12), threading.Barrier(4, timeout=20)

    def answer(path):
        if len(server.requests) <= 4:
            if together.wait() == 0:
                return Reply(429, headers={"Retry-After": retry_after()})
            time.sleep(0.5)
        return server.routes[path]

    server.answer = answer
    assert get(urls, workers=4, patience_seconds=10) == ["ok"] * 12
    assert server.requests[4][0] - server.requests[3][0] >= 1


def test_the_rate_adapts():
    pace = Pace(DownloadSettings(first_pause_seconds=0.001))
    gaps = []
    for tell in [lambda started: pace.refused(started, None)] * 3 + [pace.answered]:
        tell(pace.wait_turn())
        gaps.append(pace._gap)
    assert [gap / gaps[0] for gap in gaps] == pytest.approx([1, 2, 4, 3.6])


@pytest.mark.parametrize("block", [Reply(429), Reply(503), Reply(403), PAGE])
def test_a_blocked_client_loses_nothing_and_resumes(server, block):
    urls = serve(server, 60)
    server.answer = lambda path: server.routes[path] if len(server.requests) <= 20 else block
    assert Counter(get(urls, workers=1, patience_seconds=0.3)) == {"ok": 20, "throttled": 40}
    assert len(server.requests) < 50
    del server.answer
    server.requests.clear()
    assert get(urls) == ["ok"] * 60
    assert len(server.requests) == 40


@pytest.mark.parametrize("block", [Reply(403), Reply(cut_after=-1)])
def test_a_host_that_refuses_from_the_start_is_given_up_early(server, block):
    server.answer = lambda _: block
    assert set(get(serve(server, 500), patience_seconds=0.3)) <= {"throttled", "failed"}
    assert len(server.requests) < 400


def test_photos_that_always_fail_do_not_pass_for_a_block(server):
    urls = serve(server, 200)
    server.routes |= {f"/{number}.jpg": Reply(500) for number in range(5, 200, 10)}
    assert Counter(get(urls)) == {"ok": 180, "failed": 20}


def test_a_blocked_host_does_not_stop_another(server):
    server.answer = lambda _: Reply(429, headers={"Retry-After": 3600})
    with Server() as other:
        assert get([*serve(server, 5), *serve(other, 5)]) == ["throttled"] * 5 + ["ok"] * 5


class Origin:
    """Behind a cache, as at Flickr: what was served once is always served, quota or not."""

    def __init__(self, server, quota, refusal):
        self.routes, self.quota, self.refusal = server.routes, quota, refusal
        self.cached, self.refused, self.turn = set(), 0, threading.Lock()
        server.answer = self.answer

    def answer(self, path):
        with self.turn:
            if path in self.cached or len(self.cached) < self.quota:
                self.cached.add(path)
                return self.routes[path]
            self.refused += 1
            return self.refusal


@pytest.mark.parametrize("refusal", [Reply(429), Reply(403), Reply(503), PAGE])
def test_behind_a_cache_a_quota_fails_the_run_and_the_same_command_finishes_it(server, refusal):
    photos, origin = listed(serve(server, 200)), Origin(server, 110, refusal)
    with pytest.raises(PrivlensError, match="keeps refusing"):
        run_stage(photos, patience_seconds=0.3)
    assert origin.refused < 200
    origin.quota = 200
    server.requests.clear()
    assert set(run_stage(photos).lost) == {""} and len(server.requests) == 90


@pytest.mark.parametrize("refusal", [Reply(429), Reply(403)])
def test_throttling_that_passes_is_waited_out(server, refusal):
    photos, origin = listed(serve(server, 100)), Origin(server, 55, refusal)
    lift = threading.Timer(1, lambda: setattr(origin, "quota", 100))
    lift.start()
    assert set(run_stage(photos, patience_seconds=60).lost) == {""} and origin.refused


@pytest.mark.parametrize("late", ["photo", "refusal"])
def test_an_answer_that_was_overtaken_does_not_make_a_photo_private(late):
    """As a quota runs out, a photo may come after a refusal; as it lifts, the other way round."""
    downloader, host = Downloader(Store(), DownloadSettings()), _Host(Pace(DownloadSettings()))
    photo, refusal, long_ago = Answer(Status.OK), Answer(Status.FORBIDDEN), time.monotonic()
    if late == "refusal":
        for number in range(5):
            downloader._note(host, f"other {number}", refusal, long_ago)
        downloader._note(host, "served", photo, time.monotonic())
    assert not downloader._note(host, "live", refusal, long_ago)
    downloader._note(host, "served", photo, long_ago if late == "photo" else time.monotonic())
    assert not downloader._note(host, "live", refusal, time.monotonic())
    assert Store().known("live") is None


def test_a_few_private_photos_neither_stop_nor_slow_the_others(server):
    urls = serve(server, 200)
    server.routes |= {f"/{number}.jpg": Reply(403) for number in range(0, 200, 20)}
    assert run_stage(listed(urls)).lost.value_counts().to_dict() == {"": 190, "forbidden": 10}


def test_a_forced_run_asks_for_all_that_is_not_on_disk(server):
    photos, back = listed(serve(server, 20)), server.routes.pop("/3.jpg")
    assert run_stage(photos).lost["3"] == "gone"
    server.routes["/3.jpg"] = back
    server.requests.clear()
    assert (run_stage(photos).lost["3"], server.paths) == ("gone", [])
    assert (run_stage(photos, is_forced=True).lost["3"], server.paths) == ("", ["/3.jpg"])


@pytest.mark.parametrize(
    ("lost", "reply", "cause"),
    [
        (range(1, 80, 2)[:21], Reply(404), "50% of the private"),
        (range(9), Reply(body=b"\xff\xd8"), "10%"),
    ],
)
def test_too_many_losses_stop_the_run(server, lost, reply, cause):
    photos = listed(serve(server, 80))
    server.routes |= {f"/{number}.jpg": reply for number in lost}
    with pytest.raises(PrivlensError, match=f"more than {cause}"):
        run_stage(photos)


def test_a_host_that_limits_the_rate_loses_no_photo(server):
    urls, turn, allowed = serve(server, 150), threading.Lock(), [0.0]

    def answer(path):
        with turn:
            if time.monotonic() < allowed[0]:
                return Reply(429)
            allowed[0] = time.monotonic() + 0.004
        return server.routes[path]

    server.answer = answer
    assert get(urls, patience_seconds=30) == ["ok"] * 150


@pytest.mark.parametrize(
    "place", ["/Łódź 1.jpg".encode().decode("latin-1"), "/%C5%81%C3%B3d%C5%BA%201.jpg"]
)
def test_a_redirect_is_encoded_once(server, place):
    server.routes["/%C5%81%C3%B3d%C5%BA%201.jpg"] = Reply(body=jpeg(0))
    server.routes["/moved"] = Reply(302, headers={"Location": place})
    assert get([f"{server.url}/moved"]) == ["ok"]


def listed(urls):
    return [Listed(str(number), number % 2, url=url) for number, url in enumerate(urls)]


def run_stage(photos, is_forced=False, **download_settings):
    settings = load_settings(ROOT / "params.yaml", {"dataset": "privacyalert"})
    pace = DownloadSettings(**QUICK | download_settings)
    reads = download.reads(settings.model_copy(update={"download": pace}))
    write_table(labels := Path("labels.parquet"), pd.DataFrame(photos))
    names = ("located.parquet", "on_disk", "receipt.json")
    outputs = {Path(name).stem: Path("out", name) for name in names}
    download.run(Job(reads, {"labels": [labels]}, outputs, is_forced=is_forced))
    return read_table(Path("out/located.parquet")).set_index("id")


def test_a_throttled_run_stops_unless_a_setting_allows_it(server):
    photos = [Listed(str(n), 0, url=url) for n, url in enumerate(serve(server, 30))]
    last = max(photos, key=lambda photo: stored_path(photo.url))  # the order of the requests
    server.routes[f"/{last.id}.jpg"] = Reply(429, headers={"Retry-After": 3600})
    with pytest.raises(PrivlensError, match=r"(?s)1 throttled.*resumes.*allow_incomplete"):
        run_stage(photos, workers=1)
    assert run_stage(photos, allow_incomplete=True).lost.value_counts().to_dict() == {
        "": 29,
        "throttled": 1,
    }


def test_missing_photos_are_recorded_and_ids_choose_no_path(server, tmp_path):
    (url,) = serve(server, 1)
    (tmp_path / "here.jpg").write_bytes(jpeg(1))
    photos = [
        Listed("../../escape", 0, url=url),
        Listed("local", 0, path="here.jpg", url=f"{server.url}/unused"),
        Listed("fallback", 0, path="absent.jpg", url=url),
        Listed("absent", 0, path="absent.jpg"),
        Listed("folder", 0, path="."),
        Listed("gone", 0, url=f"{server.url}/gone"),
    ]
    located = run_stage(photos)
    assert located.lost.tolist() == ["", "", "", "missing", "missing", "gone"]
    assert Path(located.path["../../escape"]).parent == Path("data/photos/by.url")
    assert sorted(server.paths) == ["/0.jpg", "/gone"]
    with pytest.raises(PrivlensError, match=r"more than 50%.*absent\.jpg"):
        run_stage([photos[1], photos[3], photos[3]._replace(id="absent too")])


@pytest.mark.parametrize("refused", [[0], [7, 199], [3, 50, 120]])
def test_a_url_that_always_answers_429_has_failed_while_its_host_serves_the_others(server, refused):
    urls = serve(server, 200)
    server.routes |= {f"/{number}.jpg": Reply(429) for number in refused}
    expected = ["failed" if number in refused else "ok" for number in range(200)]
    assert get(urls) == expected
    assert get(urls) == expected, "when no other is left to ask for"


def test_a_host_that_has_served_nothing_is_throttling_however_few_it_is_asked_for(server):
    server.answer = lambda _: Reply(429)
    assert get([f"{server.url}/1.jpg"]) == ["throttled"]
