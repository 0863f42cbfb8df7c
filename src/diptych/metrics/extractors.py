"""The frozen networks that turn pictures and captions into features. All run in float32, so that
a score does not depend on the machine."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from diptych.io.hub import fetch
from diptych.io.image_tensors import to_tensor
from diptych.io.images import on_white
from diptych.networks import dino
from diptych.networks.backbone import Backbone
from diptych.networks.minilm import load_tokenizer
from diptych.networks.pretrained import identity, load_weights
from diptych.runtime.devices import true_float32
from diptych.runtime.errors import ModelError, UsageError


class Extractor(ABC):
    """Features of pictures."""

    batch = 8
    preparation: str
    """What is done to a picture on its way in."""

    identity: dict[str, str]

    def __init__(self, device: torch.device) -> None:
        self.device = device

    @property
    def protocol(self) -> dict[str, str]:
        return self.identity | {"input": self.preparation}

    @torch.no_grad()
    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        """(B, H, W, 3 or 4) uint8 to (B, D) float32. Transparent pictures go on white."""
        with true_float32(self.device):
            return self._features(to_tensor(on_white(pixels), self.device)).cpu().numpy()

    @abstractmethod
    def _features(self, pictures: Tensor) -> Tensor: ...


class Classifier(Extractor):
    """An extractor with an ImageNet head, for the Inception score."""

    head: nn.Linear

    @torch.no_grad()
    def logits(self, features: np.ndarray) -> np.ndarray:
        rows = torch.tensor(features, dtype=torch.float32, device=self.device)
        with true_float32(self.device):
            return self.head(rows).cpu().numpy()


class Inception(Classifier):
    """torchvision's Inception-v3, with its weights from timm's copy on the Hub."""

    repo = "timm/inception_v3.tv_in1k"
    preparation = "[-1, 1], bilinear to 299"

    def __init__(self, device: torch.device) -> None:
        from torchvision.models.inception import BasicConv2d, Inception3

        super().__init__(device)
        weights = load_weights(self.repo, lambda name: not name.startswith("AuxLogits"))
        self.identity = identity(self.repo, weights)
        with torch.device("meta"):
            network = Inception3(aux_logits=False, init_weights=False)
        network.load_state_dict(weights, assign=True)
        self.head, network.fc = network.fc.to(device), nn.Identity()
        for unit in network.eval().modules():
            if isinstance(unit, BasicConv2d):
                unit.conv, unit.bn = nn.utils.fuse_conv_bn_eval(unit.conv, unit.bn), nn.Identity()
        self.network = network.to(device, memory_format=torch.channels_last)

    def _features(self, pictures: Tensor) -> Tensor:
        return self.network(F.interpolate(pictures, size=299, mode="bilinear"))


class Inception2015(Classifier):
    """The 2015 TensorFlow weights behind most published FIDs, through torch-fidelity."""

    preparation = "torch-fidelity's: TensorFlow 1's bilinear to 299, (x − 128) / 128"

    def __init__(self, device: torch.device) -> None:
        from torch_fidelity import feature_extractor_inceptionv3 as source

        super().__init__(device)
        try:
            self.network = source.FeatureExtractorInceptionV3("inception", ["2048"], verbose=True)
        except Exception as error:  # a failed download, or a damaged file in torch's cache
            raise ModelError(
                f"Cannot get the 2015 Inception weights ({error}). Download "
                f"{source.URL_INCEPTION_V3} into {Path(torch.hub.get_dir(), 'checkpoints')}."
            ) from None
        self.identity = identity("pt_inception-2015-12-05", self.network.state_dict())
        self.head = self.network.to(device).fc
        self.head.register_parameter("bias", None)  # as in the original Inception score

    def _features(self, pictures: Tensor) -> Tensor:
        return self.network(((pictures + 1) * 127.5).round().to(torch.uint8))[0]


class Dino(Extractor):
    """DINOv2's class token. It learned without ImageNet's labels, and no recipe trains on it."""

    repo = dino.REPO
    batch, side = 16, 112
    preparation = f"the centre square, bicubic to {side}, ImageNet's mean and deviation"

    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        self.network = dino.DinoV2(device)
        self.identity = self.network.identity

    def _features(self, pictures: Tensor) -> Tensor:
        from torchvision.transforms.functional import center_crop

        shorter = min(pictures.shape[2:])
        square = center_crop(pictures, [shorter])
        sized = F.interpolate(square, self.side, mode="bicubic", antialias=shorter > self.side)
        return self.network(sized.clamp(-1, 1))[0]


class _OnBackbone(Extractor):
    stages = 4

    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        self.backbone = Backbone(device, self.stages)
        self.identity = self.backbone.identity


class Likeness(_OnBackbone):
    """Coarse ResNet-18 maps: cheap enough for a whole training set, and alike for two crops of
    one picture, but not for two pictures of one kind."""

    batch, stages = 64, 3
    preparation = "64 px; third stage, pooled to 2×2, of length 1"

    def _features(self, pictures: Tensor) -> Tensor:
        pictures = F.interpolate(pictures, size=64, mode="bilinear", antialias=True)
        return F.normalize(F.avg_pool2d(self.backbone(pictures)[-1], 2).flatten(1))


class Gist(_OnBackbone):
    """1024 numbers from all of ResNet-18, for a text encoder to learn from. Early stages hold the
    colours that captions mostly speak of."""

    batch = 64
    preparation = "64 px; the mean of each stage, and the maximum of the first"

    def _features(self, pictures: Tensor) -> Tensor:
        maps = self.backbone(F.interpolate(pictures, size=64, mode="bilinear", antialias=True))
        return torch.cat([*(x.mean((2, 3)) for x in maps), maps[0].amax((2, 3))], 1)


class LastMap(_OnBackbone):
    """The mean of ResNet-18's last map: cheap enough to watch a run by."""

    batch = 32
    preparation = "bilinear to 96"

    def _features(self, pictures: Tensor) -> Tensor:
        return self.backbone(F.interpolate(pictures, size=96, mode="bilinear"))[-1].mean((2, 3))


