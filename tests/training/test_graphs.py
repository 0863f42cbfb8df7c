"""Replayed steps against ordinary ones. With no GPU, a tape of operations stands in for a graph."""

from contextlib import contextmanager, nullcontext

import pytest
import torch
from support import NARROW, TINY
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from diptych.data import open_dataset, prepare
from diptych.data.frames import Frame
from diptych.data.loading.batches import Batches
from diptych.recipes.configs import make_config
from diptych.recipes.fast import discriminators, step as fast_step
from diptych.runtime import graphs
from diptych.training import trainer as training

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
FAST = TINY | {"size": 32, "networks.width": 32}
KINDS = {
    "fast": FAST,
    "transparent": FAST | {"size": "24x40", "pictures.alpha": "keep", "pictures.fit": "whole"},
} | {recipe: NARROW | {"recipe": recipe} for recipe in ("hdgan", "paper", "detached")}


class Tape(TorchDispatchMode):
    """As a graph does, it repeats each operation on the same memory and with the same numbers."""

    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        assert torch.Tag.data_dependent_output not in op.tags, f"{op} reads a value"
        result = op(*args, **kwargs or {})
        if not op.is_view and op.namespace == "aten" and torch.Tag.inplace_view not in op.tags:
            self.operations.append((op, *map(_aliases, (args, kwargs or {}, result))))
        return result

    def replay(self):
        with torch.no_grad(), torch.autocast("cpu", enabled=False):
            for op, args, kwargs, result in self.operations:
                new = tree_leaves(op(*args, **kwargs))
                for slot, value in zip(tree_leaves(result), new, strict=True):
                    if slot is not None and slot.data_ptr() != value.data_ptr():
                        slot.copy_(value)


def _aliases(tree):
    return tree_map_only(torch.Tensor, torch.Tensor.detach, tree)


class TapeRecorder:
    rehearsing = nullcontext

    def __init__(self, trainer):
        self.trainer = trainer

    @contextmanager
    def recording(self):
        """Recording a graph changes no tensor and uses no random number, so those are put back."""
        before = [(tensor, tensor.clone()) for tensor in self.trainer.tensors().values()]
        with torch.random.fork_rng([]), Tape() as tape:
            yield tape.replay
        for tensor, values in before:
            tensor.copy_(values)


class NoGraphs:
    def run(self, work, inputs):
        return work(*inputs)


@pytest.fixture
def make_trainer(folder, monkeypatch):
    def make(settings):
        config = make_config(settings | {"train.precision": "float32"})
        data = prepare(open_dataset(folder), Frame.of(config))
        trainer = training.Trainer(Batches(data, data.rows("train"), config, DEVICE))
        if DEVICE.type == "cpu":
            trainer.graphs._recorder = TapeRecorder(trainer)
        trainer.start()
        return trainer

    if DEVICE.type == "cpu":
        monkeypatch.setattr(graphs, "_Recorder", lambda device: None)
        for module in (training, fast_step, discriminators):
            monkeypatch.setattr(module, "has_graphs", lambda device: True)
    monkeypatch.setenv("DIPTYCH_CUDA_GRAPHS", "1")
    monkeypatch.setattr(fast_step, "_REFIT_EVERY", 2)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    return make


@pytest.mark.parametrize("settings", KINDS.values(), ids=KINDS)
def test_a_replayed_step_does_what_an_ordinary_one_does(make_trainer, settings):
    replayed, ordinary = make_trainer(settings), make_trainer(settings)
    ordinary.graphs, logged = NoGraphs(), []
    replayed.steps = 2_000  # from here on, the kinds of input recur
    # A GPU adds in no fixed order, so each step starts from the same state and may end near it.
    tolerance = 0.0 if DEVICE.type == "cpu" else 0.05
    for progress in torch.linspace(0.7, 0.95, 8).tolist():
        before = {name: tensor.clone() for name, tensor in replayed.tensors().items()}
        ordinary.restore(before, replayed.steps, 0)
        logged.append((replayed.step(progress), ordinary.step(progress)))
        mine, theirs = replayed.tensors(), ordinary.tensors()
        for part in {".".join(name.split(".")[:3]) for name in before}:
            names = [name for name in before if f"{name}.".startswith(f"{part}.")]
            gap, move = (
                torch.cat([(other[n] - theirs[n]).flatten().float() for n in names]).norm()
                for other in (mine, before)
            )
            assert gap <= tolerance * move, part
        assert replayed.rates == ordinary.rates
    assert 0 < len(replayed.graphs._recordings) <= 4
    for terms, expected in logged:
        torch.testing.assert_close(terms, expected, rtol=tolerance / 10, atol=tolerance / 100)


def test_a_rate_in_a_tensor_moves_the_weights_as_a_number_does(make_trainer, monkeypatch):
    with_tensors = make_trainer(FAST)
    monkeypatch.setattr(training, "has_graphs", lambda device: False)
    with_numbers = training.Trainer(with_tensors.batches)
    with_numbers.restore(with_tensors.tensors(), 0, 0)
    before = torch.cat([weight.detach().flatten() for weight in with_numbers.recipe.parameters()])
    moves = []
    for trainer in (with_tensors, with_numbers):
        trainer.steps = 100
        trainer.step(0.8)
        moves.append(torch.cat([w.flatten() for w in trainer.recipe.parameters()]) - before)
    assert (moves[0] - moves[1]).norm() < 0.05 * moves[1].norm()


def test_shifts_on_the_device_roll_as_numbers_do():
    pixels = torch.randn(2, 5, 7, 4, device=DEVICE)
    rolled = discriminators._rolled(pixels, torch.tensor([1, 3], device=DEVICE))
    assert rolled.equal(pixels.roll((1, 3), (1, 2)))


def test_graphs_are_for_cuda_and_must_be_asked_for(monkeypatch):
    cpu, cuda = torch.device("cpu"), torch.device("cuda")
    monkeypatch.setenv("DIPTYCH_CUDA_GRAPHS", "1")
    assert graphs.has_graphs(cuda) and not graphs.has_graphs(cpu)
    monkeypatch.delenv("DIPTYCH_CUDA_GRAPHS")
    assert not graphs.has_graphs(cuda)
