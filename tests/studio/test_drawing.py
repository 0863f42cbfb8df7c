"""Create, Place and Blend draw what the page shows."""

import json
import re
import shlex
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from controls import colour_masks
from PIL import Image
from playwright.sync_api import expect
from support import same

from diptych.data.frames import Frame
from diptych.inference.positions import Place
from diptych.studio import markup
from diptych.studio.place import clicked
from diptych.studio.results import Request


def test_each_page_opens_with_examples_and_follows_its_own_prompt(
    visit, open_page, address, flowers
):
    assert visit.page.title() == "Diptych"
    assert same(visit.grid(), flowers.generate("a pink flower with a yellow centre", n=8))
    other = open_page(address)
    other.act(other.field("Lock style").click)
    other.press("Roll")
    visit.act(lambda: visit.field("Prompt").fill("a blue flower"))
    assert same(visit.grid(), flowers.generate("a blue flower", n=8))


@pytest.mark.parametrize(("locked", "free"), [("style", "seed"), ("content", "style_seed")])
def test_a_locked_code_stays_while_the_other_rolls(visit, locked, free, redrawn):
    visit.choose(5)
    visit.act(visit.field(f"Lock {locked}").click)
    visit.press("Roll")
    visit.choose(2)
    downloaded, again = redrawn(visit)
    assert same(downloaded, again)
    assert same(downloaded, visit.grid()[2:3])
    seeds = {name: again[0].info[name] for name in ("seed", "style_seed")}
    assert [name for name, seed in seeds.items() if seed != "5"] == [free]


def test_uploads_and_results_serve_as_style_and_content(visit, flowers, photos, redrawn):
    first = visit.grid()[3]
    visit.choose(3)
    visit.press("Use as content")
    visit.act(lambda: visit.upload(photos[0]))
    assert same(visit.grid(), flowers.generate(content=first, style=photos[0]))
    downloaded, again = redrawn(visit)
    assert same(downloaded, again)
    assert "/" not in downloaded[0].info["style"]


def test_a_picture_is_varied_and_downloaded_large_or_in_an_atlas(
    visit, flowers, photos, redrawn, cli
):
    first = visit.grid()[2]
    visit.choose(2)
    visit.press("Vary it")
    expect(visit.note).to_contain_text("the picture to vary stands in for it")
    assert same(visit.grid(), flowers.generate(like=first, n=8, seed=2))
    visit.act(lambda: visit.upload(photos[0], slot=2))
    visit.act(lambda: visit.field("number input for Strength").fill("0.7"))
    visit.act(lambda: visit.field("number input for Scale").fill("2"))
    expected = flowers.generate(like=photos[0], strength=0.7, seed=2, scale=2)
    assert all(same(pictures, expected) for pictures in redrawn(visit))

    visit.act(lambda: visit.field("Prompt").fill("white"))
    visit.act(visit.field("Lock content").click)
    visit.act(visit.page.get_by_role("checkbox", name="Atlas").click)
    atlas, index, _ = visit.download_all(Path())
    assert cli(*shlex.split(visit.command())[1:])[0] == 0
    assert atlas.read_bytes() == Path("redrawn.png").read_bytes()
    index, again = (json.loads(file.read_text()) for file in (index, Path("redrawn.json")))
    assert (index["meta"]["image"], index["frames"]) == (atlas.name, again["frames"])
    assert [frame["prompt"] for frame in index["frames"].values()] == ["white"] * 8
    visit.press("Use as style")
    assert "--like" not in visit.command()


def test_a_canvas_has_the_models_form(context):
    frame, place = Frame(96, 32, alpha=True, pixel_art=True), Place(0.25, 0.5, 0.5)
    with context.new_page() as page:
        canvas = markup.canvas(Path("none.png"), [place], frame)
        page.set_content(f'<div class="pane" style="width: 300px">{canvas}</div>')
        page.add_style_tag(content="* { box-sizing: border-box; padding: 0; border: 0 }")
        page.add_style_tag(path=Path(markup.__file__).with_name("page.css"))
        picture, ring = (page.locator(part).bounding_box() for part in ("img", "i"))
        assert [picture["width"], picture["height"], ring["width"], ring["height"]] == (
            pytest.approx([300, 100, 50, 50], abs=0.5)
        )
        expect(page.locator("img")).to_have_css("image-rendering", "pixelated")
        expect(page.locator("img")).to_have_css("background-image", re.compile("conic"))
    request = Request("red", 1, places=(place,))
    assert not clicked(request, {"x": 0.25, "y": 0.6}, frame).places
    assert len(clicked(request, {"x": 0.35, "y": 0.5}, frame).places) == 2


