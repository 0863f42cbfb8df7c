"""Sections of settings, whose fields are checked for type and range when a section is created."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

from diptych.runtime.errors import UsageError

AUTO = 0
"""In place of a count: let the run choose. It may be spelled `auto`."""

field_types: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def within(default: Any, least: float, most: float = math.inf) -> Any:
    """A numeric setting with the range that it must lie in."""
    return dataclasses.field(default=default, metadata={"range": (least, most)})


def auto_within(least: int, most: int) -> Any:
    """A count that is `AUTO` unless it is given."""
    return dataclasses.field(default=AUTO, metadata={"range": (least, most), "auto": True})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Section:
    """A field is a number, a bool, text, a `Literal` or another section. A value may be given as
    text, so that Python, TOML and `--set` cannot disagree."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, kind = getattr(self, field.name), field_types(type(self))[field.name]
            object.__setattr__(self, field.name, _parse(field.name, value, kind, field.metadata))


def choose[T](name: str, value: object, choices: Iterable[T]) -> T:
    """The choice that `value` spells, whatever its letter case and word separator."""
    spelled = {str(choice): choice for choice in choices}
    for spelling, choice in spelled.items():
        if plain_spelling(spelling) == plain_spelling(value):
            return choice
    raise UsageError(f"{name} is '{str(value).strip()}'. Use one of: {', '.join(spelled)}.")


def plain_spelling(value: object) -> str:
    return str(value).strip().lower().replace("_", "-")


def _parse(name: str, value: object, kind: Any, rules: Mapping[str, Any]) -> object:
    if "parse" in rules:
        return rules["parse"](value)
    if kind is bool or get_origin(kind) is Literal:
        return choose(name, value, get_args(kind) or (True, False))
    if kind in (int, float):
        return _number(name, str(value).strip(), kind, rules)
    if kind is str:
        return str(value).strip()
    if not isinstance(value, kind):
        raise UsageError(f"{name} is {value!r}. Use a {kind.__name__}.")
    return value


def _number(name: str, text: str, kind: type[float], rules: Mapping[str, Any]) -> float:
    if rules.get("auto") and text.lower() in ("auto", str(AUTO)):
        return AUTO
    least, most = rules.get("range", (-math.inf, math.inf))
    try:
        if least <= (number := kind(text)) <= most and abs(number) != math.inf:
            return number
    except ValueError:
        pass
    wanted = "a whole number" if kind is int else "a number"
    if rules:
        wanted += f" of {least} or more" if most == math.inf else f" from {least} to {most}"
    raise UsageError(f"{name} is '{text}'. Use {wanted}{', or auto' * ('auto' in rules)}.")
