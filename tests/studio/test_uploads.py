"""A file in a slot is read as the command line reads it."""

from functools import partial

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms
from playwright.sync_api import expect
from support import same

from diptych.runtime import limits

DROP = """(slot, bytes) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped"));
    slot.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def photo(seed=0, size=(240, 180)):
    """No two of its turns or mirror images are alike."""
    patches = np.random.default_rng(seed).integers(256, size=(6, 8, 3), dtype=np.uint8)
    return Image.fromarray(patches).resize(size)


def test_any_picture_arrives_upright_and_as_it_is_whatever_its_name(visit, flowers, tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"....").replace(b"gXYZ", b"rXYZ").replace(b"....", b"gXYZ")
    pillow_heif.from_pillow(photo(1)).save(tmp_path / "PHONE.HEIC")
    photo(2, (2400, 1800)).save(tmp_path / "LARGE.JPG")
    photo(3).save(tmp_path / "red is green.png", icc_profile=swapped)
    for orientation in (2, 6):  # doing either twice would show
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        photo(10 + orientation).save(tmp_path / f"turned {orientation}.jpg", exif=exif)
    photo(4).save(tmp_path / "wrong ending.txt", "TIFF")
    for file in sorted(tmp_path.iterdir()):
        visit.act(partial(visit.upload, file))
        assert same(visit.picture("Style picture"), flowers.frame.read(file)), file.name
    prompt = visit.field("Prompt").input_value()
    assert same(visit.grid()[:1], flowers.generate(prompt, style=file))

    slot, file = visit.visible(".slot").nth(1), tmp_path / "PHONE.HEIC"
    visit.act(lambda: slot.evaluate(DROP, list(file.read_bytes())))
    assert same(visit.picture("Content picture"), flowers.frame.read(file))


def test_a_refused_file_is_explained_in_view_and_changes_nothing(visit, photos, tmp_path):
    (tmp_path / "notes.png").write_text("no picture")
    (tmp_path / "empty.jpg").touch()
    with (tmp_path / "<b>huge.png").open("wb") as file:
        file.truncate(limits.UPLOAD_BYTES + 1)
    reasons = {
        "notes.png": "Cannot use notes.png as a picture: not a picture",
        "empty.jpg": "Cannot use empty.jpg as a picture",
        "<b>huge.png": "<b>huge.png is over the limit of 50 MiB",
    }
    visit.page.set_viewport_size({"width": 360, "height": 400})
    for tab, slot in (("Create", "Style picture"), ("Blend", "From")):
        visit.open_tab(tab)
        visit.act(lambda: visit.upload(photos[0]))
        before = visit.picture(slot), visit.command()
        for name, reason in reasons.items():
            visit.upload(tmp_path / name)
            expect(visit.note).to_contain_text(reason)
            expect(visit.note).to_be_in_viewport(ratio=0.9)
        assert same(visit.picture(slot), before[0])
        assert visit.command() == before[1]
        visit.act(lambda: visit.upload(photos[1]))
        expect(visit.note).to_have_count(0)
