"""The settings that every recipe has."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from diptych.data.options import DataOptions

EncoderName = Literal["auto", "minilm", "multilingual", "char-cnn-rnn", "precomputed"]

AUTO = 0
"""In place of a count: let the run choose. It may be spelled `auto`."""


def within(default: Any, least: float, most: float = float("inf")) -> Any:
    """A numeric setting with the range that it must lie in."""
    return field(default=default, metadata={"range": (least, most)})


def chosen_within(least: int, most: int) -> Any:
    """A count that is `AUTO` unless it is given."""
    return field(default=AUTO, metadata={"range": (least, most), "auto": True})


@dataclass(frozen=True, kw_only=True)
class TextConfig:
    """The network that reads captions and prompts. It is frozen while the generator learns."""

    encoder: EncoderName = "auto"
    """English or multilingual MiniLM, Reed et al.'s encoder trained on the captions, or the
    embeddings that come with the data. `auto` goes by recipe and data; a run stores its choice."""

    layers: int = within(0, 0, 6)
    """How many of MiniLM's layers are run. With none, each token has its embedding alone."""

    steps: int = within(0, 0)
    """Steps that train the char-CNN-RNN. With 0, Reed's 200 epochs, as far as the budget allows."""


@dataclass(frozen=True, kw_only=True)
class NetworkConfig:
    """The sizes of the trained networks and of their codes."""

    width: int = chosen_within(16, 1024)
    """Channels of the generator at 8 px. Every other width follows from it."""

    content_size: int = within(32, 2, 1024)
    """Numbers in the content code."""


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """The optimisation."""

    batch: int = chosen_within(2, 4096)
    """Real pictures in a step, over all ranks."""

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

    own_encoder: ClassVar[EncoderName]
    """What `text.encoder=auto` stands for, given captions that it can read."""

    own_budget: ClassVar[tuple[Literal["minutes", "epochs"], float]]
    needs_backbone: ClassVar[bool] = False

    builds_on: ClassVar[str | None] = None
    """The recipe of the model that a run must start from, if it must."""

    recipe: str
    size: Literal[32, 64, 128, 256] = 64
    """The side of the pictures, in pixels."""

    seed: int = within(0, 0, 2**63 - 1)
    data: DataOptions = field(default_factory=DataOptions)
    text: TextConfig = field(default_factory=TextConfig)
    networks: NetworkConfig = field(default_factory=NetworkConfig)
    train: TrainConfig = field(default_factory=TrainConfig)
