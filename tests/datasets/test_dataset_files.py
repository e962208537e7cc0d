import hashlib
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from unshift.datasets import DatasetUnavailable, files

CONTENT = b"1;10.0 1:2.5\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A local server in place of the public addresses, and an empty cache. Gives the requests made."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    (tmp_path / "good").write_bytes(CONTENT)
    (tmp_path / "changed").write_bytes(b"something else")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        start = f"{hashlib.sha256(CONTENT).hexdigest()} http://127.0.0.1:{server.server_port}"
        lines = [f"set/{name} {start}/{name}\n" for name in ("good", "changed", "gone")]
        (tmp_path / "downloads.txt").write_text("".join(lines))
        monkeypatch.setattr(files, "DOWNLOADS", tmp_path / "downloads.txt")
        monkeypatch.setattr(files.pooch, "os_cache", lambda _: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("UNSHIFT_DATA", raising=False)
        yield requests
        server.shutdown()


def test_a_file_is_downloaded_once(served, tmp_path):
    assert files.fetch("set/good") == files.fetch("set/good") == tmp_path / "cache/set/good"
    assert (tmp_path / "cache/set/good").read_bytes() == CONTENT
    assert served == ["/good"]


def test_a_damaged_cache_is_mended(served):
    files.fetch("set/good").write_bytes(b"half")
    assert files.fetch("set/good").read_bytes() == CONTENT


@pytest.mark.parametrize(("name", "cause"), [("changed", "checksum"), ("gone", "HTTPError")])
def test_a_failed_download_leaves_nothing_and_says_where_to_put_the_file(served, tmp_path, name, cause):
    with pytest.raises(DatasetUnavailable, match=f"{cause}.*{re.escape(str(tmp_path / 'cache/set' / name))}"):
        files.fetch(f"set/{name}")
    assert not list((tmp_path / "cache/set").iterdir())


def test_a_file_without_an_address_is_found_in_the_cache(served, tmp_path):
    with pytest.raises(DatasetUnavailable, match="no public download"):
        files.fetch("own.npz")
    (tmp_path / "cache").mkdir(exist_ok=True)
    (tmp_path / "cache/own.npz").write_bytes(CONTENT)
    assert files.fetch("own.npz").read_bytes() == CONTENT


def test_the_users_folder_is_only_read(served, tmp_path, monkeypatch):
    monkeypatch.setenv("UNSHIFT_DATA", str(tmp_path / "mine"))
    with pytest.raises(DatasetUnavailable, match=r"mine/set/good is missing; put http"):
        files.fetch("set/good")
    assert not (tmp_path / "mine").exists()
    (tmp_path / "mine/set").mkdir(parents=True)
    (tmp_path / "mine/set/good").write_bytes(b"their own copy")
    assert files.fetch("set/good").read_bytes() == b"their own copy"
    assert not served


def test_the_checksums_are_those_of_the_real_files(data_folder):
    for name, checksum, _ in map(str.split, files.DOWNLOADS.read_text().splitlines()):
        assert hashlib.sha256((data_folder / name).read_bytes()).hexdigest() == checksum
