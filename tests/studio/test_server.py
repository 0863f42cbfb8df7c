"""What the studio exposes."""

import http.client
import socket
from urllib.parse import urlsplit

import pytest

from diptych.bundled import BUNDLED
from diptych.runtime import limits
from diptych.runtime.errors import DataError, UsageError
from diptych.studio import server, workspace
from diptych.studio.server import serving
from diptych.studio.workspace import Workspace


def fetch(address, path, method="GET", body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=20)
    connection.request(method, path, body, headers)
    return connection.getresponse().status


def test_it_answers_its_own_pages_alone(address):
    assert urlsplit(address).hostname == "127.0.0.1"
    assert fetch(address, "/config", Origin=address.rstrip("/")) == 200
    assert fetch(address, "/config", Host="rebound.invalid") == 400
    assert fetch(address, "/gradio_api/upload", "POST", Origin="http://other.invalid") == 403
    assert (
        fetch(address, "/", **{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}) == 403
    )
    assert fetch(address, f"/gradio_api/file={__file__}") == 403


def test_an_upload_over_the_limit_is_refused(address):
    head = b'--b\r\nContent-Disposition: form-data; name="files"; filename="huge.png"\r\n\r\n'
    body = head + bytes(limits.UPLOAD_BYTES + 1) + b"\r\n--b--\r\n"
    kind = {"Content-Type": "multipart/form-data; boundary=b"}
    assert fetch(address, "/gradio_api/upload", "POST", body, **kind) == 413


def test_only_uploads_are_read(photos, tmp_path):
    with pytest.raises(DataError, match="not uploaded here"):
        Workspace("flowers", "cpu", tmp_path).framed(photos[0])


def test_other_models_are_not_loaded_for_their_examples(tmp_path, monkeypatch):
    given = Workspace("flowers", "cpu", tmp_path)
    monkeypatch.setattr(workspace, "load", None)
    others = server._others(given, "cpu")
    assert set(others) == set(BUNDLED) - {"flowers"}
    assert others["clothes"].examples == ["a red dress", "blue shorts"]


def test_a_port_that_is_taken_is_explained():
    with (
        socket.create_server(("127.0.0.1", 0)) as mine,
        pytest.raises(UsageError, match="Give another --port"),
        serving("flowers", mine.getsockname()[1], "cpu"),
    ):
        pass
