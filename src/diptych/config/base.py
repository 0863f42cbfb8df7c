"""The settings that every recipe has."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from diptych.config.fields import AUTO, Section, auto_within, within

EncoderName = Literal["auto", "minilm", "multilingual", "char-cnn-rnn", "precomputed"]

BUDGET_UNITS = ("minutes", "steps", "epochs")
"""Names that may stand among a run's settings, but give its budget."""

CHOSEN_ONCE = {"text.encoder": "auto", "networks.width": AUTO, "train.batch": AUTO}
"""Given these values, a new run chooses the setting for itself, and keeps it on resuming."""

SHAPING = ("recipe", "size", "text.encoder", "text.layers", "networks.")
"""The settings that a model's weights and pictures depend on begin with one of these. Only
training uses the others."""

FREE_ON_RESUME = frozenset({"train.precision", "train.checkpoint_seconds"})
"""Settings that suit a machine, not a run, and so may change between a stop and a resume."""


@dataclass(frozen=True, kw_only=True)
class DataOptions(Section):
    """The `data.*` settings. An empty value means "work it out"."""

    picture_column: str = ""
    """The table column that holds or names the pictures."""

    caption_column: str = ""
    """The table column that holds the captions."""

    links: Literal["inside", "anywhere"] = "inside"
    """Where a symbolic link may lead when a table names a picture through it."""


@dataclass(frozen=True, kw_only=True)
class TextConfig(Section):
    """The network that reads captions and prompts. It is frozen while the generator learns."""

    encoder: EncoderName = "auto"
    """English or multilingual MiniLM, Reed et al.'s encoder trained on the captions, or the
    embeddings that come with the data. `auto` goes by recipe and data; a run stores its choice."""

    layers: int = within(0, 0, 6)
    """How many of MiniLM's layers are run. With none, each token has its embedding alone."""

    steps: int = within(0, 0)
    """Steps that train the char-CNN-RNN. With 0, Reed's 200 epochs, as far as the budget allows."""


@dataclass(frozen=True, kw_only=True)
class NetworkConfig(Section):
    """The sizes of the trained networks and of their codes."""

    width: int = auto_within(16, 1024)
    """Channels of the generator at 8 px. Every other width follows from it."""

    content_size: int = within(32, 2, 1024)
    """Numbers in the content code."""


@dataclass(frozen=True, kw_only=True)
class TrainConfig(Section):
    """The optimisation."""

    batch: int = auto_within(2, 4096)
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
class Config(Section):
    """All that decides a run's result, apart from its data and its budget."""

    default_encoder: ClassVar[EncoderName] = "minilm"
    """What `text.encoder=auto` stands for, given captions that it can read."""

    default_budget: ClassVar[tuple[Literal["minutes", "epochs"], float]] = ("minutes", 10)

    needs_backbone: ClassVar[bool] = False
    """Whether its models use the frozen ResNet-18, which is then fetched with the text encoder."""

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

    @property
    def encoder(self) -> EncoderName:
        """`text.encoder`, with `auto` standing for the recipe's own."""
        return self.default_encoder if self.text.encoder == "auto" else self.text.encoder

    @property
    def crop(self) -> Literal["auto", "random", "centre"]:
        """Where training pictures are cropped. `auto` is at random, except on COCO."""
        return "random"

    @property
    def augments(self) -> bool:
        """Whether small sets are augmented."""
        return False

    def check_source(self, source: Config) -> None:
        """Raise a `UsageError` if a run cannot start from the weights of a model of `source`."""
