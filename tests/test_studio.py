"""The studio, in a process of its own and a real Chromium."""

import http.client
import json
import re
import shlex
import socket
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from browsing import CHROMIUM, Visit, studio
from controls import colour_masks
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from support import finish, same, train_tiny

from diptych import limits

LATEST = re.compile("step-0000020")


@pytest.fixture(scope="module")
def address():
    with studio() as served:
        yield served


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, address):
    with browser.new_context() as context:
        opened = Visit(context, address)
        yield opened
        assert opened.hosts == {urlsplit(address).netloc}


def redrawn(visit, cli, folder, monkeypatch):
    """The downloaded picture, and what the command that is shown with it draws."""
    monkeypatch.chdir(folder)
    files = visit.download_all(folder)
    status, out, error = cli("generate", "--json", *shlex.split(visit.command())[2:])
    assert status == 0, error
    return [Image.open(files[0])], [Image.open(p["path"]) for p in json.loads(out)["pictures"]]


def fetch(address, path, method="GET", **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=20)
    connection.request(method, path, headers=headers)
    return connection.getresponse().status


def test_it_opens_with_examples_and_follows_the_prompt(visit, flowers):
    assert visit.page.title() == "Diptych"
    assert same(visit.grid(), flowers.generate("a pink flower with a yellow centre", n=8))
    visit.act(lambda: visit.field("Prompt").fill("a blue flower"))
    assert same(visit.grid(), flowers.generate("a blue flower", n=8))


@pytest.mark.parametrize(("locked", "free"), [("style", "seed"), ("content", "style_seed")])
def test_a_locked_code_stays_while_the_other_rolls(visit, locked, free, cli, tmp_path, monkeypatch):
    visit.choose(5)
    visit.act(visit.field(f"Lock {locked}").check)
    visit.press("Roll")
    visit.choose(2)
    downloaded, again = redrawn(visit, cli, tmp_path, monkeypatch)
    assert same(downloaded, again)
    assert same(downloaded, visit.grid()[2:3])
    seeds = {name: again[0].info[name] for name in ("seed", "style_seed")}
    assert [name for name, seed in seeds.items() if seed != "5"] == [free]


def test_uploads_and_results_serve_as_style_and_content(
    visit, flowers, photos, cli, tmp_path, monkeypatch
):
    first = visit.grid()[3]
    visit.choose(3)
    visit.press("Use as content")
    visit.act(lambda: visit.upload(photos[0]))
    assert same(visit.grid(), flowers.generate(content=first, style=photos[0]))
    downloaded, again = redrawn(visit, cli, tmp_path, monkeypatch)
    assert same(downloaded, again)
    assert "/" not in downloaded[0].info["style"]


def test_a_prompt_stays_text(visit, cli, tmp_path, monkeypatch):
    prompt = "--red <img src=x onerror=\"document.title='run'\"> $(date) 'a' 🌻<b>"
    visit.act(lambda: visit.field("Prompt").fill(prompt))
    expect(visit.note).to_contain_text("no words for '🌻'")
    downloaded, again = redrawn(visit, cli, tmp_path, monkeypatch)
    assert same(downloaded, again)
    assert again[0].info["prompt"] == prompt
    visit.field("Prompt").fill("<b>bold</b> " * 500)
    expect(visit.note).to_contain_text("<b>bold</b>")
    assert visit.page.title() == "Diptych"


def test_a_mistake_is_a_sentence_and_loses_nothing(visit, tmp_path):
    before = visit.grid()
    visit.field("Prompt").fill(" ")
    expect(visit.note).to_contain_text("A prompt is empty.")
    (tmp_path / "notes.png").write_text("no picture")
    visit.upload(tmp_path / "notes.png")
    expect(visit.note).to_contain_text("Cannot use notes.png as a picture: not a picture")
    assert same(visit.grid(), before)
    visit.press("Roll")
    expect(visit.note).to_have_count(0)


def test_an_upload_over_the_limit_is_refused(visit, tmp_path):
    with (tmp_path / "huge.png").open("wb") as file:
        file.truncate(limits.UPLOAD_BYTES + 1)
    visit.upload(tmp_path / "huge.png")
    expect(visit.page.get_by_text("maximum allowed size of 50").first).to_be_visible()


def test_two_pages_do_not_disturb_each_other(visit, address, flowers):
    other = Visit(visit.page.context, address)
    other.act(other.field("Lock style").check)
    other.press("Roll")
    visit.act(lambda: visit.field("Prompt").fill("white"))
    assert same(visit.grid(), flowers.generate("white", n=8))


