"""What a run goes on from, its own past or another model, and the settings that come with it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from diptych.config import RECIPES, SHAPING, Config
from diptych.errors import UsageError
from diptych.settings import Settings, defaults_of, make_config, recipe_of, settings_of, undecided

if TYPE_CHECKING:
    from diptych.pipeline import Model


@dataclass(frozen=True)
class Start:
    """What a run keeps of the model that it started from."""

    name: str
    fingerprint: str
    credits: list[str]
    """Of all the data behind that model. Their terms pass on to the run's."""

    @classmethod
    def of(cls, model: Model) -> Start:
        credits = [model.record.credit, *model.record.inherited_credits] if model.record else []
        return cls(model.name, model.fingerprint, list(dict.fromkeys(filter(None, credits))))

    def is_model(self, model: Model) -> bool:
        """It may since have been moved, or trained further."""
        return model.name == self.name or model.fingerprint == self.fingerprint


def resumed_config(earlier: Config, settings: Settings) -> Config:
    """The config of a run that had `earlier`: it keeps what `settings` leave out, or to `auto`."""
    before = settings_of(earlier)
    if (recipe := recipe_of({"recipe": earlier.recipe} | settings)) != earlier.recipe:
        return make_config({"recipe": recipe})  # which the run will refuse
    return _with_settings(before, settings)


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
    kept = {n: theirs[n] for n in defaults_of(recipe) if n.startswith((*SHAPING, "text."))}
    kept["recipe"] = recipe
    config = _with_settings(kept, settings)
    for name, value in settings_of(config).items():
        if value != kept.get(name, value):
            raise UsageError(
                f"{name} is {value}, but the model given to --from has {kept[name]}, and its "
                f"weights depend on that. Leave {name} out."
            )
    return config


def _with_settings(kept: Settings, settings: Settings) -> Config:
    asked = make_config(kept | settings)
    return make_config(settings_of(asked) | {n: kept[n] for n in undecided(asked) & kept.keys()})
