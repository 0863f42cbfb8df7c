"""`export_onnx`: a folder of graphs, with the tokenizer and the word list."""

from pathlib import Path

from diptych.export.source import as_folder, describe, on_the_cpu
from diptych.inference.model import Model
from diptych.inference.model_names import WORDS
from diptych.io.files import check_replaceable, write_bytes, write_json
from diptych.runtime.lazy import require_extra

MANIFEST, _KIND = "diptych.json", "Diptych ONNX export"
_GRAPHS = ("text_encoder", "picture_encoder", "style_sampler", "suitable_style", "generator")
_FILES = (*(f"{name}.onnx" for name in _GRAPHS), "tokenizer.json", WORDS, MANIFEST)


def export_onnx(
    model: Model | str | Path, folder: str | Path, *, force: bool = False
) -> list[Path]:
    """Write a model's graphs, tokenizer and word list into `folder`, and return their paths.

    An earlier export there is replaced. Nothing else is, without `force`.
    """
    require_extra("onnx", "onnx", "onnxscript")
    from diptych.export.graphs import trace_graphs
    from diptych.export.precision import compact, halve_token_table

    folder = as_folder(folder, "--onnx")
    for name in () if force else _FILES:
        check_replaceable(folder / name, f'"{_KIND}"', signed=folder / MANIFEST)
    model = on_the_cpu(model)
    graphs = trace_graphs(model, _GRAPHS)
    halve_token_table(graphs["text_encoder"], model)
    programs = {name: compact(graph, name, model) for name, graph in graphs.items()}

    write_json(folder / MANIFEST, {"kind": _KIND} | describe(model))
    for name in _FILES[:-1]:
        (folder / name).unlink(missing_ok=True)
    for name, program in programs.items():
        write_bytes(folder / f"{name}.onnx", program)
    if tokenizer := model.networks.text.batch_tokenizer():
        write_bytes(folder / "tokenizer.json", tokenizer.to_str().encode())
    if model.words:
        model.words.write(folder / WORDS)
    return [folder / name for name in _FILES if (folder / name).exists()]
