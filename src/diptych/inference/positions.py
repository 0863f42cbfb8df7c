"""Where subjects should be, as typed or as given to `generate`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from diptych.editing.points import one_or_several
from diptych.runtime.errors import UsageError

SMALLEST = 0.1
_EXAMPLE = "as in 0.3,0.6,0.4: across from the left, down from the top, and the subject's size"


class Place(NamedTuple):
    """A subject's centre, in shares of the width and the height from the top left, and its longer
    side as a share of the picture's shorter one."""

    x: float
    y: float
    size: float

    def __str__(self) -> str:
        return ",".join(map(repr, self))


Places = str | Sequence[float] | Sequence[str | Sequence[float]]


def read_places(given: Places | None) -> list[Place]:
    """One place or a list, each as three numbers or as `X,Y,SIZE`."""
    return list(map(_read, one_or_several(given, "places")))


def _read(given: Any) -> Place:
    try:
        parts = given.strip("()[] ").replace(",", " ").split() if isinstance(given, str) else given
        place = Place(*map(float, parts))
    except TypeError, ValueError:
        raise UsageError(f"The place {given!r} is not X,Y,SIZE. Write it {_EXAMPLE}.") from None
    if not (0 <= place.x <= 1 and 0 <= place.y <= 1 and SMALLEST <= place.size <= 1):
        raise UsageError(
            f"The place {place} is out of range: X and Y go from 0 to 1, and SIZE from {SMALLEST} "
            f"to 1. They are shares of the picture's side, {_EXAMPLE}."
        )
    return place
