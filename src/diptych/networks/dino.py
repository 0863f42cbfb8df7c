"""A frozen DINOv2 (Oquab et al., 2023), the small one. No recipe trains on it.

It runs straight from the published weights, as importing transformers would take longer than
editing a photo does. A test holds this to that library's result.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from diptych.networks.backbone import ImagenetInput
from diptych.networks.pretrained import identity, load_weights

REPO = "facebook/dinov2-small"
PATCH, WIDTH = 14, 384
_LAYERS, _HEADS, _LEARNED_GRID = 12, 6, 37


class DinoV2:
    """It takes pictures in [-1, 1], whose sides are multiples of `PATCH`."""

    def __init__(self, device: torch.device) -> None:
        weights = load_weights(REPO, lambda name: True)
        self.identity = identity(REPO, weights)
        self.weights = {name: weight.to(device) for name, weight in weights.items()}
        self.standardise = ImagenetInput(device)
        # On AMD's processors, oneDNN multiplies twice as fast as MKL, which `F.linear` calls.
        self._onednn = device.type == "cpu" and torch.backends.mkl.is_available()
        self._onednn &= torch.backends.mkldnn.is_available()

    def __call__(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """The (B, WIDTH) class tokens, and the patches' features as (B, rows, columns, WIDTH)."""
        projection = self._pair("embeddings.patch_embeddings.projection")
        patches = F.conv2d(self.standardise(pictures), *projection, stride=PATCH)
        grid, places = patches.shape[2:], self.weights["embeddings.position_embeddings"]
        learned = places[:, 1:].mT.unflatten(2, (_LEARNED_GRID, _LEARNED_GRID))
        patches = patches + F.interpolate(learned, grid, mode="bicubic")
        first = self.weights["embeddings.cls_token"] + places[:, :1]
        x = torch.cat([first.expand(len(patches), -1, -1), patches.flatten(2).mT], 1)
        for layer in range(_LAYERS):
            x = self._block(f"encoder.layer.{layer}", x)
        x = self._norm("layernorm", x)
        return x[:, 0], x[:, 1:].unflatten(1, grid)

    def _block(self, name: str, x: Tensor) -> Tensor:
        y = self._norm(f"{name}.norm1", x)
        query, key, value = (
            self._linear(f"{name}.attention.attention.{part}", y).unflatten(2, (_HEADS, -1))
            for part in ("query", "key", "value")
        )
        y = F.scaled_dot_product_attention(*(t.transpose(1, 2) for t in (query, key, value)))
        y = self._linear(f"{name}.attention.output.dense", y.transpose(1, 2).flatten(2))
        x = x.addcmul(y, self.weights[f"{name}.layer_scale1.lambda1"])
        y = F.gelu(self._linear(f"{name}.mlp.fc1", self._norm(f"{name}.norm2", x)))
        y = self._linear(f"{name}.mlp.fc2", y)
        return x.addcmul(y, self.weights[f"{name}.layer_scale2.lambda1"])

    def _linear(self, name: str, x: Tensor) -> Tensor:
        if self._onednn:
            return F.linear(x.to_mkldnn(), *self._pair(name)).to_dense()
        return F.linear(x, *self._pair(name))

    def _norm(self, name: str, x: Tensor) -> Tensor:
        return F.layer_norm(x, [WIDTH], *self._pair(name), eps=1e-6)

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
