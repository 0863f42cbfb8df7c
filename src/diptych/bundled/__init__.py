"""The models that come with Diptych, each in a folder of its name."""

from pathlib import Path

DEFAULT_MODEL = "flowers-2"
BUNDLED = {
    config.parent.name: config.parent
    for config in sorted(Path(__file__).parent.glob("*/config.json"))
}

EXAMPLES = {
    "oxford102": ("a pink flower with a yellow centre", "a yellow flower with thin petals"),
    "clothing": ("a red dress", "blue shorts"),
    "emoji": ("grinning cat", "red apple"),
}
"""Prompts to begin with, by the data that a model learned from."""
