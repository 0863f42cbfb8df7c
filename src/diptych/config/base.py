"""The settings that every recipe has."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

from diptych.config.fields import AUTO, Section, auto_within, within
from diptych.config.sizes import SQUARES, USUAL, Shape, read_shape, size_setting
from diptych.runtime.errors import UsageError

EncoderName = Literal["auto", "minilm", "multilingual", "char-cnn-rnn", "precomputed"]

BUDGET_UNITS = ("minutes", "steps", "epochs")
"""Names that may stand among a run's settings, but give its budget."""

FRAME_SETTINGS = {
    "size": AUTO,
    "pictures.fit": "auto",
    "pictures.alpha": "auto",
    "pictures.pixel_art": "auto",
    "pictures.zoom": AUTO,
}
"""The settings that follow from the data's pictures, each with its value for `auto`."""

CHOSEN_ONCE = {
    "text.encoder": "auto",
    "networks.width": AUTO,
    "train.batch": AUTO,
    "train.preset": "auto",
    "train.start": "auto",
} | FRAME_SETTINGS
"""Given these values, a new run chooses the setting for itself, and keeps it on resuming."""

SHAPING = ("recipe", "size", "pictures.", "text.encoder", "text.layers", "networks.")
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

    captions: Literal["auto", "given"] = "auto"
    """`auto` makes up the captions that are missing. `given` takes at most a class's name."""

    species: Literal["auto", "no"] = "auto"
    """`auto` joins the species' names to Oxford-102's captions, where a list lies in its folder."""


@dataclass(frozen=True, kw_only=True)
class PictureConfig(Section):
    """How pictures are brought to the model's `size`. `auto` goes by the data."""

    fit: Literal["auto", "whole", "exact", "crop"] = "auto"
    """Keep all of each picture, do so and never bend it, or take the paper's random crops."""

    alpha: Literal["auto", "keep", "white"] = "auto"
    """Learn and draw transparency, or put the pictures on white."""

    pixel_art: Literal["auto", "yes", "no"] = "auto"
    """Whether pictures are kept pixel for pixel, and results keep to their palette."""

    zoom: int = auto_within(1, 32)
    """How many times pixel art is enlarged. Above 1, the pictures are taken for pixel art."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.zoom > 1 and (self.pixel_art == "no" or self.fit == "crop"):
            raise UsageError("zoom is only for pixel art, which is never cropped. Leave it out.")
        if self.pixel_art == "yes" and self.fit == "crop":
            raise UsageError("fit is crop, but pixel art is never cropped. Leave one out.")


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

    any_pictures: ClassVar[bool] = False
    """Whether its networks take any `shape`, alpha and pixel art, and not only opaque squares."""

    refitted: ClassVar[frozenset[str]] = frozenset()
    """Settings of parts that a run makes anew, and so does not take over with `--from`."""

    builds_on: ClassVar[str | None] = None
    """The recipe of the model that a run must start from, if it must."""

    recipe: str
    size: int | str = field(default=AUTO, metadata={"parse": size_setting})
    """The side of square pictures in pixels, or for others a text such as `48x64`."""

    seed: int = within(0, 0, 2**63 - 1)
    data: DataOptions = field(default_factory=DataOptions)
    pictures: PictureConfig = field(default_factory=PictureConfig)
    text: TextConfig = field(default_factory=TextConfig)
    networks: NetworkConfig = field(default_factory=NetworkConfig)
    train: TrainConfig = field(default_factory=TrainConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.any_pictures:
            self._settle_on_squares()

    def _settle_on_squares(self) -> None:
        only = f"but the {self.recipe} recipe draws only opaque squares"
        if self.shape.setting not in SQUARES:
            nearest = min(SQUARES, key=lambda side: abs(side - self.shape.side))
            raise UsageError(
                f"size is {self.size}, {only} of 32, 64, 128 or 256 px. The nearest that works is "
                f"{nearest}. The fast recipe takes other sizes."
            )
        for name, value in (("alpha", "keep"), ("pixel_art", "yes")):
            if getattr(self.pictures, name) == value:
                raise UsageError(f"pictures.{name} is {value}, {only}. Use the fast recipe.")
        pictures = replace(self.pictures, alpha="white", pixel_art="no", zoom=1)
        pictures = replace(pictures, fit="crop") if pictures.fit == "auto" else pictures
        vars(self).update(size=self.shape.setting, pictures=pictures)

    @property
    def shape(self) -> Shape:
        """The width and the height of the pictures: 64 each, until `size` is decided."""
        return read_shape(self.size) or Shape(USUAL, USUAL)

    @property
    def channels(self) -> int:
        return 4 if self.pictures.alpha == "keep" else 3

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

    @property
    def colour_dropout(self) -> float:
        """How often a made-up caption comes without its measured colours."""
        return 0.0

    def preset(self, suited: str = "none") -> dict[str, Any]:
        """Other defaults for a new run, whose data is `suited` to `photos`, `icons` or `none`."""
        return {}

    def with_start(self, inherits: bool) -> Self:
        """With its first weights decided, for a new run that `inherits` a model's or does not."""
        return self

    def check_source(self, source: Config) -> None:
        """Raise a `UsageError` if a run cannot start from the weights of a model of `source`."""


def captioned_as(config: Config, options: DataOptions | None) -> DataOptions:
    """`options`, but with no made-up captions or species for a model that learned without them."""
    options = options or DataOptions()
    options = replace(options, species="no") if config.data.species == "no" else options
    return replace(options, captions="given") if config.data.captions == "given" else options
