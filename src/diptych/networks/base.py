"""What drawing and encoding need of a recipe's networks."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from diptych.config import Config
from diptych.networks.text import load_text_encoder
from diptych.networks.tokens import Tokens


class Codes(NamedTuple):
    """The two codes of B pictures."""

    style: Tensor
    """(B, S): whatever the captions leave unsaid."""

    content: Tensor
    """(B, C): what the captions say."""


class Networks(nn.Module, ABC):
    """Everything in a model folder. Frozen parts are reachable but outside the state dict."""

    style_size: int
    style_noise_size: int

    takes_style = True
    """False for a generator that is built to do without."""

    suits_styles = False
    """Whether `suitable_style` goes by the content."""

    lacks: ClassVar[Mapping[str, str]] = {}
    """The codes that `encode` cannot infer, each with why, and what to do instead."""

    def __init__(self, config: Config, device: torch.device) -> None:
        super().__init__()
        self.text = load_text_encoder(config, device)
        self.content_size = config.networks.content_size

    def frozen_parts(self) -> dict[str, dict[str, str]]:
        """The repo and fingerprint of each pretrained part."""
        return {"text": self.text.identity}

    @abstractmethod
    def condition(self, tokens: Tokens) -> Tensor:
        """What B texts mean, as rows for `sample_content`."""

    @abstractmethod
    def sample_content(self, condition: Tensor, noise: Tensor) -> Tensor:
        """(B, C) contents from (B, C) standard normal noise. Zeros give the typical one."""

    def any_content(self, noise: Tensor) -> Tensor:
        """(B, C) contents that belong to no text, from (B, C) standard normal noise."""
        return noise

    def sample_style(self, noise: Tensor, variety: float = 1.0) -> Tensor:
        """(B, S) styles from (B, `style_noise_size`) standard normal noise. With less `variety`
        they are plainer."""
        return variety * noise

    def suitable_style(self, noise: Tensor, content: Tensor, variety: float = 1.0) -> Tensor:
        """`sample_style`, among the styles that suit each of the (B, C) contents."""
        return self.sample_style(noise, variety)

    @abstractmethod
    def encode(self, pictures: Tensor) -> Codes:
        """The codes of pictures such as `decode` gives. One that it `lacks` is (B, 0)."""

    @abstractmethod
    def decode(self, style: Tensor, content: Tensor) -> Tensor:
        """(B, channels, H, W) pictures in [-1, 1]. A fourth channel is straight alpha."""

    def inherit(self, source: Networks) -> None:
        """Take the weights of `source`."""
        copy_overlap(self, source.state_dict())


@torch.no_grad()
def copy_overlap(module: nn.Module, theirs: Mapping[str, Tensor]) -> None:
    """Give `module` another's weights, as far as both have them. Where its own tensor is larger,
    as with a fourth channel, the rest of it starts at zero."""
    for name, mine in module.state_dict().items():
        if name in theirs:
            shared = tuple(map(slice, map(min, mine.shape, theirs[name].shape, strict=True)))
            mine.zero_()[shared].copy_(theirs[name][shared])
