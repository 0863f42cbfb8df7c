"""The settings of the paper's recipes: `hdgan`, `paper` and `detached` (`docs/paper.md`)."""

from dataclasses import dataclass, field, replace
from typing import Literal

from diptych.config import Config, NetworkConfig, Section, TextConfig, TrainConfig, within
from diptych.config.settings import settings_of
from diptych.runtime.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class SentenceConfig(TextConfig):
    layers: int = within(6, 1, 6)
    """These recipes take one embedding of the whole sentence, which needs all of MiniLM."""


@dataclass(frozen=True, kw_only=True)
class PaperNetworkConfig(NetworkConfig):
    width: int = within(512, 16, 1024)
    content_size: int = within(128, 2, 1024)
    style_size: int = within(100, 1, 1024)

    content: Literal["gaussian", "bernoulli"] = "gaussian"
    """The distribution of c and ĉ."""


@dataclass(frozen=True, kw_only=True)
class HdganNetworkConfig(PaperNetworkConfig):
    z: Literal["sampled", "fixed", "removed"] = "sampled"
    """The probe of whether z is used: one stored z throughout, or a generator that takes none."""


@dataclass(frozen=True, kw_only=True)
class HdganLossConfig(Section):
    kl: float = within(4.0, 0.0)
    """λ, the weight on the content's KL term."""


@dataclass(frozen=True, kw_only=True)
class PaperLossConfig(HdganLossConfig):
    dual: float = within(1.0, 0.0)
    cycle: float = within(1.0, 0.0)
    cycle_form: Literal["adversarial", "l1", "l2"] = "adversarial"

    form: Literal["log", "squares"] = "log"
    """Of the dual and the adversarial cycle terms."""

    critic_norm: Literal["spectral", "batch"] = "spectral"
    """In the joint and the cycle discriminators."""


@dataclass(frozen=True, kw_only=True)
class PaperTrainConfig(TrainConfig):
    batch: int = within(16, 2, 4096)
    averaging: float = within(0.0, 0.0, 1.0)

    rate: float = within(2e-4, 0.0)
    """Adam's learning rate at the start, for every network."""

    halving_epochs: float = within(100.0, 1e-3)
    """Epochs from one halving of the rate to the next."""

    crop: Literal["auto", "random", "centre"] = "auto"
    """Where pictures are cropped. `auto` is at random, except on COCO."""


@dataclass(frozen=True, kw_only=True)
class FamilyConfig(Config):
    """What the three recipes have in common."""

    default_encoder = "char-cnn-rnn"
    default_budget = ("epochs", 600)

    text: SentenceConfig = field(default_factory=SentenceConfig)
    networks: PaperNetworkConfig = field(default_factory=PaperNetworkConfig)
    train: PaperTrainConfig = field(default_factory=PaperTrainConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(data=replace(self.data, species="no"))  # the paper has the captions alone

    @property
    def crop(self) -> Literal["auto", "random", "centre"]:
        return self.train.crop


@dataclass(frozen=True, kw_only=True)
class HdganConfig(FamilyConfig):
    networks: HdganNetworkConfig = field(default_factory=HdganNetworkConfig)
    loss: HdganLossConfig = field(default_factory=HdganLossConfig)


@dataclass(frozen=True, kw_only=True)
class PaperConfig(FamilyConfig):
    loss: PaperLossConfig = field(default_factory=PaperLossConfig)


@dataclass(frozen=True, kw_only=True)
class DetachedConfig(FamilyConfig):
    builds_on = "hdgan"

    def check_source(self, source: Config) -> None:
        if (z := settings_of(source).get("networks.z", "sampled")) != "sampled":
            raise UsageError(
                f"The baseline has networks.z={z}, so its pictures hold no style to encode. "
                "Give --from one that samples z."
            )
