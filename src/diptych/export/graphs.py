"""A model as ONNX graphs, each with a free batch size. `docs/export.md` gives their inputs."""

import logging
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

import torch
from onnx import ModelProto
from torch import Tensor, nn

from diptych.inference.model import Model
from diptych.networks.base import Networks
from diptych.networks.tokens import Tokens, whole_texts
from diptych.runtime.progress import track

_OPSET = 20  # the exporter's own default changes between releases
_ROWS = 2  # with one, the exporter would fix the batch size

_Outputs = Tensor | tuple[Tensor, ...]


class _Graph(nn.Module):
    """Some of the networks' methods, with examples of the `inputs`."""

    def __init__(
        self, networks: Networks, run: Callable[..., _Outputs], outputs: list[str], **inputs: Tensor
    ) -> None:
        super().__init__()
        self.networks, self.run, self.outputs, self.inputs = networks, run, outputs, inputs

    def forward(self, *inputs: Tensor) -> _Outputs:
        return self.run(*inputs)


def trace_graphs(model: Model, names: Collection[str]) -> dict[str, ModelProto]:
    """Those of the named graphs that a model on the CPU has, with all weights in float32."""
    graphs = {name: graph for name, graph in _graphs(model).items() if name in names}
    return {name: _trace(graphs[name]) for name in track(graphs, "Exporting", len(graphs))}


def _graphs(model: Model) -> dict[str, _Graph]:
    networks, text = model.networks, model.networks.text
    style, content, noise = (
        torch.zeros(_ROWS, size)
        for size in (networks.style_size, networks.content_size, networks.style_noise_size)
    )
    reading: Callable[..., Tokens]
    if tokenizer := text.batch_tokenizer():
        ids = torch.tensor([row.ids for row in tokenizer.encode_batch(["one or more"] * _ROWS)])
        reading, texts = text.read_ids, {"ids": ids, "mask": torch.ones_like(ids)}
    else:
        reading, texts = whole_texts, {"embedding": torch.zeros(_ROWS, text.width)}

    def read(*inputs: Tensor) -> Tensor:
        return networks.sample_content(networks.condition(reading(*inputs[:-1])), inputs[-1])

    graphs = {
        "text_encoder": _Graph(networks, read, ["content"], **texts, noise=content.clone()),
        "style_sampler": _Graph(networks, networks.sample_style, ["style"], noise=noise),
        "generator": _Graph(networks, networks.decode, ["picture"], style=style, content=content),
    }
    if networks.suits_styles:
        graphs["suitable_style"] = _Graph(
            networks, networks.suitable_style, ["style"], noise=noise, content=content
        )
    if known := [code for code in ("style", "content") if not model.lacks(code)]:
        picture = torch.zeros(_ROWS, model.frame.channels, model.frame.height, model.frame.width)
        graphs["picture_encoder"] = _Graph(
            networks, lambda x: tuple(networks.encode(x))[: len(known)], known, picture=picture
        )
    return graphs


def _trace(graph: _Graph) -> ModelProto:
    free = torch.export.Dim.AUTO
    axes = [{0: "batch"} | ({1: free} if n in ("ids", "mask") else {}) for n in graph.inputs]
    with _quiet():
        program = torch.onnx.export(
            graph.eval(),
            tuple(graph.inputs.values()),
            input_names=list(graph.inputs),
            output_names=graph.outputs,
            dynamic_shapes={"inputs": tuple(axes)},
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    return program.model_proto


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter remarks on much that is of no use to the user."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
