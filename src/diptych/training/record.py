"""The command that a model card gives for making the model again."""

import shlex

from diptych.config import Config
from diptych.networks.text import encoder_name
from diptych.settings import defaults_of, make_config, settings_of
from diptych.training.budget import Budget


def training_command(config: Config, data: str, budget: Budget, source: str | None) -> str:
    """It names the settings that differ from the recipe's own, and no path of this machine."""
    own_encoder = encoder_name(make_config({"recipe": config.recipe}))
    usual = defaults_of(config.recipe) | {"recipe": "fast", "text.encoder": own_encoder}
    words = ["diptych", "train", data, "--out", "RUN", *str(budget).split()]
    words += ["--from", source] if source else []
    for name, value in settings_of(config).items():
        if value != usual[name]:
            words += ["--set", f"{name}={value}"]
    return shlex.join(words)
