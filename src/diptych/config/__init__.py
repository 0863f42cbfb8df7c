"""Every setting of a run, with its default. `settings.py` fills these from TOML and `--set`."""

from diptych.config.common import AUTO, Config, TextConfig
from diptych.config.fast import FastConfig
from diptych.config.paper import DetachedConfig, HdganConfig, PaperConfig

__all__ = [
    "BUDGET_UNITS",
    "CHOSEN_ONCE",
    "FREE_ON_RESUME",
    "RECIPES",
    "SHAPING",
    "Config",
    "TextConfig",
]

RECIPES: dict[str, type[Config]] = {
    kind.recipe: kind for kind in (FastConfig, PaperConfig, HdganConfig, DetachedConfig)
}
"""Each recipe has settings and defaults of its own."""

BUDGET_UNITS = ("minutes", "steps", "epochs")
"""Names that may stand among a run's settings, but give its budget."""

CHOSEN_ONCE = {"text.encoder": "auto", "networks.width": AUTO, "train.batch": AUTO}
"""Given these values, a new run chooses the setting for itself, and keeps it on resuming."""

SHAPING = ("recipe", "size", "text.encoder", "text.layers", "networks.")
"""The settings that a model's weights and pictures depend on begin with one of these. Only
training uses the others."""

FREE_ON_RESUME = frozenset({"train.precision", "train.checkpoint_seconds"})
"""Settings that suit a machine, not a run, and so may change between a stop and a resume."""
