"""Exported sites, in a real Chromium and in Node.js."""

import dataclasses
import json
import shutil
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from browsing import CHROMIUM
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from sites import Visitor, distance, drawn_in_node, hosting, in_node
from support import NARROW, contents, same, train_tiny

import diptych
from diptych.export.token_table import learned_tokens
from diptych.export.web import packages
from diptych.export.web.folder import check_free, write_site
from diptych.export.web.packing import pack_json
from diptych.export.web.word_tables import word_tables
from diptych.inference.runner import noise
from diptych.inference.words.word_list import count_words
from diptych.recipes.building import build_networks
from diptych.recipes.configs import make_config
from diptych.runtime.errors import OccupiedError

pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="Node.js is not installed")

NO_OPTIMISING = "--js-flags=--liftoff-only"
MARKUP = "<img src=x onerror=alert(1)>"
CAPTIONS = [
    *("a red dress", "Grey pants", "a white T-shirt", "a longsleeve, in beige", "blue shorts"),
    *("a large piñata", "a daisy with leaves at its center", "a couch", "a picture of a harbour"),
    *("красная роза", "赤い花", "A", "große Straße", "green medium-dark flower", "🌹 7 women"),
]
TYPED = [
    *CAPTIONS,
    *("A RED Dress, please!", "gray dresses", "the Centre of a harbor", "daisies' leaf", "the"),
    *("a pinata's colour", "tshirts and a shirt", "a long sleeve or long-sleeves", "a t shirt"),
    *("red-gray", "花が赤い", "crimson frocks", "a sofa", "a sófa", "красный", "?", "🚂", "火车"),
    *("small", "short", "a zebra", "GROSSE STRASSE", "seven woman 🌹️", "tulips", "a tulip-sofa"),
    *("constructor __proto__", "IT’S 'S'sé 'sé", "ΟΔΟΣ İ ﬂower", "𝐫𝐞𝐝 𐐀"),
    *("カタカナー ดอกไม้", "dark", "a zebra's red-zebra dress, not 12 🚂", "赤いのred花"),
    *("€red→dress\u200bpants\0grey\x85couch", "“red”… — ¿dress?，[MASK]", "🌹red\ufe0fdress"),
]


@pytest.fixture(scope="module")
def tall(cache, folder, tmp_path_factory):
    """It suits its styles to prompts, and has words, a name and a credit that are awkward."""
    model = train_tiny(folder, tmp_path_factory.mktemp("runs") / MARKUP, {"size": "24x40"}, steps=2)
    record = dataclasses.replace(model.record, credit=f"By {MARKUP}")
    words = count_words(CAPTIONS, ["tulip"])
    return diptych.Model(model.networks, model.config, path=model.path, record=record, words=words)


@pytest.fixture(scope="module")
def models(flowers, tall, sprite_model):
    return {"square": flowers, "tall": tall, "transparent": sprite_model}


@pytest.fixture(scope="module")
def sites(models, tmp_path_factory):
    root = tmp_path_factory.mktemp("sites")
    for name, model in models.items():
        diptych.export_web(model, root / name)
    return root


@pytest.fixture(scope="module")
def context():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        # Optimising the runtime anew for each page would take longer than it saves here.
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[NO_OPTIMISING])
        yield browser.new_context()


@pytest.fixture
def host(sites):
    with hosting(sites) as server:
        yield server


@pytest.fixture
def visit(context, host):
    """A page must only fetch, from its own folder, and raise nothing."""
    visitors = []

    def opened(name, state=""):
        visitors.append((Visitor(context, f"{host.url}/{name}/{state}"), f"{host.url}/{name}/"))
        return visitors[-1][0]

    yield opened
    for visitor, home in visitors:
        visitor.page.close()
        assert not visitor.errors
        for request in visitor.requests:
            assert (request.method, request.url.startswith((home, "blob:"))) == ("GET", True)


def check_same(found, expected):
    assert [(p.size, p.mode) for p in found] == [(p.size, p.mode) for p in expected]
    assert max(map(distance, found, expected, strict=True)) <= 2


@pytest.mark.parametrize("name", ["square", "tall", "transparent"])
def test_a_link_and_a_style_picture_draw_what_the_library_draws(
    name, models, visit, host, tmp_path
):
    model, prompt = models[name], "a red one, zebra"  # no model learned its last word
    visitor = visit(name, f"#prompt={quote(prompt)}&seed=5")
    expected = model.generate(prompt, seed=5, n=8)
    check_same(visitor.pictures(), expected)
    shown = visitor.images.evaluate_all("all => all.map(i => [i.alt, i.naturalHeight])")
    assert shown == [[prompt, model.frame.height]] * 8

    visitor.images.nth(2).click()
    with visitor.page.expect_download() as started:
        visitor.page.get_by_role("button", name="Download").click()
    assert started.value.suggested_filename == "a-red-one-zebra-7.png"
    saved = Image.open(shutil.copy(started.value.path(), tmp_path / "saved.png"))
    check_same([saved], expected[2:3])
    assert saved.text == {"prompt": prompt, "seed": "7"}

    assert not [path for path in host.asked if "picture_encoder" in path]
    visitor.page.locator("#file").set_input_files(tmp_path / "saved.png")
    expect(visitor.page.get_by_label("Lock layout")).to_be_checked()
    found, styled = visitor.pictures(), model.generate(prompt, style=saved, seed=7, n=8)
    if model.frame.pixel_art:  # a pixel may lie midway between two colours
        assert (np.array(found) == np.array(styled)).mean() > 0.99
    else:
        check_same(found, styled)


