"""Points on and off a subject, as typed or as given to `edit`."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from diptych.runtime import limits
from diptych.runtime.errors import UsageError

_EXAMPLE = "as in 0.3,0.6: across from the left, and down from the top"


class Point(NamedTuple):
    """In shares of the upright picture's width and height."""

    x: float
    y: float

    def __str__(self) -> str:
        return f"{self.x!r},{self.y!r}"


Points = str | Sequence[float] | Sequence[str | Sequence[float]]


def one_or_several(given: Any, kind: str) -> Sequence[Any]:
    """Points or places as a list, where each is a text or a sequence of numbers."""
    items = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if given is None or not items:
        return []
    listed = items if isinstance(items[0], Iterable) else [given]
    if len(listed) > limits.PLACES:
        raise UsageError(f"That is {len(listed):,} {kind}, and the limit is {limits.PLACES}.")
    return listed


def read_points(given: Points | None) -> list[Point]:
    """One point or a list, each as two numbers or as `X,Y`."""
    return list(map(_read, one_or_several(given, "points")))


def _read(given: Any) -> Point:
    try:
        parts = given.strip("()[] ").replace(",", " ").split() if isinstance(given, str) else given
        point = Point(*map(float, parts))
    except TypeError, ValueError:
        raise UsageError(f"The point {given!r} is not X,Y. Write it {_EXAMPLE}.") from None
    if not (0 <= point.x <= 1 and 0 <= point.y <= 1):
        raise UsageError(
            f"The point {point} is out of range. X and Y are not pixels, but shares of the width "
            f"and the height from 0 to 1, {_EXAMPLE}."
        )
    return point
