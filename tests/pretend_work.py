"""What `test_pretend_device.py` has done in the process that has the pretend device."""

import threading
import time
from unittest.mock import patch

import numpy as np
import torch
from pretend_device import CPU, NAME, waits

from diptych.data import open_dataset, prepare
from diptych.data.loading.batches import Batches
from diptych.inference.model import Model
from diptych.inference.model_folder import read_model
from diptych.inference.model_names import find_model
from diptych.metrics import extractors
from diptych.networks.text import PrecomputedEmbeddings
from diptych.recipes.configs import make_config
from diptych.training.checkpoint import load_checkpoint
from diptych.training.run.folder import RunFolder
from diptych.training.tracker import Tracker
from diptych.training.trainer import Trainer


def _batches(folder, settings, device=NAME):
    config = make_config(settings)
    data = prepare(open_dataset(folder), config.shape.width)
    return Batches(data, data.rows("train"), config, torch.device(device))


def _trainer(folder, settings):
    batches = _batches(folder, settings)
    return Trainer(batches)


def _step(trainer):
    return (trainer.text_step() if trainer.pretraining else {}) | trainer.step(0.5)


def train(folder, settings, out):
    """The waits of two steps, one of them just after resuming, and the names of the tensors that
    then differ from an unbroken run's."""
    unbroken, resumed = _trainer(folder, settings), _trainer(folder, settings)
    run = RunFolder(out)
    run.source = lambda: None
    tracker = Tracker(run, unbroken, None, time.monotonic())
    if unbroken.pretraining:
        unbroken.pretraining.prepare()
        resumed.pretraining.prepare()
    unbroken.start()
    waits.clear()
    tracker.note(_step(unbroken), time.monotonic())
    in_steps = list(waits)
    tracker.checkpoint()
    load_checkpoint(run.checkpoint, resumed)
    waits.clear()
    _step(resumed)
    in_steps += waits
    _step(unbroken)
    mine, theirs = resumed.tensors(), unbroken.tensors()
    differing = [name for name in theirs if not mine[name].cpu().equal(theirs[name].cpu())]
    model = Model(resumed.calibrated_ema(4), resumed.config)
    model.generate("red", style=() if model.lacks("style") else next(folder.glob("*.png")))
    return in_steps, differing


def batches(folder, settings, steps):
    """On the device and then the CPU: the batches, and whether the main thread cropped them."""
    results, crop = [], Batches._crops
    for device in (NAME, CPU):
        source, threads = _batches(folder, settings, device), set()

        def watched(*arguments, threads=threads, **options):
            threads.add(threading.current_thread() is threading.main_thread())
            return crop(*arguments, **options)

        source._crops = watched.__get__(source)
        made = [source[s] for s in steps] + [source.triplets(s, 2) for s in steps]
        made = [([p.cpu().numpy().tobytes() for p in batch[:-1]], batch.texts) for batch in made]
        results.append((made, threads))
    return results


def draw(photo):
    """Pictures of `flowers` from every kind of input, on the device and then the CPU."""
    results = []
    for device in (torch.device(NAME), CPU):
        model = Model(*read_model(find_model("flowers"), device)[:2])
        pictures = model.generate("a red flower", n=2, variety=0.5) + model.reconstruct(photo)
        model.generate(like=photo)
        results.append((model.device.type, np.array(pictures, int)))
    return results


def place(folder, settings):
    trainer = _trainer(folder, settings)
    return len(Model(trainer.ema, trainer.config).generate("red", place=(0.3, 0.3, 0.4)))


def extract(name, given):
    """Its features on the device and then the CPU."""
    results = []
    for device in (torch.device(NAME), CPU):
        extractor = getattr(extractors, name)(device)
        features = np.stack(list(extractor(given)))
        is_classifier = isinstance(extractor, extractors.Classifier)
        results.append(extractor.logits(features) if is_classifier else features)
    return results


def step_with(target, replacement, folder, settings):
    """The waits of a step, with `upload` in the module `target` replaced by one of these."""
    stand_ins = {"nothing": lambda tensor, device: tensor, "to": torch.Tensor.to}
    trainer = _trainer(folder, settings)
    waits.clear()
    with patch(f"diptych.{target}.upload", stand_ins[replacement]):
        trainer.step(0)
    return list(waits)


def read_embeddings():
    """Where precomputed embeddings end up, and the waits on their way."""
    waits.clear()
    tokens = PrecomputedEmbeddings(torch.device(NAME))([np.ones(PrecomputedEmbeddings.width)])
    return {part.device.type for part in tokens}, list(waits)


def waits_of(expression):
    x = torch.ones(3, device=NAME)
    waits.clear()
    eval(expression, {"x": x, "torch": torch})
    return len(waits)
