"""Every setting of a run, with its default. `settings.py` fills these from TOML and `--set`."""

from diptych.config.common import Config, TextConfig
from diptych.config.fast import FastConfig
from diptych.config.paper import DetachedConfig, HdganConfig, PaperConfig

__all__ = ["BUDGET_UNITS", "FREE_ON_RESUME", "RECIPES", "Config", "TextConfig"]

RECIPES: dict[str, type[Config]] = {
    kind.recipe: kind for kind in (FastConfig, PaperConfig, HdganConfig, DetachedConfig)
}
"""Each recipe has settings and defaults of its own."""

BUDGET_UNITS = ("minutes", "steps", "epochs")
"""Names that may stand among a run's settings, but give its budget."""

FREE_ON_RESUME = frozenset({"train.precision", "train.checkpoint_seconds"})
"""Settings that suit a machine, not a run, and so may change between a stop and a resume."""
