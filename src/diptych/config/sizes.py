"""The `size` setting: a side such as 64, a width and a height such as `48x64`, or `AUTO`."""

import re
from typing import NamedTuple

from diptych.config.fields import AUTO
from diptych.runtime.errors import UsageError

STEP, SMALLEST, LARGEST = 8, 16, 256
"""Of the sides that can be asked for. A set's own size may lie between the steps, or below."""

USUAL = 64
SQUARES = (32, 64, 128, 256)
"""The sides for a recipe that draws only squares."""

_SIZE = re.compile(r"[(\[]?(-?\d{1,9})(?:\s*[x×*,]\s*(-?\d{1,9}))?[)\]]?(?: ?px)?")


class Shape(NamedTuple):
    """In pixels."""

    width: int
    height: int

    @property
    def side(self) -> float:
        """That of a square of the same area."""
        return (self.width * self.height) ** 0.5

    @property
    def setting(self) -> int | str:
        return self.width if self.width == self.height else f"{self.width}x{self.height}"

    def nearest_allowed(self) -> Shape:
        """The nearest shape that can be asked for. One that is too large keeps its proportions."""
        scale = min(LARGEST / max(*self, 1), 1)
        return Shape(*(max(int(n * scale / STEP + 0.5) * STEP, SMALLEST) for n in self))


def read_shape(size: object) -> Shape | None:
    """The shape that `size` spells, or None for `AUTO`."""
    text = str(size).strip().lower()
    if text in ("auto", str(AUTO)):
        return None
    if not (match := _SIZE.fullmatch(text)):
        raise UsageError(f"size is '{text}'. Use a side such as 64, or WxH such as 48x64, or auto.")
    return Shape(int(match[1]), int(match[2] or match[1]))


def size_setting(size: object) -> int | str:
    """`size` in the one spelling that configs hold. It may be a set's own."""
    shape = read_shape(size)
    if shape and not STEP <= min(shape) <= max(shape) <= LARGEST:
        allowed_shape(size)
    return shape.setting if shape else AUTO


def allowed_shape(size: object) -> Shape | None:
    """`read_shape`, of a size that a user asks for."""
    shape = Shape(0, 0) if str(size).strip() == "0" else read_shape(size)
    if shape and shape != (nearest := shape.nearest_allowed()):
        raise UsageError(
            f"size is {shape.setting}, but a side must be a multiple of {STEP} from {SMALLEST} to "
            f"{LARGEST}. The nearest that works is {nearest.setting}."
        )
    return shape
