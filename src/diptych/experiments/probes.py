"""What can be read from a code, always on pictures that the probe was not fitted to."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.linear_model import RidgeClassifierCV, RidgeCV
from sklearn.model_selection import KFold, cross_val_predict

from diptych.inference.model import Model
from diptych.networks.base import Codes

_PENALTIES = np.logspace(-2, 5, 8)


def explained(truth: np.ndarray, guess: np.ndarray) -> float | None:
    """R² over all numbers of (N, D) codes: 1 is exact, and 0 is no better than the mean.
    None if the truth never varies."""
    variance = truth.var(0).mean()
    return float(1 - np.square(truth - guess).mean() / variance) if variance > 1e-8 else None


def recovery(model: Model, targets: Codes, drawn: Sequence[Image.Image]) -> dict[str, float | None]:
    """How much of each code the encoder finds again in the pictures that were `drawn` from it."""
    found = model.known_codes(drawn)
    return {
        name: explained(code.numpy(), found[name].numpy()) if name in found else None
        for name, code in targets._asdict().items()
    }


def readable_share(code: np.ndarray, target: np.ndarray) -> float | None:
    """R² of the better of a linear and a tree probe that guess `target` from `code`."""
    trees = ExtraTreesRegressor(40, min_samples_leaf=3, max_features="sqrt", random_state=0)
    shares = [explained(target, _guess(r, code, target)) for r in (RidgeCV(_PENALTIES), trees)]
    return None if None in shares else max(0.0, *(share or 0.0 for share in shares))


def readable_accuracy(code: np.ndarray, classes: np.ndarray) -> float:
    """Accuracy of the better of a linear and a tree probe that guess `classes` from `code`."""
    probes = (RidgeClassifierCV(_PENALTIES), ExtraTreesClassifier(60, random_state=0))
    return max(float((_guess(probe, code, classes) == classes).mean()) for probe in probes)


def _guess(probe: BaseEstimator, code: np.ndarray, target: np.ndarray) -> np.ndarray:
    folds = KFold(4, shuffle=True, random_state=0)
    return cross_val_predict(probe, code.astype(np.float64), target, cv=folds)