def test_typing_offers_words_refuses_and_locks(tall, visit):
    visitor = visit("tall", "#seed=3")
    page, opening = visitor.page, visitor.pictures()
    check_same(opening, tall.generate("red dress", seed=3, n=8))

    visitor.prompt.fill("a locomotive")
    expect(visitor.failure).to_contain_text('no word that tells it what to draw for "a locomotive"')
    assert same(visitor.pictures(), opening)
    visitor.prompt.fill("crimson dai")
    page.get_by_role("button", name="daisy").click()
    expect(visitor.prompt).to_have_value("crimson daisy ")
    visitor.rest()
    expect(visitor.remark).to_have_text('Reading "crimson" as "red".')

    visitor.images.nth(1).click()
    page.get_by_label("Lock layout").check()
    visitor.prompt.fill("blue shorts")
    visitor.prompt.press("Enter")
    rolled = visitor.pictures()
    seed = int(rolled[0].text["seed"])
    held = {"fix": "style", "style_seed": 4, "style_prompt": "crimson daisy "}
    check_same(rolled, tall.generate("blue shorts", seed=seed, n=8, **held))
    page.wait_for_url(f"**/#prompt=blue%20shorts&seed={seed}&**")
    address = page.url
    page.evaluate("location.hash = 'prompt=couch&seed=1&lock=content'")
    expect(page.get_by_label("Lock look")).to_be_checked()
    check_same(visitor.pictures(), tall.generate("couch", seed=1, n=8, fix="content"))
    page.goto(address)
    expect(visitor.prompt).to_have_value("blue shorts")
    assert same(visitor.pictures(), rolled)


def test_text_stays_text_and_a_bad_file_is_named(visit):
    visitor = visit("tall", f"#prompt={quote(f'red {MARKUP}')}&seed=-1")
    visitor.rest()
    page = visitor.page
    assert visitor.images.evaluate_all("all => all.map(i => i.alt)") == [f"red {MARKUP}"] * 8
    assert page.title() == page.get_by_role("heading").inner_text() == MARKUP
    expect(page.locator("footer")).to_contain_text(f"By {MARKUP}")
    expect(visitor.remark).to_contain_text("seed is no whole number")
    expect(visitor.remark).to_contain_text('"alert" and "1", so they are left out.')
    page.evaluate("""() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["notes"], "notes.png"));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }""")
    expect(visitor.failure).to_contain_text("no picture that this browser can read. Use a JPEG")