def test_a_subject_is_drawn_where_the_user_clicks(visit, cli, tmp_path, monkeypatch):
    visit.open_tab("Place")
    visit.act(lambda: visit.field("Subject").fill("a red flower"))
    visit.press("Clear the places")
    visit.act(lambda: visit.canvas_click(0.75, 0.25))
    assert visit.command().count("--place") == 1
    downloaded, again = redrawn(visit, cli, tmp_path, monkeypatch)
    assert same(downloaded, again)
    middle = np.argwhere(colour_masks(again[0])["red"]).mean(0) / again[0].width
    assert middle == pytest.approx([0.25, 0.75], abs=0.1)
    visit.act(lambda: visit.canvas_click(0.75, 0.25))
    assert "--place" not in visit.command()


def test_blending_follows_the_sliders_and_gives_a_gif(
    visit, flowers, photos, cli, tmp_path, monkeypatch
):
    visit.open_tab("Blend")
    visit.empty_slot()
    visit.act(lambda: visit.upload(photos[0]))
    visit.act(lambda: visit.field("number input for Content").fill("1"))
    visit.act(lambda: visit.field("number input for Style").fill("0"))
    gif, _, target = visit.download_all(tmp_path)
    assert same([visit.picture("Blend")], flowers.generate(content=target, style=photos[0]))
    monkeypatch.chdir(tmp_path)
    assert cli(*shlex.split(visit.command())[1:])[0] == 0
    assert Image.open(gif).n_frames > 8
    assert gif.read_bytes() == Path("redrawn.gif").read_bytes()


def test_a_phone_needs_no_sideways_scrolling(visit):
    visit.page.set_viewport_size({"width": 380, "height": 800})
    for tab in ("Place", "Blend", "Create"):
        visit.open_tab(tab)
        assert visit.page.evaluate("document.documentElement.scrollWidth") <= 380
    boxes = [visit.thumbnail(index).bounding_box() for index in range(8)]
    assert max(box["x"] + box["width"] for box in boxes) <= 380


def test_a_run_is_followed_while_it_trains_and_its_files_stay_private(
    browser, folder, cli, tmp_path, monkeypatch
):
    run, temporary = tmp_path / "run", tmp_path / "temporary"
    train_tiny(folder, run, steps=10)
    temporary.mkdir()
    lax = {"TMPDIR": temporary, "GRADIO_ALLOWED_PATHS": run, "GRADIO_SERVER_NAME": "localhost"}
    monkeypatch.chdir(tmp_path)
    with studio("--model", "run", **lax) as address, browser.new_context() as context:
        visit = Visit(context, address)
        expect(visit.field("Prompt")).to_have_value(
            (folder / "0000.txt").read_text().split("\n")[0]
        )
        visit.open_tab("Runs")
        expect(visit.page.get_by_text("Step 10", exact=True)).to_be_visible()
        model = train_tiny(folder, run, steps=20)
        expect(visit.page.get_by_text("Step 20", exact=True)).to_be_visible()
        expect(visit.image("The latest preview")).to_have_attribute("src", LATEST)
        visit.open_tab("Create")
        visit.act(lambda: visit.field("Prompt").fill("red"))
        assert same(visit.grid(), model.generate("red", n=8))
        (tmp_path / "downloads").mkdir()
        assert same(*redrawn(visit, cli, tmp_path / "downloads", monkeypatch))
        assert visit.hosts == {urlsplit(address).netloc}
        assert fetch(address, f"/gradio_api/file={run}/run.json") == 403
        assert list(temporary.glob("diptych-studio-*"))
    assert not list(temporary.glob("diptych-studio-*"))


def test_it_answers_its_own_pages_alone(address):
    assert urlsplit(address).hostname == "127.0.0.1"
    assert fetch(address, "/config", Origin=address.rstrip("/")) == 200
    assert fetch(address, "/config", Host="rebound.invalid") == 400
    assert fetch(address, "/gradio_api/upload", "POST", Origin="http://other.invalid") == 403
    assert (
        fetch(address, "/", **{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}) == 403
    )
    assert fetch(address, f"/gradio_api/file={__file__}") == 403


def test_a_port_that_is_taken_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as mine:
        status, _, error = finish("studio", "--port", mine.getsockname()[1])
    assert status == 2
    assert "Give another --port" in error
    assert "Traceback" not in error
