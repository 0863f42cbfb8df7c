import numpy as np
import pytest
from PIL import Image

import diptych


@pytest.fixture(scope="session")
def default_model():
    return diptych.load(device="cpu")


@pytest.fixture(scope="session")
def two_flowers(default_model):
    """A photo with a large yellow flower on the left and a smaller one on the right."""
    (drawn,) = default_model.generate("a yellow flower with a brown centre", n=1, seed=2)
    (flower,) = default_model.cutout(drawn.resize((192, 192), Image.Resampling.BICUBIC))
    leaves = np.random.default_rng(0).normal((40, 85, 35), 14, (30, 48, 3)).clip(0, 255)
    photo = Image.fromarray(leaves.astype(np.uint8)).resize((384, 240), Image.Resampling.BICUBIC)
    truth = Image.new("L", photo.size)
    for subject, corner in ((flower, (10, 24)), (flower.resize((140, 140)), (232, 50))):
        photo.paste(subject, corner, subject)
        truth.paste(255, corner, subject)
    return photo, np.array(truth) > 127
