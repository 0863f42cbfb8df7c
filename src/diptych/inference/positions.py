"""Where subjects should be, as typed or as given to `generate`."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from diptych.editing.points import one_or_several
from diptych.inference.prompts import check_prompt
from diptych.runtime.errors import UsageError

SMALLEST = 0.1
_SEPARATOR, _NUMBERS = re.compile(r"[,\s]+"), re.compile(r"[\d.,\s]+")
_EXAMPLE = "as in 0.3,0.6,0.4: across from the left, down from the top, and the subject's size"


class Place(NamedTuple):
    """A subject's centre, in shares of the width and the height from the top left, and its longer
    side as a share of the picture's shorter one."""

    x: float
    y: float
    size: float
    prompt: str = ""
    """What is drawn there, if not the picture's own content."""

    def __str__(self) -> str:
        return ",".join([*map(repr, self[:3]), *filter(None, [self.prompt])])


Places = str | Sequence[float | str] | Sequence[str | Sequence[float | str]]


def read_places(given: Places | None) -> list[Place]:
    """One place or a list, each as three numbers and perhaps a prompt, or as `X,Y,SIZE,PROMPT`."""
    return list(map(_read, one_or_several(given, "places")))


def _read(given: Any) -> Place:
    try:
        if isinstance(parts := given, str):
            text = given.strip()
            parts = _SEPARATOR.split(text[1:-1].strip() if text[:1] in "([" else text, 3)
        x, y, size, *more = parts
        (prompt,) = (text.strip() for text in more or [""])
        place = Place(float(x), float(y), float(size), prompt)
        if _NUMBERS.fullmatch(prompt):  # as with decimal commas
            raise ValueError
    except TypeError, ValueError, AttributeError:
        raise UsageError(f"The place {given!r} is not X,Y,SIZE. Write it {_EXAMPLE}.") from None
    if not (0 <= place.x <= 1 and 0 <= place.y <= 1 and SMALLEST <= place.size <= 1):
        raise UsageError(
            f"The place {place} is out of range: X and Y go from 0 to 1, and SIZE from {SMALLEST} "
            f"to 1. They are shares of the picture's side, {_EXAMPLE}."
        )
    if place.prompt:
        check_prompt(place.prompt)
    return place
