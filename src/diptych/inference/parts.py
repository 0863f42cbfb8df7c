"""Where the parts that a prompt names lie in a photo.

The model redraws each subject with one of the prompt's colours changed at a time. What changes in
the drawing is that colour's part, and the photo's own colours then give its outline.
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
from diptych.editing.wishes import Wish

if TYPE_CHECKING:
    from diptych.inference.model import Model

_CONTRASTS = (("purple", "yellow"), ("white", "red"), ("yellow", "black"))
_MOST_SUBJECTS, _MARGIN = 4, 0.12
_LEAST_SHARE, _MOST_SHARE = 0.003, 0.6
_SURE_SHARE, _SPECK = 0.4, 0.2


def find_parts(
    model: Model, photo: Photo, subject: Tensor, wish: Wish
) -> tuple[int, dict[int, Tensor]]:
    """The index of the colour that most of the `subject` takes, and masks for those of the others
    that can be placed."""
    count = len(wish.colours)
    if count == 1 or model.lacks("style") or model.config.encoder == "precomputed":
        return 0, {}
    changes = _changes(model, photo, subject, wish)
    totals = (changes * subject).sum((1, 2))
    main = int(totals.argmax()) if totals.max() > 1.5 * totals[0] else 0
    parts = {}
    inner = blurred((~grown(subject < 0.5, max(min(photo.size) // 100, 1))).float(), 1.0)
    for index in (index for index in range(count) if index != main):
        share = changes[index] / (changes[index] + changes[main] + 0.05)
        score = adapted(photo, resized(share * inner, photo.features.shape[:2]), _SURE_SHARE)
        part = tidied(refined(photo, score, within=inner) * inner, _SPECK)
        if _LEAST_SHARE < part.sum() / subject.sum() < _MOST_SHARE:
            parts[index] = part
    return main, parts


def _changes(model: Model, photo: Photo, subject: Tensor, wish: Wish) -> Tensor:
    """For each colour of the prompt, how far changing it moves each pixel of the view."""
    count = len(wish.colours)
    prompts = [
        wish.reworded([other if index == changed else usual for index in range(count)])
        for usual, other in _CONTRASTS
        for changed in (None, *range(count))
    ]
    contents, changes = model.encode_text(prompts), torch.zeros(count, *photo.size)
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
