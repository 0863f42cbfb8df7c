"""A run's curve as inline SVG, under the menu that picks it. All text is escaped here."""

import math
from collections.abc import Sequence
from html import escape

from diptych.training.run.status import Curve

_LEFT, _RIGHT, _TOP, _BOTTOM = 72, 410, 10, 190


def plot(curves: dict[str, Curve], name: str) -> str:
    """The curve of that `name`, and a menu of them all."""
    if name not in curves:
        return ""
    unit, points = curves[name].unit.replace("_", " "), curves[name].points
    points = [point for point in points if math.isfinite(point[1])]
    options = "".join(f'<option value="{escape(n)}">{escape(n)}</option>' for n in curves)
    return (
        f'<div class="curve"><select aria-label="Curve" data-shown="{escape(name)}">{options}'
        f'</select><svg viewBox="0 0 420 230" role="img" aria-label="{escape(name)} by {unit}">'
        f'{_line(points) if points else ""}<text x="{(_LEFT + _RIGHT) // 2}" y="224" '
        f'text-anchor="middle">{unit}</text></svg></div>'
    )


def _line(points: Sequence[tuple[int, float]]) -> str:
    """The points joined, with a dot on the last, and the range of each axis."""
    steps, values = zip(*points, strict=True)
    xs, ys = _spread(steps, _LEFT, _RIGHT), _spread(values, _BOTTOM, _TOP)
    levels = {min(values), (min(values) + max(values)) / 2, max(values)}
    parts = [
        f'<path d="M{_LEFT} {y}H{_RIGHT}"/>'
        f'<text x="{_LEFT - 8}" y="{y + 4}" text-anchor="end">{level:.3g}</text>'
        for level, y in zip(sorted(levels), _spread(sorted(levels), _BOTTOM, _TOP), strict=True)
    ]
    ends = {0: "start", -1: "end"} if len(points) > 1 else {0: "middle"}
    parts += [
        f'<text class="step" x="{xs[k]}" y="208" text-anchor="{anchor}">{steps[k]:,}</text>'
        for k, anchor in ends.items()
    ]
    line = " ".join(f"{x},{y}" for x, y in zip(xs, ys, strict=True))
    return f'{"".join(parts)}<polyline points="{line}"/><circle cx="{xs[-1]}" cy="{ys[-1]}" r="4"/>'


def _spread(numbers: Sequence[float], start: int, end: int) -> list[float]:
    """Where each number lies on an axis that spans them. Equal ones lie at its middle."""
    low, span = min(numbers), max(numbers) - min(numbers)
    return [round(start + (end - start) * ((n - low) / span if span else 0.5), 1) for n in numbers]
