"""The model that a run starts from: which settings come with its weights."""

from diptych.config import RECIPES, Config
from diptych.errors import UsageError
from diptych.settings import Settings, defaults_of, make_config, recipe_of, settings_of, undecided

_SHAPING = ("size", "text.", "networks.")
"""The settings that weights depend on begin with one of these."""


def config_from(source: Config | None, settings: Settings) -> Config:
    """The config of a run with these `settings` that starts from a model's weights, if any."""
    recipe = recipe_of(({"recipe": source.recipe} if source else {}) | settings)
    base = RECIPES[recipe].builds_on
    if source is None:
        if base:
            raise UsageError(
                f"The {recipe} recipe adds to a finished model. Train one with --recipe {base}, "
                "then give its run to --from."
            )
        return make_config(settings)
    theirs = settings_of(source)
    if source.recipe not in (recipe, base):
        raise UsageError(
            f"The model given to --from is of the {source.recipe} recipe, and a {recipe} run "
            f"cannot start from that. Give a model of the {base or recipe} recipe."
        )
    if base and (z := theirs.get("networks.z", "sampled")) != "sampled":
        raise UsageError(
            f"The baseline has networks.z={z}, so its pictures hold no style to encode. "
            "Give --from one that samples z."
        )
    kept = {name: theirs[name] for name in defaults_of(recipe) if name.startswith(_SHAPING)}
    asked = make_config(kept | settings | {"recipe": recipe})
    config = make_config(settings_of(asked) | {n: kept[n] for n in undecided(asked) & kept.keys()})
    for name, value in settings_of(config).items():
        if value != kept.get(name, value):
            raise UsageError(
                f"{name} is {value}, but the model given to --from has {kept[name]}, and its "
                f"weights depend on that. Leave {name} out."
            )
    return config