def test_a_prompt_stays_text(visit, redrawn):
    prompt = "--red <img src=x onerror=\"document.title='run'\"> $(date) 'a' 🌻<b>"
    visit.act(lambda: visit.field("Prompt").fill(prompt))
    expect(visit.note).to_contain_text("no words for '🌻'")
    downloaded, again = redrawn(visit)
    assert same(downloaded, again)
    assert again[0].info["prompt"] == prompt
    visit.field("Prompt").fill("<b>bold</b> " * 500)
    expect(visit.note).to_contain_text("<b>bold</b>")
    assert visit.page.title() == "Diptych"
    half = r"""box => {
        box.value = "red \ud83c";
        box.dispatchEvent(new InputEvent("input", { bubbles: true }));
    }"""
    visit.act(lambda: visit.field("Prompt").evaluate(half))
    assert visit.command().endswith("'red \ufffd'")


def test_a_refused_prompt_draws_nothing_and_a_doubtful_one_warns(visit):
    for tab, label, roll in (("Create", "Prompt", "Roll"), ("Place", "Subject", "Roll the ground")):
        visit.open_tab(tab)
        for prompt, reason in ((" ", "A prompt is empty."), ("red " * 1300, "5,200 characters")):
            visit.field(label).fill(prompt)
            expect(visit.note).to_contain_text(reason)
            visit.settle(visit.button(roll).click)
            expect(visit.note).to_contain_text(reason)
            assert (visit.grid(), visit.command()) == ([], "")
        visit.act(partial(visit.field(label).fill, "red 🌻"))
        expect(visit.note).to_contain_text("no words for '🌻'")
        assert "--style-seed 0 " not in visit.command()


def test_the_page_says_when_the_prompt_or_roll_has_no_effect(visit):
    visit.press("Use as content")
    expect(visit.note).to_contain_text("The prompt is not used")
    expect(visit.field("Prompt")).to_have_css("text-decoration-line", "line-through")
    visit.act(lambda: visit.field("Prompt").fill("white"))
    expect(visit.visible(".note, .slot img")).to_have_count(0)
    expect(visit.field("Lock content")).not_to_be_checked()
    assert visit.command().endswith(" white")

    visit.field("Lock style").click()
    visit.field("Lock content").click()
    expect(visit.button("Nothing to roll: unlock a code")).to_be_disabled()
    visit.field("Lock content").click()
    expect(visit.button("Roll")).to_be_enabled()
    visit.field("number input for Variety").fill("0")
    expect(visit.button("Nothing to roll: raise the variety")).to_be_disabled()


def test_a_number_can_be_typed_into_any_slider(visit):
    sliders = [
        ("Create", "Variety", "--variety 0.3 ", "--variety 2.0 "),
        ("Place", "Size of the latest subject, and the next", ",0.3 --fix", ",1.0 --fix"),
        ("Blend", "Style", "--style 0.3 ", "--style 1.0 "),
    ]
    for tab, label, typed, most in sliders:
        visit.open_tab(tab)
        box, command = visit.field(f"number input for {label}"), visit.visible("textarea").first
        box.select_text()
        visit.act(partial(box.press, "Backspace"))
        visit.settle(partial(box.press, "0"))
        box.press_sequentially(".3")
        expect(command).to_have_value(re.compile(typed))
        box.fill("30")
        expect(command).to_have_value(re.compile(most))
        expect(visit.note).to_have_count(0)


def test_no_action_is_lost_while_the_server_is_busy(visit):
    visit.open_tab("Place")
    with visit.held_up(visit.button("Clear the places").click, having="null]]]"):
        for x in (0.2, 0.5, 0.8):
            visit.canvas_click(x, 0.5)
        visit.thumbnails.nth(2).click()
        visit.field("Subject").fill("white")
    expect(visit.visible("textarea")).to_have_value(
        re.compile("--style-seed 2 .*(--place .*){3} white")
    )
    expect(visit.visible(".canvas i")).to_have_count(3)


