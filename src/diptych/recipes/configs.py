"""From settings, typed or stored, to the config of the recipe that they name."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from diptych.config.base import SHAPING, Config
from diptych.config.settings import Settings, build_config, flatten, setting_names, settings_of
from diptych.recipes import registry
from diptych.runtime.errors import ModelError, UsageError


def make_config(settings: Mapping[str, Any]) -> Config:
    """A recipe's default config with `settings` put in, each checked for name, type and range."""
    settings = flatten(settings)
    spec = registry.find_recipe(settings.get("recipe", registry.DEFAULT_RECIPE))
    for name in sorted(settings.keys() - setting_names(spec.config)):
        if owners := [s.name for s in registry.BUILT_IN if name in setting_names(s.config)]:
            raise UsageError(
                f"There is no setting '{name}' in the {spec.name} recipe, only in "
                f"{' and '.join(owners)}. Leave it out, or change --recipe."
            )
    return build_config(spec.config, settings | {"recipe": spec.name})


def defaults_of(recipe: str) -> Settings:
    """Every setting of a recipe, with its default."""
    return settings_of(make_config({"recipe": recipe}))


def stored_config(stored: Mapping[str, Any], for_training: bool = True) -> Config:
    """The config in a stored file, with no default standing in for a setting that matters.

    Unless it is `for_training`, a setting that only training uses cannot be at fault.
    """
    try:
        spec = registry.find_recipe(stored["recipe"])
    except registry.UnknownRecipeError:
        raise ModelError(
            f"This model needs the recipe '{stored['recipe']}', which is not installed. Install "
            "the package that has it, or in Python, give it to diptych.register_recipe first."
        ) from None
    settings = dict(spec.added_settings) | flatten(stored)
    matter = "" if for_training else SHAPING
    for name in setting_names(spec.config):
        if name.startswith(matter) and name not in settings:
            raise UsageError(
                f"The setting {name} is missing. If it is new, list it in the recipe's "
                "added_settings. Otherwise restore the file from a copy."
            )
    with suppress(UsageError):
        return make_config(settings)
    config = make_config({n: value for n, value in settings.items() if n.startswith(matter)})
    for name, value in settings.items():
        with suppress(UsageError):
            config = make_config(settings_of(config) | {name: value})
    return config
