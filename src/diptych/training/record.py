"""The command that a model card gives for making the model again."""

import shlex

from diptych.config import Config
from diptych.settings import defaults_of, settings_of
from diptych.training.budget import Budget


def training_command(config: Config, data: str, budget: Budget, source: str | None) -> str:
    """It names the settings that differ from the recipe's own, and no path of this machine."""
    usual = defaults_of(config.recipe) | {"recipe": "fast"}
    usual |= {"text.encoder": "minilm"} if config.own_encoder == "minilm" else {}
    words = ["diptych", "train", data, "--out", "RUN", *str(budget).split()]
    words += ["--from", source] if source else []
    for name, value in settings_of(config).items():
        if value != usual[name]:
            words += ["--set", f"{name}={value}"]
    return shlex.join(words)