def test_an_open_page_outlasts_a_restart(visit, restart, photos):
    def shown():
        return visit.command(), np.array(visit.grid()).tobytes()

    before = {}
    visit.act(lambda: visit.field("Prompt").fill("a blue flower"))
    visit.act(lambda: visit.field("number input for Variety").fill("0.5"))
    visit.act(lambda: visit.upload(photos[0]))
    visit.press("Roll")
    before["Create"] = shown()
    visit.open_tab("Place")
    visit.act(lambda: visit.field("Subject").fill("white"))
    visit.act(lambda: visit.canvas_click(0.8, 0.2))
    before["Place"] = shown()
    visit.open_tab("Blend")
    visit.act(lambda: visit.upload(photos[1]))
    visit.act(lambda: visit.field("number input for Style").fill("0.2"))
    blend = visit.command()
    restart()
    visit.act(lambda: visit.field("number input for Content").fill("0.9"))
    assert visit.command() == blend.replace("--content 0.5", "--content 0.9")
    for tab in ("Place", "Create"):
        visit.open_tab(tab)
        visit.choose(0)
        assert shown() == before[tab]
    expect(visit.field("Lock style")).to_be_checked()
    assert visit.picture("Style picture").size == visit.grid()[0].size


def test_a_subject_is_drawn_where_the_user_clicks(visit, redrawn):
    visit.open_tab("Place")
    visit.act(lambda: visit.field("Subject").fill("a red flower"))
    visit.press("Clear the places")
    visit.act(lambda: visit.canvas_click(0.75, 0.25))
    assert visit.command().count("--place") == 1
    downloaded, again = redrawn(visit)
    assert same(downloaded, again)
    middle = np.argwhere(colour_masks(again[0])["red"]).mean(0) / again[0].width
    assert middle == pytest.approx([0.25, 0.75], abs=0.1)
    visit.press("Roll the subject")
    corner = np.s_[64:, :64]
    assert not same(again, visit.grid()[:1])
    assert np.array_equal(np.array(again[0])[corner], np.array(visit.grid()[0])[corner])
    visit.act(lambda: visit.canvas_click(0.75, 0.25))
    assert "--place" not in visit.command()


def test_a_blend_and_its_gif_follow_the_sliders_and_have_commands(
    visit, flowers, photos, cli, redrawn
):
    visit.open_tab("Blend")
    visit.act(lambda: visit.upload(photos[0]))
    visit.act(lambda: visit.field("number input for Content").fill("1"))
    visit.act(lambda: visit.field("number input for Style").fill("0"))
    expected = flowers.generate(content=visit.picture("To"), style=photos[0])
    assert same([visit.picture("Blend")], expected)
    visit.act(lambda: visit.field("number input for Style").fill("0.37"))
    downloaded, again = redrawn(visit)
    assert same(downloaded, again)
    assert same(downloaded, [visit.picture("Blend")])
    assert cli(*shlex.split(visit.command(1))[1:])[0] == 0
    (gif,) = Path().glob("blend-*.gif")
    assert Image.open(gif).n_frames > 8
    assert gif.read_bytes() == Path("redrawn.gif").read_bytes()


def test_an_emptied_slot_is_out_of_use(visit, flowers, photos):
    first = visit.grid()
    visit.act(lambda: visit.upload(photos[0]))
    visit.press("Empty Style picture")
    assert same(visit.grid(), first)
    visit.open_tab("Blend")
    visit.press("Empty To")
    visit.settle(lambda: visit.field("number input for Style").fill("0.2"))
    expect(visit.note).to_contain_text("A blend needs two pictures")
    expect(visit.image("Blend")).to_have_count(0)
    assert visit.command() == visit.command(1) == ""
    visit.act(lambda: visit.upload(photos[0], slot=1))
    expected = flowers.blend(visit.picture("From"), photos[0], style=0.2)
    assert same([visit.picture("Blend")], [expected])


def test_a_phone_shows_the_results_without_scrolling(visit):
    visit.page.set_viewport_size({"width": 360, "height": 640})
    for tab, count in (("Place", 4), ("Blend", 2), ("Create", 8)):
        visit.open_tab(tab)
        results = visit.visible(".grid img, .figures img")
        expect(results).to_have_count(count)
        for result in results.all():
            expect(result).to_be_in_viewport(ratio=0.99)
        assert visit.page.evaluate("document.documentElement.scrollWidth") <= 360
