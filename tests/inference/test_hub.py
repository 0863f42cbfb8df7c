"""Models by repo id, from a stand-in for the Hub on loopback."""

import hashlib
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image
from support import finish, same

import diptych
from diptych import ModelError
from diptych.io import hub
from diptych.metrics.extractors import CaptionReader, Dino, Inception
from diptych.networks import backbone, minilm

COMMIT = "1234567890" * 4


@pytest.fixture
def server(run):
    """It has `someone/tiny` and the frozen models, and answers `status/N` with N."""
    repos = {"someone/tiny": (run / "model", ("main", COMMIT))}
    for repo in (backbone.REPO, minilm.REPOS["minilm"]):
        repos[repo] = hub.fetch(repo, "model.safetensors").parent, (hub.REVISIONS[repo],)

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            served.requests.append(self.path)
            repo, _, rest = self.path[1:].partition("/resolve/")
            revision, _, name = rest.partition("/")
            folder, revisions = repos.get(repo, (None, ()))
            if revision not in revisions:
                self.send_error(int(repo[7:]) if repo.startswith("status/") else 404)
                return b""
            content = (folder / name).read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", revisions[-1])
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", len(content))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.requests, served.address = [], f"http://127.0.0.1:{served.server_port}"
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        yield served
        served.shutdown()


@pytest.fixture
def here(server, tmp_path, monkeypatch):
    """This process downloads from `server`, into an empty cache, and works in an empty folder."""
    download = hub.hf_hub_download
    elsewhere = {"endpoint": server.address, "cache_dir": tmp_path / ".hub", "token": False}
    monkeypatch.setattr(hub, "hf_hub_download", lambda *a, **k: download(*a, **k, **elsewhere))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)


def test_a_repo_is_downloaded_once_with_the_frozen_models_at_their_pins(server, model, tmp_path):
    env = os.environ | {"HF_ENDPOINT": server.address, "no_proxy": "127.0.0.1"}
    env |= {"HF_HOME": str(tmp_path / "home"), "HF_HUB_CACHE": str(tmp_path / "hub")}
    env.pop("HF_TOKEN", None)
    for name in ("someone/tiny", "hf://someone/tiny"):
        server.requests.clear()
        words = ["generate", "red", "--model", name, "--device=cpu", "--out", "drawn"]
        status, _, err = finish(*words, env=env, cwd=tmp_path)
        assert status == 0, err
        assert bool(server.requests) == (name == "someone/tiny")
    drawn = list(map(Image.open, (tmp_path / "drawn").iterdir()))
    assert same(drawn, model.generate("red") * 2)


def test_a_model_from_the_hub_is_named_by_its_repo(here):
    assert diptych.load("someone/tiny").name == "someone/tiny"


def test_a_model_from_the_hub_has_its_words(here, model):
    assert diptych.load("someone/tiny").words == model.words is not None


@pytest.mark.parametrize(
    ("status", "words"), [(401, "hf auth login"), (403, "Access is denied"), (404, "no such repo")]
)
def test_a_refusal_is_not_called_a_lost_connection(here, status, words):
    with pytest.raises(ModelError, match=f"answered {status}.*{words}") as caught:
        diptych.load(f"status/{status}")
    assert "connection" not in str(caught.value)


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("clients/secrte", "Did you mean clients.secret"),
        ("client/secret", "Did you mean clients.secret"),
        ("cleints/secert", "Did you mean clients.secret"),
        ("clients/other", "write hf://clients/other"),
        ("runs/mine", "write hf://runs/mine"),
        ("./someone/tiny", "There is no model at"),
        ("someone/tiny/", "There is no model at"),
    ],
)
def test_a_mistyped_path_is_not_sent_to_the_hub(here, server, run, typed, words):
    shutil.copytree(run / "model", "clients/secret")
    with pytest.raises(ModelError, match=words):
        diptych.load(typed)
    assert server.requests == []


def test_every_frozen_model_is_pinned():
    judges = {Inception.repo, Dino.repo, CaptionReader.repo}
    assert hub.REVISIONS.keys() == {backbone.REPO, *minilm.REPOS.values(), *judges}
