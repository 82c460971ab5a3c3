import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from loopback import Reply

from privlens.core.errors import in_one_line
from privlens.core.files import atomic, remove_scratch_files
from privlens.core.http import download_file

BODY = os.urandom(200_000)


def test_two_writers_of_one_file_both_finish(tmp_path):
    with atomic(tmp_path / "file") as first:
        first.write_text("first")
        with atomic(tmp_path / "file") as second:
            second.write_text("second")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]


def test_a_full_disk_names_the_file_and_keeps_the_old_one(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(OSError) as raised, atomic(path) as scratch:
        scratch.symlink_to("/dev/full")
        scratch.write_text("new")
    assert in_one_line(raised.value) == f"{path}: No space left on device"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_only_our_own_scratch_files_are_cleared(tmp_path):
    (tmp_path / ".mine.partial").touch()
    killed = atomic(tmp_path / "file")
    killed.__enter__().touch()
    remove_scratch_files(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [".mine.partial"]


def test_a_download_resumes_in_a_later_run(server, tmp_path):
    replies = [Reply(body=BODY, headers={"ETag": '"a"'}, cut_after=150_000), Reply(403)]
    server.answer = lambda _: (
        replies.pop(0) if replies else Reply(body=BODY, headers={"ETag": '"a"'})
    )
    with pytest.raises(requests.HTTPError):
        download_file(server.url, tmp_path / "file")
    assert not (tmp_path / "file").exists()
    with ThreadPoolExecutor() as pool:
        list(pool.map(download_file, [server.url] * 2, [tmp_path / "file"] * 2))
    assert (tmp_path / "file").read_bytes() == BODY
    assert len(server.requests) == 3 and server.resumed_from[-1] > 100_000


@pytest.mark.parametrize("headers", [{"ETag": '"b"'}, {}])
def test_a_file_that_has_changed_meanwhile_is_fetched_whole(server, tmp_path, headers):
    replies = [Reply(body=BODY[::-1], headers={"ETag": '"a"'}, cut_after=150_000)]
    server.answer = lambda _: replies.pop() if replies else Reply(body=BODY, headers=headers)
    download_file(server.url, tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == BODY
