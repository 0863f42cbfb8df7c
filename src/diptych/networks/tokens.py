"""What goes into a text encoder, and what comes out."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

Text = str | np.ndarray
"""A sentence, or its ready embedding for a model that was trained on those."""


class Tokens(NamedTuple):
    """Texts as the trained networks see them."""

    features: Tensor
    """(B, T, width)."""

    mask: Tensor
    """(B, T), false where a text has ended."""
