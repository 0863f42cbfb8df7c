"""Whether a picture shows what its prompt names: the right class, or the right picture."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from diptych.metrics.features import Features

if TYPE_CHECKING:
    from sklearn.linear_model import LogisticRegression

FOLDS, NEAREST = 5, 10

Labels = Sequence[str | None]


class Kinds:
    """Names the class of a picture, by a logistic regression on real pictures' features."""

    def __init__(self, real: Features, labels: Labels) -> None:
        self._features, self._labels = real.read(), np.array(labels)
        self._head = _regression().fit(self._features, self._labels)

    def hits(self, drawn: Features, wanted: Labels) -> np.ndarray:
        """Whether each picture gets its `wanted` class."""
        named = [self._head.predict(block) for block in drawn.blocks()]
        return np.concatenate(named) == np.array(wanted)

    def real_hits(self) -> np.ndarray:
        """Whether each real picture gets its class from a regression that has not seen it."""
        from sklearn.model_selection import PredefinedSplit, cross_val_predict

        # Each class is dealt out over the folds. StratifiedKFold would warn of every rare one.
        folds = PredefinedSplit(self._labels.argsort(stable=True).argsort() % FOLDS)
        named = cross_val_predict(_regression(), self._features, self._labels, cv=folds)
        return named == self._labels


def _regression() -> LogisticRegression:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(max_iter=1000)


def rows_by_name(names: Iterable[Iterable[str]]) -> dict[str, set[int]]:
    """From the names of each picture to the pictures of each name."""
    rows = defaultdict(set)
    for row, own in enumerate(names):
        for name in own:
            rows[name].add(row)
    return dict(rows)


def recognised(drawn: Features, real: Features, wanted: Sequence[set[int]]) -> np.ndarray:
    """Whether one of each drawing's `wanted` rows of `real` is among the `NEAREST`, by cosine."""
    from sklearn.neighbors import NearestNeighbors

    index = NearestNeighbors(n_neighbors=NEAREST, metric="cosine").fit(real.read())
    nearest = index.kneighbors(drawn.read(), return_distance=False).tolist()
    return np.array([not rows.isdisjoint(near) for rows, near in zip(wanted, nearest, strict=True)])
