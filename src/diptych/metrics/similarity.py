"""Visual-semantic similarity: how well pictures fit their captions, by HDGAN's distance model.

Two linear maps take frozen picture and caption features to one space, where a cosine is the score.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from diptych.data import Prepared
from diptych.data.splits import shuffled
from diptych.io.files import cache_folder, cache_key
from diptych.io.tensor_files import read_tensors, write_tensors
from diptych.metrics.estimate import Estimate, mean_of
from diptych.metrics.extractors import CaptionReader, Extractor
from diptych.metrics.features import Features
from diptych.metrics.picture_sets import PictureSet, StoredPictures
from diptych.runtime.devices import skip_graph_check
from diptych.runtime.errors import ModelError
from diptych.runtime.progress import track

CANDIDATES = 100
_MOST_PICTURES, _CAPTIONS_EACH, _KEPT_BACK = 2_000, 3, 5
_SPACE, _MARGIN, _BATCH, _RATE, _STEPS = 512, 0.2, 32, 2e-4, 3_000


def ranking_loss(scores: Tensor, margin: float = _MARGIN) -> Tensor:
    """Σ over i ≠ j of max(0, m − s_ii + s_ij) + max(0, m − s_jj + s_ij), for (B, B) scores."""
    matched = scores.diagonal()
    both = F.relu(margin - matched[:, None] + scores) + F.relu(margin - matched + scores)
    return both.sum() - both.diagonal().sum()


def fit_distance_model(pictures: Tensor, captions: Tensor, owned: Tensor) -> dict[str, Tensor]:
    """Fit both maps. Row i of the (N, K) `owned` lists the rows of `captions` for picture i."""
    random = torch.Generator().manual_seed(0)
    weights = {}
    for side, features in (("picture", pictures), ("caption", captions)):
        spread = (6 / (features.shape[1] + _SPACE)) ** 0.5
        weights[f"{side}.weight"] = spread * torch.randn(
            _SPACE, features.shape[1], generator=random
        )
        weights[f"{side}.bias"] = torch.zeros(_SPACE)
    adam = torch.optim.Adam(
        [w.requires_grad_() for w in weights.values()], _RATE, betas=(0.5, 0.999), fused=True
    )
    skip_graph_check(adam)
    halving = torch.optim.lr_scheduler.StepLR(adam, _STEPS // 5, 0.5)
    with torch.enable_grad():
        for _ in track(range(_STEPS), "Fitting the distance model"):
            rows = torch.randperm(len(pictures), generator=random)[:_BATCH]
            picks = owned[rows, torch.randint(owned.shape[1], rows.shape, generator=random)]
            images = _project(weights, "picture", pictures[rows])
            ranking_loss(images @ _project(weights, "caption", captions[picks]).T).backward()
            adam.step()
            adam.zero_grad()
            halving.step()
    return {name: weight.detach() for name, weight in weights.items()}


def _project(weights: dict[str, Tensor], side: str, features: Tensor) -> Tensor:
    return F.normalize(F.linear(features, weights[f"{side}.weight"], weights[f"{side}.bias"]))


class TextMatch(NamedTuple):
    similarity: Estimate  # the mean cosine of a picture with its caption
    retrieval: Estimate  # how often that caption ranks first among the candidates
    deviation: float  # the standard deviation of the cosines


class DistanceModel:
    """Fitted once for a data set, on both its splits as in the paper, and cached.

    A fifth of each split is kept back, so that real pictures that it has not seen are judged too.
    """

    def __init__(self, data: Prepared, extractor: Extractor, reader: CaptionReader) -> None:
        self.extractor, self.reader = extractor, reader
        splits = [shuffled(data.rows(split)) for split in ("train", "test")]
        self.kept_back = np.concatenate([rows[::_KEPT_BACK] for rows in splits])
        rows = np.sort(shuffled(np.setdiff1d(data.rows("all"), self.kept_back))[:_MOST_PICTURES])
        self.protocol = {
            "picture_features": extractor.identity["repo"],
            "caption_features": reader.identity["repo"],
            "fitted_on_pictures": len(rows),
            "captions_each": _CAPTIONS_EACH,
            "steps": _STEPS,
        }
        key = cache_key(data.fingerprint, extractor.protocol, reader.identity, self.protocol)
        path = cache_folder() / "distance-models" / f"{key}.safetensors"
        try:
            self.weights = read_tensors(path)[0]
        except ModelError:  # absent or damaged
            pictures = StoredPictures(data, rows, "pictures to fit on").features(extractor)
            # The first caption is left out where there are others: it is the one that is judged.
            lists = (e.captions[1:] or e.captions for e in (data.examples[row] for row in rows))
            texts = [own[k % len(own)] for own in lists for k in range(_CAPTIONS_EACH)]
            captions, places = self._read(texts)
            arrays = (pictures.read(), captions.read(), places.reshape(len(rows), -1))
            self.weights = fit_distance_model(*map(torch.from_numpy, arrays))
            write_tensors(path, self.weights)

    def judge(self, pictures: PictureSet, others: Sequence[str]) -> TextMatch:
        """Match each picture with its own caption, and with different ones from `others`."""
        captions, places = self._read([*pictures.captions, *others])
        texts = torch.cat([self._projected("caption", block) for block in captions.blocks()])
        own, rivals = places[: len(pictures)], np.unique(places[len(pictures) :])
        random, cosines, firsts = np.random.default_rng(0), [], []
        blocks = pictures.features(self.extractor).blocks()
        images = (row for block in blocks for row in self._projected("picture", block))
        for picture, caption in zip(images, own, strict=True):
            drawn = random.permutation(rivals[rivals != caption])[: CANDIDATES - 1]
            scores = texts[[caption, *drawn]] @ picture
            cosines.append(float(scores[0]))
            firsts.append(bool((scores[1:] < scores[0]).all()))
        return TextMatch(mean_of(cosines), mean_of(firsts), float(np.std(cosines)))

    def _projected(self, side: str, block: np.ndarray) -> Tensor:
        return _project(self.weights, side, torch.from_numpy(block).float())

    def _read(self, captions: Sequence[str]) -> tuple[Features, np.ndarray]:
        """The features of the distinct `captions`, and the row that each caption has there."""
        distinct = sorted(set(captions), key=lambda caption: (len(caption), caption))
        path = cache_folder() / "features" / f"{cache_key(self.reader.identity, distinct)}.f32"
        batches = -(-len(distinct) // self.reader.batch)
        rows = track(self.reader(distinct), "Reading captions", batches)
        row_of = {caption: row for row, caption in enumerate(distinct)}
        return Features.cached(path, len(distinct), rows), np.array([row_of[c] for c in captions])