@pytest.mark.parametrize("name", ["generator.bin", "site.json", "words.js"])
def test_a_cut_off_download_is_named(name, host, visit):
    host.damage[name] = lambda content: content[: len(content) // 2]
    failure = visit("transparent").failure
    expect(failure).to_contain_text("cut off")
    expect(failure).to_contain_text("Reload" if name == "words.js" else name)


def test_a_file_of_another_export_is_named(sites, host, visit):
    host.damage["text.bin"] = lambda _: (sites / "tall" / "model" / "text.bin").read_bytes()
    expect(visit("transparent").failure).to_contain_text("text.bin did not load: it belongs to")


def test_a_page_opened_as_a_file_says_how_to_serve_it(sites, context):
    visitor = Visitor(context, (sites / "tall" / "index.html").as_uri())
    expect(visitor.failure).to_contain_text("python -m http.server")
    visitor.page.close()


@pytest.mark.parametrize("encoder", ["minilm", "multilingual"])
def test_the_module_reads_words_as_the_library_does(encoder, tall, sites, tmp_path):
    model, site = tall, sites / "tall"
    if encoder == "multilingual":  # its way with words, without its 480 MB
        text = dataclasses.replace(tall.config.text, encoder=encoder)
        config = dataclasses.replace(tall.config, text=text)
        model = diptych.Model(tall.networks, config, words=tall.words)
        site = shutil.copytree(site, tmp_path / "site")
        tokenizer = json.loads(tall.networks.text.batch_tokenizer().to_str())
        stored = {"tokenizer": tokenizer, "words": word_tables(model)}
        (site / "model" / "text.bin").write_bytes(packed := pack_json(stored))
        manifest = json.loads((site / "site.json").read_text())
        manifest["files"]["model/text.bin"]["bytes"] = len(packed)
        (site / "site.json").write_text(json.dumps(manifest))
    for typed, found in zip(TYPED, in_node(site, [["read", t] for t in TYPED]), strict=True):
        reading = model.read_words(typed)
        assert found == {
            "prompt": reading.prompts[0],
            "unknown": reading.unknown,
            "synonyms": [list(pair) for pair in reading.synonyms.items()],
            "inherited": reading.inherited,
            "refused": bool(reading.refused),
        }


def test_a_site_holds_the_tokens_of_every_prompt_as_it_is_read(tall):
    reading, held = tall.read_words(TYPED), set(learned_tokens(tall))
    for index, prompt in enumerate(reading.prompts):
        assert index in reading.refused or held.issuperset(tall.networks.text.tokenise(prompt).ids)


def test_the_module_has_numpys_noise_and_refuses_what_the_library_does(sites):
    seeds = [0, 1, 2**32, 10**40]
    bad = [[" \t"], ["red" * 2000], ["\ud800"], ["a zebra"], ["red", {"stylePrompt": "the"}]]
    bad += [["red", {"seed": -1}], ["red", {"n": 2}], ["red", {"style": {"width": 1}}]]
    calls = [["noise", 1, str(seed), 10_000] for seed in seeds] + [["draw", *call] for call in bad]
    answers = in_node(sites / "tall", calls)
    np.testing.assert_allclose(answers[: len(seeds)], noise(seeds, 1, 10_000), atol=1e-6)
    kinds = [answer["kind"] for answer in answers[len(seeds) :]]
    assert kinds == ["prompt"] * 5 + ["argument"] * 2 + ["picture"]


def test_a_site_with_a_word_list_has_no_other_words_tokens(sites):
    assert sum(p.stat().st_size for p in (sites / "tall" / "model" / "tokens").iterdir()) < 1e6
    assert sum(p.stat().st_size for p in (sites / "tall").rglob("*") if p.is_file()) <= 30e6


def test_a_model_of_the_paper_replaces_an_earlier_site(sites, hdgan, cli, tmp_path):
    site = shutil.copytree(sites / "tall", tmp_path / "site")
    (site / "CNAME").write_text("mine")
    status, out, _ = cli("export", "--model", hdgan.path, "--web", site, "--prompt=red", "--json")
    assert status == 0
    written = {str(Path(file).relative_to(site)) for file in json.loads(out)["files"]}
    assert set(contents(site)) == written | {"CNAME"}
    assert json.loads((site / "site.json").read_text())["prompt"] == "red"
    prompts = ["A blue  flower, and é", "red " * 60]
    found = drawn_in_node(site, [(prompt, {"seed": 2}) for prompt in prompts])
    check_same(found, hdgan.generate(prompts, seed=2))


@pytest.mark.parametrize("name", ["index.html", "site.json", "lib/diptych.js"])
def test_foreign_files_are_not_replaced(name, cli, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    status, _, error = cli("export", "--web", tmp_path)
    assert (status, contents(tmp_path)) == (2, before)
    assert f"{tmp_path / name} exists, and is not Diptych's" in error


def test_edited_files_and_those_outside_are_kept(tmp_path):
    site = tmp_path / "site"
    write_site(site, {"index.html": b"page", "old": b"old", "../outside": b"mine"}, {})
    (site / "index.html").write_text("my page")
    with pytest.raises(OccupiedError, match="has been edited"):
        check_free(site, ["index.html"])
    write_site(site, {"new": b"new"}, {})
    assert set(contents(tmp_path)) == {"outside", "site/index.html", "site/new", "site/site.json"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give either"),
        (["--web=a", "--onnx=b"], "Give either"),
        (["--onnx=b", "--prompt=red"], "--prompt is for a site"),
        (["--web=a", "--prompt= "], "A prompt is empty"),
    ],
)
def test_wrong_options_are_named(arguments, message, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, _, error = cli("export", *arguments)
    assert (status, message in error, contents(tmp_path)) == (2, True, {})


def test_a_refused_prompt_or_a_model_that_reads_no_text_writes_nothing(tall, tmp_path):
    with pytest.raises(diptych.UsageError, match="learned no word"):
        diptych.export_web(tall, tmp_path, prompt="a zebra")
    config = make_config({"recipe": "hdgan", "text.encoder": "precomputed"} | NARROW)
    mute = diptych.Model(build_networks(config, tall.device), config)
    with pytest.raises(diptych.ModelError, match="Use --onnx"):
        diptych.export_web(mute, tmp_path)
    assert not contents(tmp_path)


@pytest.mark.skipif(not shutil.which("sh"), reason="its stand-in for npm is a shell script")
@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "Install Node.js 26"),
        ("echo offline >&2; exit 1", "could not fetch onnxruntime-web(?s:.*)offline"),
        ("echo other > other.tgz", "not the one that its makers published"),
    ],
)
def test_trouble_with_npm_is_named(script, message, tmp_path, monkeypatch):
    if script:
        (tmp_path / "npm").write_text(f"#!/bin/sh\n{script}")
        (tmp_path / "npm").chmod(0o755)
    for variable in ("PATH", "DIPTYCH_CACHE"):
        monkeypatch.setenv(variable, str(tmp_path))
    with pytest.raises(diptych.DiptychError, match=message):
        packages.package_files()


def test_the_types_are_checked_against_the_packages_that_a_site_gets():
    pins = json.loads((Path(__file__).parents[2] / "package.json").read_text())["devDependencies"]
    assert [pins[p.name] for p in packages.PACKAGES] == [p.version for p in packages.PACKAGES]
