"""Precomputed caption embeddings, as StackGAN's and Reed et al.'s files bring them."""

import numpy as np

from diptych.data.formats.reed import WIDTH
from diptych.runtime.errors import DataError


def as_embeddings(value: object, where: str) -> np.ndarray:
    """One picture's embeddings as float32 (captions, 1024). `where` names them in an error."""
    if not (isinstance(value, np.ndarray) and value.dtype.kind == "f"):
        raise DataError(f"{where} is not an array of embeddings. Download the file again.")
    if value.ndim not in (1, 2) or value.shape[-1] != WIDTH or not value.size:
        raise DataError(
            f"{where} has the shape {value.shape}, but embeddings must be (captions, {WIDTH})."
            " Move the file away to train on the captions instead."
        )
    if not np.isfinite(value).all():
        raise DataError(f"{where} holds numbers that are not finite. Download the file again.")
    return np.ascontiguousarray(np.atleast_2d(value), np.float32)
