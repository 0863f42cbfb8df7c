"""What a model knows of where its subjects are, learned from pictures that have no masks.

The colours of one picture give a poor mask. But a line through DINOv2's features that fits many
poor masks keeps only what they agree on. Its own refined masks then teach it again.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from diptych.data import Prepared
from diptych.data.captions.colours import likely_subject
from diptych.data.loading.decoding import decode_all
from diptych.data.splits import shuffled
from diptych.editing.maps import resized
from diptych.editing.masks import (
    adapted,
    along,
    despeckled,
    fit_line,
    refined,
    tidied,
    to_the_edges,
)
from diptych.editing.outlining import snapped
from diptych.editing.photo import Photo
from diptych.io.tensor_files import read_tensors, write_tensors
from diptych.networks.dino import PATCH, WIDTH
from diptych.runtime.errors import DataError, ModelError
from diptych.runtime.progress import track

PICTURES, SIDE, PATCHES = 48, 96, 170
"""Of the pictures that it learns from."""

_ROUNDS, _RIDGE = 3, 0.1
_LEAST_AREA = 0.002
_FAMILIAR = 0.36


@dataclass(frozen=True)
class Finder:
    line: Tensor
    """Scores a patch's features: 1 for the subject, and 0 for the ground."""

    subjects: Tensor
    """The mean features of the subjects that it learned from, as unit rows."""

    @classmethod
    def learn(
        cls, pictures: Iterable[Image.Image], device: torch.device, patches: int = PATCHES
    ) -> Finder:
        photos = [Photo(picture, device, SIDE, patches) for picture in pictures]
        shown = track(photos, "Learning where subjects are")
        features = torch.cat([photo.features.flatten(0, 1) for photo in shown])

        def fitted(masks: Iterable[Tensor]) -> Tensor:
            small = (resized(m, p.grid) for m, p in zip(masks, photos, strict=True))
            return fit_line(features, torch.cat([mask.flatten() for mask in small]), _RIDGE)

        masks = [torch.from_numpy(likely_subject(photo.view)) for photo in photos]
        for _ in range(_ROUNDS):
            line = fitted(masks)
            masks = [refined(photo, along(line, photo.features).clamp(0, 1)) for photo in photos]
        gists = torch.stack(list(map(_gist, photos, masks, strict=True)))
        return cls(fitted(masks), gists[:PICTURES].half().float())  # as a file holds them

    @classmethod
    def of_data(cls, data: Prepared, device: torch.device, count: int = PICTURES) -> Finder:
        """From some training pictures, which are decoded anew at a larger size."""
        rows = shuffled(data.rows("train"))[:count]
        frame = replace(data.frame, crop=False).scaled(round(PATCH * PATCHES**0.5))
        decoded = decode_all((data.examples[row].source for row in sorted(rows)), frame)
        by_row = dict(zip(sorted(rows), decoded, strict=True))
        if not (found := [by_row[row] for row in rows if not isinstance(by_row[row], str)]):
            raise DataError(f"The pictures of {data.dataset.name} can no longer be read.")
        return cls.learn(map(Image.fromarray, found), device)

    def find(self, photo: Photo) -> tuple[Tensor, Tensor]:
        """Each patch's score and the view's mask, both from 0 to 1."""
        score = to_the_edges(adapted(photo, despeckled(along(self.line, photo.features))))
        return score, tidied(snapped(photo, score, refined(photo, score)), score)

    def knows(self, photo: Photo, mask: Tensor) -> bool:
        """Whether `mask` holds something like the subjects that it learned from."""
        if (mask > 0.5).float().mean() < _LEAST_AREA:
            return False
        # Its cosine with the likest of them, beside that of one of them with the likest other.
        among = (self.subjects @ self.subjects.T).fill_diagonal_(0).amax(1).median()
        return bool((self.subjects @ _gist(photo, mask)).max() >= _FAMILIAR * among.clamp(min=0.1))

    def write(self, path: Path) -> None:
        write_tensors(path, {"line": self.line, "subjects": self.subjects.half()})

    @classmethod
    def read(cls, path: Path) -> Finder:
        found = read_tensors(path)[0]
        widths = {name: tensor.shape[-1:] for name, tensor in found.items()}
        if widths != {"line": (WIDTH + 1,), "subjects": (WIDTH,)}:
            raise ModelError(f"{path} is not a subject finder. Restore it from a copy.")
        return cls(found["line"], found["subjects"].float())


def _gist(photo: Photo, mask: Tensor) -> Tensor:
    weights = resized(mask, photo.grid).square()
    return F.normalize((photo.features * weights[..., None]).sum((0, 1)), dim=0)