class CaptionReader:
    """Sentence features from a text model that no recipe trains on."""

    repo = "sentence-transformers/all-mpnet-base-v2"
    batch = 32

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.network, self.identity = _load_transformer(self.repo, device)
        self._tokenizer = load_tokenizer(self.repo)
        self._tokenizer.enable_padding(pad_id=self.network.config.pad_token_id)
        self._tokenizer.enable_truncation(self.network.config.max_position_embeddings - 2)

    @torch.no_grad()
    def __call__(self, captions: Sequence[str]) -> Iterator[np.ndarray]:
        """Mean-pooled features, in batches. It is quickest on captions sorted by length."""
        for start in range(0, len(captions), self.batch):
            tokens = self._tokenizer.encode_batch(captions[start : start + self.batch])
            ids = torch.tensor([t.ids for t in tokens], device=self.device)
            mask = torch.tensor([t.attention_mask for t in tokens], device=self.device)
            with true_float32(self.device):
                states = self.network(input_ids=ids, attention_mask=mask).last_hidden_state
            yield F.normalize((states * mask[..., None]).sum(1)).cpu().numpy()


CLASSIFIERS = {"inception": Inception, "inception-2015": Inception2015}


def classifier_named(name: str) -> type[Classifier]:
    if name not in CLASSIFIERS:
        raise UsageError(f"There is no extractor '{name}'. Use one of: {', '.join(CLASSIFIERS)}.")
    return CLASSIFIERS[name]


def _load_transformer(repo: str, device: torch.device) -> tuple[Any, dict[str, str]]:
    from transformers import AutoModel
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    found = identity(repo, load_weights(repo, lambda name: True))
    return AutoModel.from_pretrained(fetch(repo, "config.json").parent).eval().to(device), found
