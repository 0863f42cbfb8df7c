"""CUDA graphs. A step of a small model is thousands of short kernels, and Python takes far longer
to launch them than a GPU takes to run them. A graph launches them all with one call."""

import gc
import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor

type Input = Tensor | float
type Work = Callable[..., dict[str, Tensor]]
"""Takes inputs, and gives scalars by name."""


def has_graphs(device: torch.device) -> bool:
    """They must be asked for, as only one recipe has run with them on a card."""
    return device.type == "cuda" and os.environ.get("DIPTYCH_CUDA_GRAPHS") == "1"


class _Recording(NamedTuple):
    replay: Callable[[], None]
    inputs: list[Input]
    names: list[str]
    results: Tensor


class Graphs:
    """Runs one piece of work again and again, with a graph for each kind of input that recurs.

    Inputs are of one kind if their tensors have the same shapes and their numbers are equal.
    """

    def __init__(self, device: torch.device) -> None:
        self._recorder = _Recorder(device)
        self._seen: set[Hashable] = set()
        self._recordings: dict[Hashable, _Recording] = {}

    def run(self, work: Work, inputs: Sequence[Input]) -> dict[str, Tensor]:
        """`work(*inputs)`. The first of a kind is an ordinary call, which sets up what a graph
        cannot, such as an optimiser's state. The second is recorded, and later ones run no Python.
        """
        kind = tuple((x.shape, x.dtype) if isinstance(x, Tensor) else x for x in inputs)
        if kind not in self._seen:
            self._seen.add(kind)
            with self._recorder.rehearsing():
                return work(*inputs)
        if kind not in self._recordings:
            self._recordings[kind] = self._record(work, inputs)
        recording = self._recordings[kind]
        for slot, given in zip(recording.inputs, inputs, strict=True):
            if isinstance(slot, Tensor) and isinstance(given, Tensor):
                slot.copy_(given)
        recording.replay()
        return dict(zip(recording.names, recording.results.clone(), strict=True))

    def _record(self, work: Work, inputs: Sequence[Input]) -> _Recording:
        slots = [x.clone() if isinstance(x, Tensor) else x for x in inputs]
        with self._recorder.recording() as replay:
            found = work(*slots)
            return _Recording(replay, slots, list(found), torch.stack(list(found.values())))


class _Recorder:
    """Its graphs share their memory, so each one's results must be copied before another runs."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._stream = device, torch.cuda.Stream(device)
        self._pool = torch.cuda.graph_pool_handle()

    @contextmanager
    def rehearsing(self) -> Iterator[None]:
        """Run on the stream that records, for which libraries keep workspaces of their own."""
        usual = torch.cuda.current_stream(self._device)
        self._stream.wait_stream(usual)
        with torch.cuda.stream(self._stream):
            yield
        usual.wait_stream(self._stream)

    @contextmanager
    def recording(self) -> Iterator[Callable[[], None]]:
        """Kernels launched within this do not run until the function that it gives is called."""
        gc.collect()  # an old graph that was freed meanwhile would spoil this one
        graph = torch.cuda.CUDAGraph()
        with (
            torch.cuda.device(self._device),
            torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"),
        ):
            yield graph.replay
