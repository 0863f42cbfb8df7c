"""Every setting of a run, with its default. `settings.py` fills these from TOML and `--set`."""

from dataclasses import dataclass, field
from typing import Any, Literal

from diptych.data.options import DataOptions


def within(default: Any, least: float, most: float = float("inf")) -> Any:
    """A numeric setting with the range that it must lie in."""
    return field(default=default, metadata={"range": (least, most)})


@dataclass(frozen=True, kw_only=True)
class TextConfig:
    """The frozen network that reads captions and prompts."""

    encoder: Literal["auto", "minilm", "multilingual", "precomputed"] = "auto"
    """English MiniLM, multilingual MiniLM, or the embeddings that come with the data. `auto`
    takes the first of these that can read the data, and a run stores its choice."""

    layers: int = within(2, 1, 6)
    """How many of MiniLM's layers are run. The first two already know colours and shapes."""


@dataclass(frozen=True, kw_only=True)
class NetworkConfig:
    """The sizes of the trained networks and of their codes."""

    width: int = within(128, 16, 1024)
    """Channels of the generator at 8 px. Every other width follows from it."""

    content_size: int = within(32, 2, 1024)
    """Numbers in the content code."""

    style_channels: int = within(3, 1, 16)
    """Channels of the style's 8×8 map."""

    style_globals: int = within(16, 1, 256)
    """Numbers in the style that belong to no place."""

    content_noise: float = within(0.2, 0.0)
    """Noise on the content in training, and the variety of content for one prompt."""

    style_noise: float = within(0.3, 0.0)
    """Noise on the style in training. It limits how much the style can carry."""


@dataclass(frozen=True, kw_only=True)
class LossConfig:
    """Weights of the losses on the generator and the encoders (`docs/method.md`)."""

    adversarial: float = within(1.0, 0.0)
    dual: float = within(0.1, 0.0)
    cycle_features: float = within(3.0, 0.0)
    cycle_pixels: float = within(3.0, 0.0)
    recovery: float = within(1.0, 0.0)
    alignment: float = within(1.0, 0.0)
    text_match: float = within(0.4, 0.0)
    leak: float = within(6.0, 0.0)
    variety: float = within(2.0, 0.0)


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """The optimisation."""

    batch: int = within(32, 2, 4096)
    """Real pictures in a step."""

    generator_rate: float = within(1.5e-3, 0.0)
    encoder_rate: float = within(4.5e-4, 0.0)
    discriminator_rate: float = within(2e-3, 0.0)

    align_steps: int = within(150, 0)
    """Quick steps before the first full one, which only match captions with pictures."""

    averaging: float = within(0.995, 0.0, 1.0)
    """The share of the averaged weights that a step keeps."""

    mirror: Literal["auto", "always", "never"] = "auto"
    """Whether half the pictures are mirrored. `auto` does it for sets known to be symmetric."""

    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """`auto` takes bfloat16 only where the hardware has it."""

    checkpoint_seconds: float = within(60.0, 0.0)
    """Time between checkpoints."""


@dataclass(frozen=True, kw_only=True)
class Config:
    """All that decides a run's result, apart from its data and its budget."""

    recipe: Literal["fast"] = "fast"
    size: Literal[32, 64, 128, 256] = 64
    """The side of the pictures, in pixels."""

    seed: int = within(0, 0, 2**63 - 1)
    data: DataOptions = field(default_factory=DataOptions)
    text: TextConfig = field(default_factory=TextConfig)
    networks: NetworkConfig = field(default_factory=NetworkConfig)
    loss: LossConfig = field(default_factory=LossConfig)
    train: TrainConfig = field(default_factory=TrainConfig)


BUDGET_UNITS = ("minutes", "steps", "epochs")
"""Names that may stand among a run's settings, but give its budget."""

FREE_ON_RESUME = frozenset({"train.precision", "train.checkpoint_seconds"})
"""Settings that suit a machine, not a run, and so may change between a stop and a resume."""
