"""The files that are one model's own: its graphs, its tokenizer, its words and its token table."""

import json
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper
from onnxscript.optimizer import remove_unused_nodes

from diptych.export.graphs import trace_graphs
from diptych.export.precision import bears_rounding, compact
from diptych.export.token_table import learned_tokens, take_table
from diptych.export.web.packing import pack_json, pack_numbers
from diptych.export.web.shards import ROWS, make_shards
from diptych.export.web.word_tables import word_tables
from diptych.inference.model import Model


def model_files(model: Model) -> dict[str, bytes]:
    """By their names in the site."""
    sampler = "suitable_style" if model.networks.suits_styles else "style_sampler"
    graphs = trace_graphs(model, ["text_encoder", sampler, "generator", "picture_encoder"])
    if encoder := graphs.get("picture_encoder"):
        del encoder.graph.output[1:]  # a page takes only the style from a picture
        remove_unused_nodes(encoder)
    taken = take_table(graphs["text_encoder"], model)
    if taken:
        _add_table_input(graphs["text_encoder"], *taken)
    files = {
        f"model/{'sampler' if name == sampler else name}.bin": pack_numbers(compact(g, name, model))
        for name, g in graphs.items()
    }

    tokenizer = model.networks.text.batch_tokenizer()
    assert tokenizer
    text: dict[str, Any] = {"tokenizer": json.loads(tokenizer.to_str()), "table": None}
    text["words"] = word_tables(model)
    if taken:
        table = taken[1]
        tokens = _tokens_of_prompts(model, len(table))
        text["table"] = {"tokens": tokens, "width": table.shape[1], "rows": ROWS}
        shards = make_shards(table[tokens], bears_rounding("text_encoder", model))
        files |= {f"model/tokens/{number}.bin": shard for number, shard in enumerate(shards)}
    return files | {"model/text.bin": pack_json(text)}


def _tokens_of_prompts(model: Model, count: int) -> list[int]:
    """Those of learned words come first, so that most prompts need only the first few shards."""
    any_word = not model.words or model.config.encoder == "multilingual"
    return list(dict.fromkeys([*learned_tokens(model), *range(count * any_word)]))


def _add_table_input(text_encoder: ModelProto, name: str, table: np.ndarray) -> None:
    """The page gives its prompt's rows as `table`, and the ids then count those rows."""
    graph = text_encoder.graph
    shape = ["rows", table.shape[1]]
    graph.input.append(helper.make_tensor_value_info("table", TensorProto.FLOAT, shape))
    for node in graph.node:
        node.input[:] = ["table" if source == name else source for source in node.input]
    for info in [info for info in graph.value_info if info.name == name]:
        graph.value_info.remove(info)
