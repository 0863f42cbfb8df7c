"""Running a model's networks, so that each row's result depends on that row alone.

Kernels round differently for other shapes. So networks always run on a fixed number of rows,
padded if need be, and a prompt shares its batch only with others of its length.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from diptych.data.dataset import Text
from diptych.data.frames import Frame
from diptych.io.image_tensors import to_pixels, to_tensor
from diptych.io.images import PictureLike
from diptych.networks.base import Codes, Networks
from diptych.networks.text import distinct_texts, key_of
from diptych.networks.tokens import Tokenised
from diptych.runtime.devices import true_float32
from diptych.runtime.errors import ModelError
from diptych.runtime.progress import track

_ROWS = 8
_LONG = 48  # tokens. Longer prompts are read singly, as padding their batch would cost too much
STYLE_NOISE, CONTENT_NOISE = range(2)  # separate streams of random numbers


def noise(seeds: Sequence[int], stream: int, size: int) -> Tensor:
    """(N, size) standard normal noise, each row from its own seed, the same on every device."""
    rows = {
        seed: np.random.default_rng([stream, seed]).standard_normal(size, np.float32)
        for seed in set(seeds)
    }
    return torch.from_numpy(np.array([rows[seed] for seed in seeds], np.float32).reshape(-1, size))


class Runner:
    """Calls the networks on batches. It takes checked arguments, and returns results on the CPU."""

    def __init__(self, networks: Networks, frame: Frame) -> None:
        self.networks, self.frame = networks, frame
        self.device = next(networks.parameters()).device

    def tokenise(self, prompts: Sequence[Text]) -> list[Tokenised]:
        """Each prompt as `condition` takes it. One that is repeated is tokenised once."""
        known = {key_of(p): self.networks.text.tokenise(p) for p in distinct_texts(prompts)}
        return [known[key_of(prompt)] for prompt in prompts]

    @torch.no_grad()
    def condition(self, prompts: Sequence[Tokenised]) -> Tensor:
        """The condition of each prompt. One that is repeated is read once."""
        networks, by_length = self.networks, defaultdict(list)
        for prompt in {key_of(prompt.text): prompt for prompt in prompts}.values():
            by_length[len(prompt.ids)].append(prompt)
        batches = [
            (batch, rows)
            for length, group in by_length.items()
            for rows in [1 if length > _LONG else _ROWS]
            for batch in batched(group, rows, strict=False)
        ]
        known: dict[str | bytes, Tensor] = {}
        for batch, rows in track(batches, "Reading prompts"):
            with true_float32(self.device):
                conditions = networks.condition(networks.text.read((batch * rows)[:rows])).cpu()
            known.update(zip((key_of(prompt.text) for prompt in batch), conditions, strict=False))
        return torch.stack([known[key_of(prompt.text)] for prompt in prompts])

    def infer(self, pictures: Sequence[PictureLike]) -> Codes:
        """The codes of `pictures`. A code that the networks lack is (N, 0)."""
        networks = self.networks
        sizes = networks.style_size, networks.content_size * ("content" not in networks.lacks)
        parts = [torch.empty(0, sum(sizes))]
        # Only files are read in parallel: two threads must not load one lazy PIL image.
        files = not any(isinstance(picture, Image.Image) for picture in pictures)
        with ThreadPoolExecutor(torch.get_num_threads() if files else 1) as pool:
            for start in track(range(0, len(pictures), _ROWS), "Encoding"):
                some = pictures[start : start + _ROWS]
                batch = to_tensor(np.stack(list(pool.map(self.frame.read, some))), self.device)
                parts.append(self.run(lambda x: torch.cat(networks.encode(x), 1), batch))
        return Codes(*(part.contiguous() for part in torch.cat(parts).split(sizes, 1)))

    def draw(
        self, styles: Tensor, contents: Tensor, pairs: Sequence[tuple[int, int]]
    ) -> Iterator[Image.Image]:
        """A picture for each pair of a row of `styles` and a row of `contents`."""
        for start in track(range(0, len(pairs), _ROWS), "Drawing"):
            style_rows, content_rows = map(list, zip(*pairs[start : start + _ROWS], strict=True))
            drawn = self.run(self.networks.decode, styles[style_rows], contents[content_rows])
            if drawn.shape[1:] != (self.frame.channels, self.frame.height, self.frame.width):
                size = self.frame.shape.setting
                raise ModelError(f"decode gives {list(drawn.shape)}, but the size is {size}.")
            yield from map(Image.fromarray, to_pixels(drawn))

    @torch.no_grad()
    def run(self, network: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        """Apply `network` to one or more rows."""
        outputs = []
        for chunk in zip(*(rows.split(_ROWS) for rows in inputs), strict=True):
            count = len(chunk[0])
            repeated = torch.arange(_ROWS, device=self.device) % count
            padded = (rows.to(self.device)[repeated] for rows in chunk)
            with true_float32(self.device):
                outputs.append(network(*padded)[:count].cpu())
        return torch.cat(outputs)
