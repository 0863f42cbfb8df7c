"""The settings of the `fast` recipe."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from diptych.config import Config, NetworkConfig, Section, TrainConfig, within
from diptych.runtime.errors import UsageError

_PHOTOS = {
    "train.colour_dropout": 0.25,
    "loss.enlarged": 0.7,
    "loss.cycle_enlarged": 6,
    "loss.cycle_features": 9,
    "loss.cycle_pixels": 5,
    "loss.leak": 3,
}
"""No style can hold a whole photograph, so it may be pressed to hold more. On flat drawings these
weights would let it take the subject's shape from the text."""

_ICONS = {
    "train.colour_dropout": 0.5,
    "train.align_steps": 400,
    "networks.style_channels": 8,
    "networks.style_noise": 0.15,
    "networks.prior_size": 4096,
    "networks.style_match": 400,
    "loss.adversarial": 0.2,
    "loss.detail": 0.1,
    "loss.cycle_features": 30,
    "loss.cycle_pixels": 10,
    "loss.ground": 0,
    "loss.text_match": 0.1,
    "loss.leak": 0,
}
"""A name that occurs once teaches no shape. So the name finds a style that holds its picture."""

START_SIZES = {"width": 128, "content_size": 64, "style_channels": 3, "style_globals": 16}
"""Of the pretrained start's networks."""


@dataclass(frozen=True, kw_only=True)
class FastNetworkConfig(NetworkConfig):
    content_size: int = within(64, 2, 1024)

    style_channels: int = within(3, 1, 16)
    """Channels of the style's 8×8 map."""

    style_globals: int = within(16, 1, 256)
    """Numbers in the style that belong to no place."""

    content_noise: float = within(0.2, 0.0)
    """Noise on the content in training, and the variety of content for one prompt."""

    style_noise: float = within(0.3, 0.0)
    """Noise on the style in training. It limits how much the style can carry."""

    prior_size: int = within(2048, 64, 16_384)
    """How many styles are kept to sample from."""

    style_match: float = within(20.0, 0.0, 1000.0)
    """How strongly a sampled style is chosen to suit the content. With 0, any will do."""


@dataclass(frozen=True, kw_only=True)
class FastLossConfig(Section):
    """Weights of the losses on the generator and the encoders (`docs/method.md`)."""

    adversarial: float = within(1.0, 0.0)
    detail: float = within(0.5, 0.0)
    enlarged: float = within(0.0, 0.0)
    dual: float = within(0.1, 0.0)
    cycle_features: float = within(3.0, 0.0)
    cycle_enlarged: float = within(0.0, 0.0)
    cycle_pixels: float = within(3.0, 0.0)
    ground: float = within(5.0, 0.0)
    recovery: float = within(1.0, 0.0)
    alignment: float = within(1.0, 0.0)
    text_match: float = within(0.4, 0.0)
    leak: float = within(6.0, 0.0)
    variety: float = within(2.0, 0.0)


@dataclass(frozen=True, kw_only=True)
class FastTrainConfig(TrainConfig):
    generator_rate: float = within(3e-3, 0.0)
    encoder_rate: float = within(1e-3, 0.0)
    discriminator_rate: float = within(2e-3, 0.0)

    enlarged_side: int = within(128, 64, 256)
    """The side at which the discriminator of enlarged pictures sees them."""

    enlarged_every: int = within(4, 1)
    """It sees one in so many of a batch's pictures."""

    start: Literal["auto", "pretrained", "none"] = "auto"
    """The first weights of a run without `--from`. `auto` is `pretrained` wherever that fits."""

    align_steps: int = within(150, 0)
    """Quick steps before the first full one, which only match captions with pictures."""

    augment: Literal["auto", "never"] = "auto"
    """`auto` warps pictures and blurs captions, the more so the fewer there are."""

    colour_dropout: float = within(0.0, 0.0, 1.0)
    """How often a made-up caption comes without its measured colours."""

    preset: Literal["auto", "photos", "icons", "none"] = "auto"
    """Other defaults for the settings that are not given. `auto` goes by the data."""


@dataclass(frozen=True, kw_only=True)
class FastConfig(Config):
    needs_backbone = True
    any_pictures = True
    refitted = frozenset({"networks.prior_size", "networks.style_match"})

    networks: FastNetworkConfig = field(default_factory=FastNetworkConfig)
    loss: FastLossConfig = field(default_factory=FastLossConfig)
    train: FastTrainConfig = field(default_factory=FastTrainConfig)

    @property
    def augments(self) -> bool:
        return self.train.augment == "auto"

    @property
    def colour_dropout(self) -> float:
        return self.train.colour_dropout

    def with_start(self, inherits: bool) -> Self:
        fits = not inherits and START_SIZES.items() <= vars(self.networks).items()
        if self.train.start == "pretrained" and not fits:
            sizes = ", ".join(f"networks.{name}={size}" for name, size in START_SIZES.items())
            raise UsageError(f"The pretrained start needs {sizes}, and no --from. Leave one out.")
        if self.train.start != "auto":
            return self
        return replace(self, train=replace(self.train, start="pretrained" if fits else "none"))

    def preset(self, suited: str = "none") -> dict[str, Any]:
        name = suited if self.train.preset == "auto" else self.train.preset
        values = {"photos": _PHOTOS, "icons": _ICONS}.get(name)
        return {"train.preset": name, **values} if values else {}
