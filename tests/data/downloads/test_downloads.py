"""Downloads, from a server of our own on the loopback address."""

import gzip
import hashlib
import io
import random
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from data.makers import idx, tar

from diptych.data import download, open_dataset
from diptych.data.downloads import catalogue
from diptych.data.downloads.fetching import Remote
from diptych.runtime.errors import DataError, UsageError

CONTENT = random.Random(0).randbytes(300_000)
ARCHIVE = gzip.compress(tar({"jpg/a.jpg": CONTENT}))


class Handler(BaseHTTPRequestHandler):
    """Serves `server.files`, misbehaving in the next of `server.faults` on each request."""

    def do_GET(self):
        fault = self.server.faults.pop(0) if self.server.faults else None
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.starts.append(start)
        body = self.server.files[self.path[1:]]
        if fault == "403" or start >= len(body):
            self.send_error(403 if fault else 416)
            return
        if fault in ("html", "wrong", "no ranges"):
            start = 0
            body = {"html": b"\n<!DOCTYPE html><p>Sign in", "wrong": body[::-1]}.get(fault, body)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        self.wfile.write(body[start : start + 100_000 if fault == "cut" else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.starts = {}, [], []
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("DIPTYCH_MIRROR", address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")

        def publish(name, files, digest=hashlib.sha256):
            server.files |= files
            remotes = (
                Remote(f"{address}/unused/{n}", digest(c).hexdigest()) for n, c in files.items()
            )
            monkeypatch.setitem(catalogue.CATALOGUE, name, tuple(remotes))

        server.publish = publish
        publish("oxford102", {"a.tgz": ARCHIVE}, hashlib.md5)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_download_is_unpacked_once_and_the_manual_step_is_spelled_out(server, tmp_path, capsys):
    assert download("oxford102", tmp_path) == tmp_path
    assert (tmp_path / "jpg/a.jpg").read_bytes() == CONTENT
    assert capsys.readouterr().err.splitlines()[-4:] == [
        "One step is left: the captions are on Google Drive, which needs a browser.",
        "  1. Download https://drive.google.com/open?id=0B0ywwgffWnLLcms2WWJQRFNSWXM",
        f"  2. Unpack it, and move its text_c10 folder to {tmp_path / 'text_c10'}",
        f'  3. Check the result: diptych inspect "{tmp_path}"',
    ]
    (tmp_path / "text_c10").mkdir()
    download("oxford102", tmp_path)
    assert (server.starts, capsys.readouterr().err) == ([0], "")


@pytest.mark.parametrize(
    ("faults", "starts"),
    [(["cut", "cut"], [0, 100_000, 200_000]), (["cut", "no ranges"], [0, 100_000])],
)
def test_a_cut_connection_is_taken_up_again(server, tmp_path, faults, starts):
    server.faults += faults
    assert (download("oxford102", tmp_path) / "jpg/a.jpg").read_bytes() == CONTENT
    assert server.starts == starts


def test_unpacking_replaces_a_file_of_the_users_only_by_force(server, tmp_path):
    (tmp_path / "jpg").mkdir()
    (tmp_path / "jpg/a.jpg").write_text("mine")
    with pytest.raises(UsageError, match=r"a\.jpg exists.*--force"):
        download("oxford102", tmp_path)
    assert [path.read_text() for path in (tmp_path / "jpg").iterdir()] == ["mine"]
    assert (download("oxford102", tmp_path, force=True) / "jpg/a.jpg").read_bytes() == CONTENT


def test_the_next_command_resumes(server, tmp_path):
    server.faults += ["cut", "403"]
    with pytest.raises(DataError, match="is kept"):
        download("oxford102", tmp_path)
    assert (download("oxford102", tmp_path) / "jpg/a.jpg").read_bytes() == CONTENT
    assert server.starts[-1] == 100_000


@pytest.mark.parametrize(
    ("left", "starts"), [(b"junk", [4, 0]), (ARCHIVE, [len(ARCHIVE)])], ids=["junk", "whole"]
)
def test_whatever_an_earlier_command_left(server, tmp_path, left, starts):
    (tmp_path / "a.tgz.part").write_bytes(left)
    assert (download("oxford102", tmp_path) / "jpg/a.jpg").read_bytes() == CONTENT
    assert server.starts == starts


@pytest.mark.parametrize(
    ("fault", "cause"), [("403", "403"), ("html", "web page"), ("wrong", "checksum")]
)
def test_failures_name_the_cause_and_keep_nothing(server, tmp_path, fault, cause):
    server.faults.append(fault)
    with pytest.raises(DataError, match=rf"{cause}.*browser.*a\.tgz"):
        download("oxford102", tmp_path)
    assert not list(tmp_path.glob("[!.]*"))


def test_a_file_fetched_by_hand_is_checked_and_used(server, tmp_path):
    (tmp_path / "a.tgz").write_bytes(b"<html>")
    with pytest.raises(DataError, match="wrong checksum"):
        download("oxford102", tmp_path)
    (tmp_path / "a.tgz").write_bytes(ARCHIVE)
    assert (download("oxford102", tmp_path) / "jpg/a.jpg").read_bytes() == CONTENT
    assert server.starts == []


def test_an_archive_cannot_write_outside(server, tmp_path):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("val/a.jpg", "fine")
        archive.writestr("../b.jpg", "outside")
    server.publish("coco", {"a.zip": buffer.getvalue()})
    with pytest.raises(DataError, match="leads outside"):
        download("coco", tmp_path / "coco")
    assert [path.name for path in tmp_path.rglob("*.jpg")] == ["a.jpg"]


def test_mnist_cb_downloads_once_and_without_a_network_says_what_to_do(
    server, tmp_path, monkeypatch
):
    monkeypatch.delenv("DIPTYCH_MNIST", raising=False)
    monkeypatch.setenv("DIPTYCH_CACHE", str(tmp_path / "first"))
    files = {"images-idx3": np.zeros((5, 28, 28), np.uint8), "labels-idx1": np.zeros(5, np.uint8)}
    server.publish("mnist", {f"t10k-{n}-ubyte.gz": gzip.compress(idx(a)) for n, a in files.items()})
    first = open_dataset("mnist-cb")
    server.shutdown()
    server.server_close()
    assert open_dataset("mnist-cb").examples == first.examples
    monkeypatch.setenv("DIPTYCH_CACHE", str(tmp_path / "second"))
    with pytest.raises(DataError, match=r"(?s)no connection.*DIPTYCH_MNIST"):
        open_dataset("mnist-cb")


def test_an_unknown_name_lists_the_known(server, tmp_path):
    with pytest.raises(UsageError, match="oxford102, cub, coco, mnist"):
        download("birds", tmp_path)
