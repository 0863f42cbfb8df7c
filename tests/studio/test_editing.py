"""The Edit tab, on the page of another model than the one that the studio was opened with."""

import shutil

import numpy as np
from edits import commonest_colour
from PIL import Image
from playwright.sync_api import expect
from support import same

import diptych


def test_a_photo_is_edited_corrected_and_downloaded_at_full_size(
    visit, redrawn, tmp_path, monkeypatch
):
    model = diptych.load(device="cpu")
    photo = tmp_path / "<b>my rose.jpg"
    model.generate("a yellow rose", seed=1)[0].resize((900, 700)).save(photo)
    visit.page.get_by_role("link", name="flowers-2").click()
    expect(visit.visible(".words button").first).to_be_visible()
    visit.rest()
    assert same(visit.grid(), model.generate("a pink flower with a yellow centre", n=8))

    visit.open_tab("Edit")
    (broken := tmp_path / "broken.jpg").write_text("no picture")
    visit.upload(broken)
    expect(visit.visible(".refusal")).to_contain_text("Cannot use broken.jpg")
    visit.act(lambda: visit.upload(photo))
    expect(visit.visible(".slot.low")).to_contain_text(photo.name)
    visit.field("New colours").fill("make it")
    expect(visit.visible(".waiting")).to_contain_text("names no colour")
    visit.act(lambda: visit.field("New colours").fill("purple"))
    after = visit.picture("After")
    middle = np.pad(np.ones((22, 200), bool), 300)
    assert after.size == (800, 622) and commonest_colour(after, middle) == "purple"

    visit.act(lambda: visit.canvas_click(0.5, 0.5))
    visit.settle(visit.page.get_by_label("Not on it").check)
    visit.act(lambda: visit.canvas_click(0.3, 0.5))
    assert not same(visit.picture("After"), after)
    assert visit.command().count("--at") == visit.command().count("--not-at") == 1
    visit.settle(visit.button("Make it at full size").click)
    expect(visit.visible(".file-preview a[download]")).to_have_count(1)

    download_all = visit.download_all
    monkeypatch.setattr(
        visit, "download_all", lambda to: shutil.copy(photo, to) and download_all(to)
    )
    downloaded, by_command = redrawn(visit)
    assert downloaded[0].size == Image.open(photo).size and same(downloaded, by_command)

    visit.act(visit.field("Cut the subject out").check)
    assert visit.picture("After").getextrema()[3] == (0, 255)
    assert visit.command().startswith("diptych cutout ")
