"""What a run goes on from, its own past or another model, and the settings that come with it."""

from diptych.config import Config
from diptych.config.base import FRAME_SETTINGS, FREE_ON_RESUME, SHAPING
from diptych.config.settings import Settings, setting_names, settings_of, undecided
from diptych.recipes.configs import make_config
from diptych.recipes.registry import DEFAULT_RECIPE, find_recipe
from diptych.runtime.errors import UsageError


def resumed_config(earlier: Config, settings: Settings) -> Config:
    """The config of a run that had `earlier`: it keeps what `settings` leave out, or to `auto`.

    The exceptions suit a machine, and the run may have moved to another.
    """
    before = {n: value for n, value in settings_of(earlier).items() if n not in FREE_ON_RESUME}
    if (recipe := find_recipe(settings.get("recipe", earlier.recipe)).name) != earlier.recipe:
        return make_config({"recipe": recipe})  # which the run will refuse
    return _with_settings(before, settings)


def config_from(source: Config | None, settings: Settings) -> Config:
    """The config of a run with these `settings` that starts from a model's weights, if any."""
    spec = find_recipe(settings.get("recipe", source.recipe if source else DEFAULT_RECIPE))
    recipe, base = spec.name, spec.config.builds_on
    if source is None:
        if base:
            raise UsageError(
                f"The {recipe} recipe adds to a finished model. Train one with --recipe {base}, "
                "then give its run to --from."
            )
        return make_config(settings)
    if source.recipe not in (recipe, base):
        raise UsageError(
            f"The model given to --from is of the {source.recipe} recipe, and a {recipe} run "
            f"cannot start from that. Give a model of the {base or recipe} recipe."
        )
    theirs = settings_of(source) | {"recipe": recipe}
    kept = {name: theirs[name] for name in theirs.keys() & _tied_to_weights(spec.config)}
    config = _with_settings(kept, settings)
    config.check_source(source)
    for name, value in settings_of(config).items():
        if value != kept.get(name, value):
            raise UsageError(
                f"{name} is {value}, but the model given to --from has {kept[name]}, and its "
                f"weights depend on that. Leave {name} out."
            )
    return config


def free_settings(config: Config, settings: Settings, inherits: bool) -> set[str]:
    """The settings of a new run that are neither given nor fixed by inherited weights."""
    names = settings_of(config).keys() - settings.keys()
    return names - _tied_to_weights(type(config)) if inherits else names


def _tied_to_weights(kind: type[Config]) -> set[str]:
    names = {name for name in setting_names(kind) if name.startswith((*SHAPING, "text."))}
    return names - kind.refitted - (FRAME_SETTINGS.keys() if kind.any_pictures else set())


def _with_settings(kept: Settings, settings: Settings) -> Config:
    asked = make_config(kept | settings)
    return make_config(settings_of(asked) | {n: kept[n] for n in undecided(asked) & kept.keys()})
