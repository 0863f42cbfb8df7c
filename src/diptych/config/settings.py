"""Dotted settings, as typed in TOML or after `--set`, and the `Config` they make."""

import dataclasses
import difflib
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from diptych.config.base import BUDGET_UNITS, CHOSEN_ONCE, Config
from diptych.config.fields import field_types
from diptych.runtime.errors import UsageError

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


def setting_names(section: Any) -> tuple[str, ...]:
    """The dotted names of all the settings in a class of config."""
    names: list[str] = []
    for name in (field.name for field in dataclasses.fields(section)):
        nested = dataclasses.is_dataclass(kind := field_types(section)[name])
        names += [f"{name}.{inner}" for inner in setting_names(kind)] if nested else [name]
    return tuple(names)


def build_config[C: Config](kind: type[C], settings: Settings) -> C:
    """The default config of that class, with `settings` put in."""
    known = setting_names(kind)
    for name in settings:
        if name not in known:
            nearest = _nearest(name, [*BUDGET_UNITS, *known])
            above = ", which in TOML goes above any [table]" * ("." in name and "." not in nearest)
            raise UsageError(f"There is no setting '{name}'. The nearest is '{nearest}'{above}.")
    return _with_values(kind(recipe=settings["recipe"]), settings, "")


def _nearest(name: str, known: Sequence[str]) -> str:
    """The likest name, going by the whole or by the last part, which may be in a wrong table."""
    rate = "rate" if "train.rate" in known else "generator_rate"
    name = re.sub(r"\b(lr|learning_rate)$", rate, name[:200])

    def likeness(other: str) -> float:
        pairs = ((name, other), (name.rpartition(".")[2], other.rpartition(".")[2]))
        return max(difflib.SequenceMatcher(None, *pair).ratio() for pair in pairs)

    return max(known, key=likeness)


def _with_values(section: Any, settings: Settings, prefix: str) -> Any:
    values = {}
    for name, default in vars(section).items():
        if dataclasses.is_dataclass(default):
            values[name] = _with_values(default, settings, f"{prefix}{name}.")
        elif prefix + name in settings:
            values[name] = settings[prefix + name]
    try:
        return dataclasses.replace(section, **values)
    except UsageError as error:  # it starts with the field's name
        raise UsageError(f"{prefix}{error}") from None
