"""The command that a model card gives for making the model again."""

import re
import shlex

from diptych.config import Config
from diptych.data import Dataset
from diptych.data.opening import BUILT_IN
from diptych.settings import defaults_of, settings_of
from diptych.training.budget import Budget

_LINE_BREAKING = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def training_command(config: Config, data: Dataset, budget: Budget, source: str | None) -> str:
    """It names the settings that differ from the recipe's own, and no path of this machine."""
    usual = defaults_of(config.recipe) | {"recipe": "fast"}
    usual |= {"text.encoder": "minilm"} if config.own_encoder == "minilm" else {}
    words = ["diptych", "train", _argument(data), "--out", "RUN", *str(budget).split()]
    words += ["--from", source] if source else []
    for name, value in settings_of(config).items():
        if value != usual[name]:
            words += ["--set", f"{name}={value}"]
    return _LINE_BREAKING.sub(_spelled, shlex.join(words))


def _argument(data: Dataset) -> str:
    """DATA, as typed in the folder above the set."""
    path = f"{data.name}/{data.file}" if data.file else data.name
    misread = path.startswith(("-", "~")) or (path in BUILT_IN and path != data.format)
    return f"./{path}" if misread else path


def _spelled(match: re.Match[str]) -> str:
    """Within quotes, a character as the shell's escapes, so that the command stays on one line."""
    return "'$'" + "".join(f"\\x{byte:02x}" for byte in match[0].encode()) + "''"
