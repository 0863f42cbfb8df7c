"""Training the char-CNN-RNN, before the generator: each caption learns to pick out its picture."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from diptych.data import Prepared
from diptych.data.loading.batches import Batches, rows_by_class
from diptych.metrics.extractors import Gist
from diptych.metrics.picture_sets import StoredPictures
from diptych.metrics.similarity import ranking_loss
from diptych.networks.char_cnn_rnn import CharCnnRnn
from diptych.recipes.base import Update
from diptych.runtime.devices import upload

_BATCH, _RATE, _DECAY, _EPOCHS = 40, 7e-4, 0.98, 200
_FEWEST_CLASSES, _CLASSLESS_EPOCH = 10, 100
_RIDGE, _LENGTH = 3.0, 8.0


def joint_embedding(pictures: Tensor, texts: Tensor) -> Tensor:
    """Reed et al.'s loss on (B, 1024) pairs: the two-way hinge of their dot products, with a
    margin of 1, over B²."""
    return ranking_loss((pictures @ texts.T).float(), margin=1.0) / len(texts) ** 2


class ClassSampler:
    """A batch has one picture each of 40 classes, and an epoch a step for each class.

    In a set with few classes or none, each picture counts as a class, and an epoch is 100 steps.
    """

    def __init__(self, data: Prepared, rows: np.ndarray) -> None:
        classes = rows_by_class(data, rows)
        enough = len(classes) >= _FEWEST_CLASSES
        self._classes = classes if enough else list(rows[:, None])
        self.epoch = len(classes) if enough else _CLASSLESS_EPOCH
        self.steps = _EPOCHS * self.epoch

    def rows(self, random: np.random.Generator) -> np.ndarray:
        """Those of a batch."""
        count = len(self._classes)
        picked = random.choice(count, min(_BATCH, count), replace=False)
        return np.array([random.choice(self._classes[index]) for index in picked])


class TextPretraining:
    """The encoder's objective, optimiser and schedule."""

    def __init__(self, encoder: CharCnnRnn, batches: Batches) -> None:
        self.encoder, self.batches = encoder, batches
        self.sampler = ClassSampler(batches.data, batches.rows)
        self.optimisers = {"text": torch.optim.RMSprop(encoder.parameters(), _RATE)}
        self._features: Tensor | None = None

    def prepare(self) -> Tensor:
        """The training pictures' features. The first call works them out, which takes a while."""
        if self._features is None:
            data, rows, device = self.batches.data, self.batches.rows, self.batches.device
            with torch.autocast(device.type, enabled=False):
                table = StoredPictures(data, rows, "training pictures").features(Gist(device))
                self._features = _whitened(torch.from_numpy(table.read())).to(device)
        return self._features

    def rate(self, step: int) -> float:
        """The factor on the learning rate."""
        return _DECAY ** (step // self.sampler.epoch)

    def updates(self, random: np.random.Generator) -> Iterator[Update]:
        """One step's update."""
        rows = self.sampler.rows(random)
        texts = self.encoder.embed(self.batches.one_text_each(rows, random))
        places = torch.from_numpy(np.searchsorted(self.batches.rows, rows))
        pictures = self.prepare()[upload(places, self.batches.device)]
        loss = joint_embedding(pictures, texts)
        yield Update({"text": loss}, {"joint_embedding": loss})


def _whitened(features: Tensor) -> Tensor:
    """(N, D) features, softly whitened. Otherwise the few directions that vary most, such as the
    background's colour, drown what captions say. Their length sets the scale of φ: about 0.1."""
    deviation, mean = torch.std_mean(features, 0, correction=0)
    features = (features - mean) / (deviation + 0.2 * deviation.mean() + 1e-6)
    variances, axes = torch.linalg.eigh((features.T @ features).double() / len(features))
    gains = (variances + _RIDGE * variances.mean() + 1e-6).rsqrt()
    length = (variances * gains.square()).sum().clamp(min=1e-6).sqrt()
    return features @ ((axes * (gains * _LENGTH / length)) @ axes.T).float()
