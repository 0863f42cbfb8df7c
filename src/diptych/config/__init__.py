"""The settings that all recipes share, how they are typed in, and the versions of stored files."""

from diptych.config.base import (
    Config,
    DataOptions,
    NetworkConfig,
    PictureConfig,
    TextConfig,
    TrainConfig,
)
from diptych.config.fields import Section, within

__all__ = [
    "Config",
    "DataOptions",
    "NetworkConfig",
    "PictureConfig",
    "Section",
    "TextConfig",
    "TrainConfig",
    "within",
]
