"""Where the parts that a prompt names lie in a photo.

The model redraws each subject with the part in other colours. What changes in the drawing is that
part, and the photo's own colours then give its outline.
"""

from typing import TYPE_CHECKING

import numpy as np
import torch
from PIL import Image
from scipy import ndimage
from torch import Tensor

from diptych.editing.maps import blurred, grown, resized
from diptych.editing.masks import adapted, refined, subjects_in, tidied
from diptych.editing.photo import Photo
from diptych.editing.wishes import PATTERNS

if TYPE_CHECKING:
    from diptych.inference.model import Model

_CONTRASTS = (("purple", "yellow"), ("white", "red"), ("yellow", "black"))
_MOST_SUBJECTS, _MARGIN = 4, 0.12
_LEAST_SHARE, _MOST_SHARE = 0.003, 0.6
_SURE_SHARE, _SPECK = 0.4, 0.2


def find_part(model: Model, photo: Photo, subject: Tensor, name: str) -> Tensor | None:
    """The mask of the part of that name, if the model can tell where it is."""
    if (
        not name
        or name in PATTERNS
        or model.lacks("style")
        or model.config.encoder == "precomputed"
    ):
        return None
    if model.read_words(name).refused:
        return None
    of_part, of_rest = _changes(model, photo, subject, name)
    inner = blurred((~grown(subject < 0.5, max(min(photo.size) // 100, 1))).float(), 1.0)
    share = of_part / (of_part + of_rest + 0.05)
    score = adapted(photo, resized(share * inner, photo.grid), _SURE_SHARE)
    part = tidied(refined(photo, score, within=inner) * inner, score, _SPECK)
    return part if _LEAST_SHARE < part.sum() / subject.sum() < _MOST_SHARE else None


def _changes(model: Model, photo: Photo, subject: Tensor, name: str) -> Tensor:
    """How far each pixel of the view moves with the part's colour, and with that of the rest."""
    whole = model.words.commonest(1)[0] if model.words else ""
    prompts = [
        f"{rest} {whole} with a {part} {name}"
        for usual, other in _CONTRASTS
        for rest, part in ((usual, usual), (usual, other), (other, usual))
    ]
    contents, changes = model.encode_text(prompts), torch.zeros(2, *photo.size)
    numbers, areas = subjects_in(subject)
    boxes = ndimage.find_objects(numbers.numpy())
    for number in (
        areas.argsort(descending=True)[: min(_MOST_SUBJECTS, len(boxes))].flip(0).tolist()
    ):
        box = tuple(map(_widened, boxes[number - 1], photo.size, strict=True))
        close_up = Image.fromarray(photo.pixels[box]).resize(model.frame.shape)
        drawn = torch.from_numpy(np.array(model.decode(model.encode_style(close_up), contents)))
        drawn = drawn.unflatten(0, (len(_CONTRASTS), -1)) / 255
        moved = blurred((drawn[:, 1:] - drawn[:, :1]).norm(dim=4).mean(0), 1.0)
        window = changes[:, *box]
        window.copy_(resized(moved, window.shape[1:]).where(numbers[box] == number, window))
    return changes


def _widened(span: slice, length: int) -> slice:
    margin = round(_MARGIN * (span.stop - span.start))
    return slice(max(span.start - margin, 0), min(span.stop + margin, length))
