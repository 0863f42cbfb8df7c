"""Training, drawing and scoring on a device that is not the CPU. No real GPU has a part in it."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pretend_device
import pretend_work as work
import pytest
from support import NARROW, TINY

FAST = TINY | {"size": 32, "train.align_steps": 1}
PAPER = NARROW | {"recipe": "paper"}


@pytest.fixture(scope="module")
def there(cache):
    """Calls a function in the process that has the device."""
    with ProcessPoolExecutor(1, get_context("spawn"), pretend_device.install) as process:
        yield lambda *call: process.submit(*call).result()


@pytest.mark.parametrize(
    "settings",
    [
        FAST | {"text.layers": 1},
        PAPER,
        NARROW
        | {
            "recipe": "hdgan",
            "text.encoder": "minilm",
            "text.layers": 1,
            "networks.z": "fixed",
            "networks.content": "bernoulli",
        },
        NARROW | {"recipe": "detached"},
    ],
    ids=lambda settings: settings.get("recipe", "fast"),
)
def test_steps_never_wait_for_the_device_and_resume_on_it(there, folder, tmp_path, settings):
    waits, differing = there(work.train, folder, settings, tmp_path)
    assert waits == []
    assert differing == []


def test_ready_embeddings_reach_it_with_no_wait(there):
    assert there(work.read_embeddings) == ({pretend_device.NAME}, [])


def test_batches_are_made_in_a_thread_and_follow_from_the_step_alone(there, folder):
    settings = FAST | {"train.mirror": "always"}
    (ahead, threads), (in_step, cpu_threads) = there(
        work.batches, folder, settings, [0, 1, 2, 9, 1, 1]
    )
    assert ahead == in_step
    assert (threads, cpu_threads) == ({False}, {True})


def test_it_draws_and_encodes_as_the_cpu_does(there, photos):
    (device, drawn), (_, expected) = there(work.draw, photos[0])
    assert device == pretend_device.NAME
    assert np.abs(drawn - expected).max() <= 1


def test_it_places(there, folder):
    assert there(work.place, folder, FAST) == 1


@pytest.mark.parametrize(
    "name", ["Inception", "Dino", "Likeness", "Gist", "LastMap", "CaptionReader"]
)
def test_an_extractor_gives_what_it_does_on_the_cpu(there, name):
    pixels = np.random.default_rng(0).integers(256, size=(1, 32, 32, 3), dtype=np.uint8)
    given = ["red", "a blue flower"] if name == "CaptionReader" else pixels
    np.testing.assert_allclose(*there(work.extract, name, given), atol=1e-3)


@pytest.mark.parametrize("module", ["data.loading.batches", "networks.minilm"])
def test_a_missing_or_a_blocking_upload_is_caught(there, folder, module):
    with pytest.raises(pretend_device.LeftBehindError):
        there(work.step_with, module, "nothing", folder, FAST)
    assert "blocking upload" in there(work.step_with, module, "to", folder, FAST)[0]


@pytest.mark.parametrize(
    "expression",
    [
        "x[0].item()",
        "x.tolist()",
        "x.cpu()",
        "x.nonzero()",
        "x[x > 0]",
        "bool(x.any())",
        "torch.tensor([1.0], device=x.device)",
        "torch.ones(3).to(x.device, non_blocking=True)",
    ],
)
def test_each_kind_of_wait_is_counted(there, expression):
    assert there(work.waits_of, expression) == 1
