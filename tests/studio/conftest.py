"""The studio, in a process of its own and a real Chromium."""

import json
import shlex
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
from browsing import CHROMIUM, Visit, studio
from PIL import Image
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def serve(tmp_path_factory):
    """`studio`, which must print no traceback."""

    @contextmanager
    def serving(*arguments, **options):
        log = tmp_path_factory.mktemp("studio") / "stderr"
        with log.open("w") as errors, studio(*arguments, errors=errors, **options) as address:
            yield address
        assert "Traceback" not in log.read_text()

    return serving


@pytest.fixture(scope="session")
def running():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="session")
def address(running, serve):
    return running.enter_context(serve("--model=flowers"))


@pytest.fixture
def restart(running, serve, address):
    def again():
        running.close()
        running.enter_context(serve("--model=flowers", port=urlsplit(address).port))

    return again


@pytest.fixture(scope="module")
def context():
    """Its pages share a cache, which halves the time that they take to load."""
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM).new_context()


@pytest.fixture
def open_page(context):
    """A page must ask no other host for anything, and show none of Gradio's own errors."""
    visits = []

    def opened(address):
        visits.append((Visit(context, address), address))
        return visits[-1][0]

    yield opened
    for visit, address in visits:
        assert visit.hosts == {urlsplit(address).netloc}
        if not visit.page.is_closed():
            assert not visit.visible(".toast-body").all_inner_texts()
            visit.page.close()


@pytest.fixture
def visit(open_page, address):
    return open_page(address)


@pytest.fixture
def redrawn(cli, tmp_path_factory, monkeypatch):
    """Gives the downloaded picture, and what the command that is shown with it draws."""

    def both(visit):
        folder = tmp_path_factory.mktemp("downloads")
        monkeypatch.chdir(folder)
        files, (_, verb, *words) = visit.download_all(folder), shlex.split(visit.command())
        status, out, error = cli(verb, "--json", *words)
        assert status == 0, error
        return [Image.open(files[0])], [Image.open(p["path"]) for p in json.loads(out)["pictures"]]

    return both
