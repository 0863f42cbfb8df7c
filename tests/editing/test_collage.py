"""Taking drawings apart."""

from PIL import Image, ImageDraw

from diptych.editing.collage import by_promise


def test_a_subject_that_an_edge_cuts_off_promises_less():
    cut, whole = (Image.new("RGB", (64, 64), "darkgreen") for _ in range(2))
    ImageDraw.Draw(cut).circle((32, 18), 26, "red")
    ImageDraw.Draw(whole).circle((32, 32), 16, "red")
    blank = Image.new("RGB", (64, 64))
    assert by_promise([blank, cut, whole])[0] is whole
