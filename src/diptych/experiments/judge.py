"""A classifier of known factors that shares nothing with the model: a small network that learns
from the real pictures' pixels and true factors alone."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from diptych.io.image_tensors import to_tensor
from diptych.io.images import on_white
from diptych.runtime.devices import skip_graph_check
from diptych.runtime.progress import track

UNKNOWN = -1
_SIDE, _BATCH, _STEPS, _RATE = 48, 48, 700, 4e-3


class Judge(nn.Module):
    """Classifies each factor of a picture."""

    def __init__(self, classes: list[int]) -> None:
        super().__init__()
        self.classes = classes
        widths = [5, 24, 32, 64, 64, 64]
        self.trunk = nn.Sequential()
        for inputs, outputs, stride in zip(widths, widths[1:], (2, 1, 2, 1, 2), strict=False):
            conv = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
            self.trunk.extend([conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)])
        self.head = nn.Linear(2 * widths[-1], sum(classes))

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        axis = torch.linspace(-1, 1, _SIDE, device=pictures.device)
        places = torch.stack(torch.meshgrid(axis, axis, indexing="ij")).expand(
            len(pictures), -1, -1, -1
        )
        x = self.trunk(
            torch.cat([pictures, places], 1).contiguous(memory_format=torch.channels_last)
        )
        return self.head(torch.cat([x.mean((2, 3)), x.amax((2, 3))], 1)).split(self.classes, 1)

    @torch.no_grad()
    def read(self, pixels: np.ndarray) -> np.ndarray:
        """(N, H, W, 3) uint8 pictures to (N, factors) classes."""
        chunks = (self(part) for part in _shrunk(pixels).split(256))
        return torch.cat([torch.stack([x.argmax(1) for x in c], 1) for c in chunks]).numpy()


def train_judge(pixels: np.ndarray, truth: np.ndarray) -> Judge:
    """Learn (N, factors) classes, some of them `UNKNOWN`. Blur, tint and noise in training keep
    the judge from failing a drawn picture for its finish."""
    pictures, answers = _shrunk(pixels), torch.from_numpy(truth)
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(0)
        judge = Judge((truth.max(0) + 1).tolist())
        adam = torch.optim.AdamW(judge.parameters(), fused=True)
        skip_graph_check(adam)
        schedule = torch.optim.lr_scheduler.OneCycleLR(adam, _RATE, total_steps=_STEPS)
        for _ in track(range(_STEPS), "Training the judge"):
            rows = torch.randint(len(pictures), (_BATCH,))
            x = pictures[rows]
            blurred = F.avg_pool2d(x, 3, 1, 1, count_include_pad=False)
            x = x.lerp(blurred, torch.rand(_BATCH, 1, 1, 1))
            x = x + 0.04 * (torch.randn(_BATCH, 3, 1, 1) + torch.randn(1, *x.shape[1:]))
            losses = [
                F.cross_entropy(logits, wanted, ignore_index=UNKNOWN, reduction="sum")
                for logits, wanted in zip(judge(x), answers[rows].T, strict=True)
            ]
            (torch.stack(losses).sum() / _BATCH).backward()
            adam.step()
            adam.zero_grad()
            schedule.step()
    return judge.eval()


def _shrunk(pixels: np.ndarray) -> Tensor:
    parts = (
        to_tensor(on_white(pixels[at : at + 256]), torch.device("cpu"))
        for at in range(0, len(pixels), 256)
    )
    return torch.cat([F.interpolate(x, _SIDE, mode="bilinear", antialias=True) for x in parts])
