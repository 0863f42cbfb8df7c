"""Watching a run, from before its first save until it is gone."""

import json
import re
import shutil
import time

from playwright.sync_api import expect
from support import TINY_FLAGS, contents, same, start, train_narrow, train_tiny

from diptych.io.locks import exclusive
from diptych.studio.plot import plot
from diptych.training.run.folder import RunFolder
from diptych.training.run.status import Curve, read_curves, state_of


def expect_note(visit, text):
    """Other notes may stand beside it, as the page's timer and its actions answer in any order."""
    expect(visit.note.filter(has_text=text)).to_be_visible()


def expect_curve(visit, run, name, unit):
    """The menu and the plot show that curve, from its first step to its last. Which steps are
    logged depends on the clock."""
    steps = [step for step, _ in read_curves(RunFolder(run), 150)[name].points]
    expect(visit.page.get_by_role("img", name=f"{name} by {unit}", exact=True)).to_be_visible()
    expect(visit.visible(".curve .step")).to_have_text(list(map(str, steps[:1] + steps[1:][-1:])))
    expect(visit.visible(".curve circle")).to_have_count(1)
    expect(visit.field("Curve")).to_have_value(name)


def test_a_run_is_followed_from_start_to_end(
    serve, open_page, redrawn, run, folder, tmp_path, monkeypatch
):
    mine, temporary = tmp_path / "<b>mine", tmp_path / "temporary"
    for made in (mine, temporary):
        made.mkdir()
    shutil.copy(run / "run.json", mine)
    lax = {"TMPDIR": temporary, "GRADIO_ALLOWED_PATHS": mine, "GRADIO_SERVER_NAME": "localhost"}
    monkeypatch.chdir(tmp_path)
    with serve("--model", mine.name, **lax) as address:
        visit, watcher = open_page(address), open_page(address)
        expect_note(visit, "has not saved this model yet")
        caption = (folder / "0000.txt").read_text().split("\n")[0]
        expect(visit.field("Prompt")).to_have_value(caption)
        with exclusive(mine):
            watcher.open_tab("Runs")
            expect(watcher.note).to_have_text(
                "The run “<b>mine” is training, before its first step."
            )

        train_tiny(folder, mine, steps=10)
        expect(watcher.note).to_have_text("The run “<b>mine” has finished, at step 10.")
        expect_curve(watcher, mine, next(iter(read_curves(RunFolder(mine), 9))), "step")
        expect(visit.thumbnails).to_have_count(8)
        first = visit.grid()
        model = train_tiny(folder, mine, steps=20)
        files = contents(mine)
        expect(watcher.note).to_contain_text("has finished, at step 20.")
        expect(watcher.visible("img").first).to_have_attribute("src", re.compile("step-0000020"))
        expect_note(visit, "the command no longer redraws it")
        visit.choose(1)
        expect_note(visit, "the command no longer redraws it")
        assert same(visit.grid(), first)
        visit.press("Draw it anew")
        expect(visit.note).to_have_count(0)
        assert same(visit.grid(), model.generate(caption, n=8))
        assert same(*redrawn(visit))
        visit.field("Prompt").fill("a <b>locomotive")
        expect(visit.visible(".waiting")).to_contain_text('"a <b>locomotive". Try words')
        visit.settle(visit.field("Lock style").click)
        expect(visit.visible(".refusal")).to_contain_text("Try words")
        expect(visit.field("Lock style")).not_to_be_checked()
        visit.press("petals")
        expect(visit.field("Prompt")).to_have_value("a <b>locomotive petals")
        expect_note(visit, 'This model did not learn "b" and "locomotive", so they are left out.')
        assert same(visit.grid(), model.generate("a <b>locomotive petals", n=8))
        visit.open_tab("Blend")
        expect(visit.image("Blend")).to_be_visible()
        visit.open_tab("Create")
        assert visit.page.request.get(f"{address}gradio_api/file={mine}/run.json").status == 403
        assert contents(mine) == files

        shutil.rmtree(mine)
        expect(watcher.note).to_contain_text("The run “<b>mine” is gone")
        expect(watcher.visible("img, .curve")).to_have_count(0)
        visit.field("Prompt").fill("red")
        expect_note(visit, "<b>mine is gone")

        model = train_narrow(folder, mine, "hdgan", {"text.steps": 20}, steps=12)
        expect(watcher.note).to_contain_text("has finished, at step 12.")
        expect_curve(watcher, mine, "loss/image_critic", "step")
        with watcher.held_up(having='[null,""]'):  # a look at the run from before the pick
            watcher.field("Curve").select_option("loss/joint_embedding")
        expect_curve(watcher, mine, "loss/joint_embedding", "text step")
        expect(visit.thumbnails).to_have_count(8)
        visit.act(lambda: visit.field("Prompt").fill("white"))
        assert same(visit.grid(), model.generate("white", n=8))
        visit.button("Use as style").click()
        expect_note(visit, "cannot take the style from a picture")
        expect(visit.visible(".slot img")).to_have_count(0)

        assert list(temporary.glob("diptych-studio-*"))
        for page in (visit, watcher):  # before they miss the server
            assert not page.visible(".toast-body").count()
            page.page.close()
    assert not list(temporary.glob("diptych-studio-*"))


def test_looking_does_not_keep_a_run_from_starting_and_a_killed_one_has_stopped(folder, tmp_path):
    run = RunFolder(tmp_path / "run")
    assert state_of(run) == "gone"
    with start("train", folder, "--out", run.path, "--steps", 10**6, *TINY_FLAGS) as training:
        try:
            while not run.checkpoint.exists():
                assert training.poll() is None, training.stderr.read()
                state_of(run)
                time.sleep(0.005)
            assert state_of(run) == "training"
        finally:
            training.kill()
    assert state_of(run) == "stopped"


def test_curves_have_their_own_steps_and_pass_over_broken_lines(tmp_path):
    run = RunFolder(tmp_path)
    rows = [{"step": 0, "text_step": 10, "seconds": 1, "loss/text": 2}]
    rows += [{"step": step, "rate/generator": 0.5} for step in range(1, 101)]
    run.log.write_text("\n".join(["\0\0", *map(json.dumps, rows), '{"step": 101, "ra']))
    assert read_curves(run, 3) == {
        "loss/text": Curve("text_step", [(10, 2)]),
        "rate/generator": Curve("step", [(32, 0.5), (66, 0.5), (100, 0.5)]),
    }


def test_a_plot_is_of_text_and_finite_numbers():
    drawn = plot({"<b>": Curve("step", [(1, 5), (2, float("nan")), (3, 7)])}, "<b>")
    assert "<b>" not in drawn
    assert 'points="72.0,190.0 410.0,10.0"' in drawn
    assert '<circle cx="241.0" cy="100.0"' in plot({"a": Curve("step", [(1, 5)])}, "a")
