"""What a prompt asks of an edit."""

import numpy as np
import pytest

from diptych import UsageError
from diptych.editing.wishes import read_wish
from diptych.inference.editor import Request


def colours(prompt):
    wish = read_wish(prompt)
    return np.array([colour.oklab for colour in (wish.main, *wish.parts)])


@pytest.mark.parametrize(
    "prompt",
    [
        "BLUE",
        "make it blue, please",
        "change the red dress to blue",
        "from green to blue",
        "blue instead of red",
        "blue, not red",
        "a blue flower on a white background",
        "#2559C7",
        "a shade of blue",
        "make the black dress blue",
        "blue to match my shoes",
        "make it blue to go with the sky",
        "a blue violet",
    ],
)
def test_there_are_many_ways_to_ask_for_one_colour(prompt):
    np.testing.assert_allclose(colours(prompt), colours("blue"), atol=1e-6)


def test_shades_and_compounds():
    dark, plain, pale = (colours(f"{shade} green")[0, 0] for shade in ("dark", "", "pale"))
    assert dark < plain < pale
    np.testing.assert_allclose(colours("navy blue"), colours("navy"))
    np.testing.assert_allclose(colours("blue-green")[0], colours("blue, green").mean(0), atol=1e-6)


@pytest.mark.parametrize(
    ("prompt", "main"),
    [
        ("Pale pink petals with a #f00 centre", "Pale pink"),
        ("a #f00 centre and white petals", "white"),
        ("make the centre #f00", None),
    ],
)
def test_a_part_is_never_taken_for_the_whole(prompt, main):
    wish = read_wish(prompt)
    assert (wish.main and wish.main.name) == main
    assert [(part.name, part.part) for part in wish.parts] == [("#f00", "centre")]


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [
        ("make it longer", "keeps its shape"),
        ("a dark one", "names no colour"),
        ("a blue background", "keeps the background"),
        ("red, blue, green, pink and white", "5 colours"),
    ],
)
def test_what_cannot_be_done_is_refused(prompt, cause):
    with pytest.raises(UsageError, match=cause):
        read_wish(prompt)


def test_what_is_left_undone_is_told():
    def remarks(prompt):
        return " ".join(Request.read(prompt, None, None).remarks)

    assert remarks("a red flower") == remarks("white petals with a dark red centre") == ""
    assert "keeps its shape" in remarks("a long red dress") and '"long", "dress"' in remarks(
        "a long red dress"
    )
    assert '"stripes"' in remarks("blue and white stripes")
    assert "background as it is" in remarks("red, on a white background")
