"""Dotted settings, as typed in TOML or after `--set`, and the `Config` they make."""

import dataclasses
import difflib
import math
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from diptych.config import BUDGET_UNITS, CHOSEN_ONCE, RECIPES, SHAPING, Config
from diptych.config.common import AUTO
from diptych.errors import UsageError

Settings = dict[str, Any]
"""Values by dotted name, such as `{"train.batch": 16}`."""


def flatten(nested: Mapping[str, Any], prefix: str = "") -> Settings:
    """Turn nested tables into dotted names, whatever their letter case and word separator."""
    flat: Settings = {}
    for key, value in nested.items():
        name = prefix + "_".join(str(key).lower().replace("-", " ").split())
        found = flatten(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
        if twice := flat.keys() & found.keys():
            raise UsageError(f"The setting {min(twice)} is given twice. Keep one.")
        flat |= found
    return flat


def settings_of(config: Config) -> Settings:
    """Every setting of `config`."""
    return flatten(dataclasses.asdict(config))


def undecided(config: Config) -> set[str]:
    """The settings that `config` leaves to `auto`, for a new run to choose once."""
    return {name for name, value in settings_of(config).items() if CHOSEN_ONCE.get(name) == value}


def read_toml(path: Path) -> Settings:
    """The settings in a TOML file."""
    try:
        return flatten(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        if not (odd := error.doc[error.pos : error.pos + 1]).isascii():
            raise UsageError(
                f"{path}, line {error.lineno}, column {error.colno}, has a "
                f"{unicodedata.name(odd, 'character').lower()} (U+{ord(odd):04X}), which TOML "
                "does not allow there. Type that place again, with plain spaces, quotes and signs."
            ) from None
        raise UsageError(
            f"{path} is not valid TOML: {error}. Write each setting as name = value, "
            "with text in quotes and a point in decimals."
        ) from None


def parse_assignments(assignments: Iterable[str]) -> Settings:
    """The settings in `KEY=VALUE` strings. The last of a name wins."""
    settings: Settings = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"'{assignment}' has no value. Write it as in train.batch=16.")
        settings |= flatten({name: value.strip()})
    return settings


def make_config(settings: Mapping[str, Any]) -> Config:
    """A recipe's default config with `settings` put in, each checked for name, type and range."""
    settings = flatten(settings)
    recipe = recipe_of(settings)
    known = defaults_of(recipe)
    for name in settings:
        if name not in known:
            nearest = _nearest(name, [*BUDGET_UNITS, *known])
            above = ", which in TOML goes above any [table]" * ("." in name and "." not in nearest)
            owners = " and ".join(other for other in RECIPES if name in defaults_of(other))
            if owners:
                raise UsageError(
                    f"There is no setting '{name}' in the {recipe} recipe, only in {owners}. "
                    "Leave it out, or change --recipe."
                )
            raise UsageError(f"There is no setting '{name}'. The nearest is '{nearest}'{above}.")
    return _build(RECIPES[recipe], settings | {"recipe": recipe}, "")


def stored_config(stored: Mapping[str, Any], for_training: bool = True) -> Config:
    """The config in a stored file, with no default standing in for a setting that matters.

    Unless it is `for_training`, a setting that only training uses cannot be at fault.
    """
    settings = flatten(stored)
    needed = {n: v for n, v in settings.items() if for_training or n.startswith(SHAPING)}
    for name in defaults_of(recipe_of(settings)):
        if name not in needed and (for_training or name.startswith(SHAPING)):
            raise UsageError(f"The setting {name} is missing.")
    config = make_config(needed)
    with suppress(UsageError):
        return make_config(settings)
    for name in settings.keys() - needed.keys():
        with suppress(UsageError):
            config = make_config(settings_of(config) | {name: settings[name]})
    return config


def recipe_of(settings: Settings) -> str:
    """The recipe that `settings` ask for."""
    return _choose("recipe", settings.get("recipe", "fast"), RECIPES)


def defaults_of(recipe: str) -> Settings:
    """Every setting of a recipe, with its default."""
    return settings_of(RECIPES[recipe](recipe=recipe))


def _nearest(name: str, known: Sequence[str]) -> str:
    """The likest name, going by the whole or by the last part, which may be in a wrong table."""
    rate = "rate" if "train.rate" in known else "generator_rate"
    name = re.sub(r"\b(lr|learning_rate)$", rate, name[:200])

    def likeness(other: str) -> float:
        pairs = ((name, other), (name.rpartition(".")[2], other.rpartition(".")[2]))
        return max(difflib.SequenceMatcher(None, *pair).ratio() for pair in pairs)

    return max(known, key=likeness)


def _build(section: type, settings: Settings, prefix: str) -> Any:
    values = {}
    kinds = get_type_hints(section)
    for field in dataclasses.fields(section):
        name, kind = prefix + field.name, kinds[field.name]
        if dataclasses.is_dataclass(kind) and isinstance(kind, type):
            values[field.name] = _build(kind, settings, f"{name}.")
        elif name in settings:
            values[field.name] = _convert(name, settings[name], kind, field.metadata)
    return section(**values)


def _convert(name: str, value: Any, kind: Any, rules: Mapping[str, Any]) -> Any:
    """Values are read from their text, so that TOML and `--set` cannot disagree."""
    text = str(value).strip()
    if get_origin(kind) is Literal:
        return _choose(name, text, get_args(kind))
    if "range" not in rules:
        return text
    if rules.get("auto") and text.lower() in ("auto", str(AUTO)):
        return AUTO
    least, most = rules["range"]
    try:
        number = kind(text)
        if least <= number <= most and abs(number) != math.inf:
            return number
    except ValueError:
        pass
    wanted = "a whole number" if kind is int else "a number"
    span = f"of {least} or more" if most == math.inf else f"from {least} to {most}"
    raise UsageError(f"{name} is '{text}'. Use {wanted} {span}{', or auto' * ('auto' in rules)}.")


def _choose(name: str, value: Any, choices: Iterable[Any]) -> Any:
    """The choice that `value` spells, whatever its letter case and word separator."""
    text, spelled = str(value).strip(), {str(choice): choice for choice in choices}
    if (key := text.lower().replace("_", "-")) not in spelled:
        raise UsageError(f"{name} is '{text}'. Use one of: {', '.join(spelled)}.")
    return spelled[key]
