"""A model as ONNX graphs, each with a free batch size. `docs/export.md` gives their inputs."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor, nn

from diptych.inference.model import Model, as_model
from diptych.inference.model_names import WORDS
from diptych.io.files import check_replaceable, write_bytes, write_json
from diptych.networks.base import Networks
from diptych.networks.tokens import Tokens, whole_texts
from diptych.recipes.building import build_networks
from diptych.runtime.errors import UsageError
from diptych.runtime.lazy import require_extra
from diptych.runtime.progress import track

MANIFEST, _KIND = "diptych.json", "Diptych ONNX export"
_GRAPHS = ("text_encoder", "picture_encoder", "style_sampler", "suitable_style", "generator")
_FILES = (*(f"{name}.onnx" for name in _GRAPHS), "tokenizer.json", WORDS, MANIFEST)
_FRAME = ("width", "height", "channels", "crop", "pixel_art")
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


def export_onnx(
    model: Model | str | Path, folder: str | Path, *, force: bool = False
) -> list[Path]:
    """Write a model's graphs, tokenizer and word list into `folder`, and return their paths.

    An earlier export there is replaced. Nothing else is, without `force`.
    """
    require_extra("onnx", "onnx", "onnxscript")
    folder = Path(folder).expanduser()
    if folder.is_file():
        raise UsageError(f"{folder} is a file. Give --onnx a folder.")
    for name in () if force else _FILES:
        check_replaceable(folder / name, f'"{_KIND}"', signed=folder / MANIFEST)
    model = _on_the_cpu(as_model(model, "cpu"))
    networks, graphs = model.networks, _graphs(model)
    programs = {name: _export(graphs[name]) for name in track(graphs, "Exporting", len(graphs))}

    sizes = ("style_size", "style_noise_size", "content_size")
    described = {"kind": _KIND, "model_fingerprint": model.fingerprint, "size": model.size}
    described |= {name: getattr(model.frame, name) for name in _FRAME}
    write_json(folder / MANIFEST, described | {name: getattr(networks, name) for name in sizes})
    for name in _FILES[:-1]:
        (folder / name).unlink(missing_ok=True)
    for name, program in programs.items():
        write_bytes(folder / f"{name}.onnx", program)
    if tokenizer := networks.text.batch_tokenizer():
        write_bytes(folder / "tokenizer.json", tokenizer.to_str().encode())
    if model.words:
        model.words.write(folder / WORDS)
    return [folder / name for name in _FILES if (folder / name).exists()]


def _on_the_cpu(model: Model) -> Model:
    if model.device.type == "cpu":
        return model
    networks = build_networks(model.config, torch.device("cpu"))
    networks.load_state_dict(model.networks.state_dict())
    return Model(networks.eval().requires_grad_(False), model.config, words=model.words)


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


def _export(graph: _Graph) -> bytes:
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
    return program.model_proto.SerializeToString()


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
