"""Tracing takes seconds for each graph, so both kinds of export share that work."""

from functools import partial

import pytest
import torch
from filelock import FileLock
from onnx import load, save
from support import train_narrow

from diptych.export import graphs
from diptych.io.files import cache_key
from diptych.io.tensor_files import fingerprint


@pytest.fixture(scope="module", autouse=True)
def traced_once(tmp_path_factory, worker_id):
    base = tmp_path_factory.getbasetemp()
    shared, trace = base if worker_id == "master" else base.parent, graphs._trace

    def remembered(graph):
        weights = fingerprint(graph.networks.state_dict())
        path = shared / f"{cache_key(weights, list(graph.inputs), graph.outputs)}.onnx"
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                save(trace(graph), path)
        return load(path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(graphs, "_trace", remembered)
        # As if the exporter's default had changed.
        patch.setattr(torch.onnx, "export", partial(torch.onnx.export, opset_version=21))
        yield


@pytest.fixture(scope="session")
def hdgan(cache, folder, tmp_path_factory):
    return train_narrow(folder, tmp_path_factory.mktemp("runs") / "hdgan", "hdgan", steps=2)
