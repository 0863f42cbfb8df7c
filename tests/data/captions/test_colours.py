"""The colour that is named is the subject's."""

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw

from diptych.data.captions.colours import subject_colours

SWATCHES = {
    "#d02020": "red",
    "#f08020": "orange",
    "#f0d820": "yellow",
    "#30a040": "green",
    "#2858d0": "blue",
    "#182048": "dark blue",
    "#8030b0": "purple",
    "#f090b8": "pink",
    "#704020": "brown",
    "#e0c8a0": "beige",
    "#181818": "black",
    "#808080": "grey",
    "#f0f0f0": "white",
}


def scene(ground, *patches, shape=(72, 56)):
    """Each patch is a colour, and its top, bottom, left and right as shares of the picture."""
    pixels = np.full((*shape, 4), ImageColor.getcolor(ground, "RGBA"), np.uint8)
    for colour, *box in patches:
        top, bottom, left, right = (np.array(box) * np.repeat(shape, 2)).astype(int)
        pixels[top:bottom, left:right] = ImageColor.getcolor(colour, "RGBA")
    return pixels


@pytest.mark.parametrize("ground", ["#20b0b0", "#00000000"])
def test_a_small_subject_outweighs_its_ground(ground):
    pictures = np.stack([scene(ground, (colour, 0.3, 0.6, 0.4, 0.7)) for colour in SWATCHES])
    assert subject_colours(pictures) == list(SWATCHES.values())


def test_subjects_of_other_forms():
    expected = {
        "blue": scene("#d02020", ("#2858d0", 0.1, 1, 0.2, 0.4), ("#2858d0", 0.1, 1, 0.6, 0.8)),
        "green": scene("#30a040"),
        "red and white": scene(
            "black", ("#d02020", 0.2, 0.52, 0.2, 0.8), ("white", 0.52, 0.8, 0.2, 0.8)
        ),
    }
    assert subject_colours(np.stack(list(expected.values()))[..., :3]) == list(expected)


@pytest.mark.parametrize("shape", [(16, 16), (8, 64), (256, 128)])
def test_alpha_tells_the_subject_wherever_it_lies(shape):
    corner = scene("#ff000000", ("white", 0, 0.3, 0, 0.3), shape=shape)
    assert subject_colours(np.stack([corner, scene("#ff000000", shape=shape)])) == ["white", ""]


def test_a_line_drawing_has_the_colour_of_its_line():
    picture = Image.new("RGB", (64, 64), "white")
    ImageDraw.Draw(picture).circle((32, 32), 22, outline="black", width=2)
    assert subject_colours(np.array([picture])) == ["black"]
