"""The files that are one model's own: its graphs, its tokenizer, its words and its token table."""

import json
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper
from onnxscript.optimizer import remove_unused_nodes

from diptych.export.graphs import trace_graphs
from diptych.export.precision import compact
from diptych.export.token_table import learned_tokens, take_table
from diptych.export.web.packing import pack_json, pack_numbers
from diptych.export.web.shards import ROWS, make_shards, row_order
from diptych.export.web.word_tables import word_tables
from diptych.inference.model import Model


def model_files(model: Model, room: float) -> dict[str, bytes]:
    """By their names in the site. The token table is made to leave them within `room` bytes."""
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
    if not taken:
        return files | {"model/text.bin": pack_json(text)}
    table, learned = taken[1], learned_tokens(model)
    order = row_order(len(table), learned)
    text["table"] = {"order": order, "width": table.shape[1], "rows": ROWS}
    files["model/text.bin"] = pack_json(text)
    shards = make_shards(table[order], len(learned), room - sum(map(len, files.values())))
    return files | {f"model/tokens/{number}.bin": shard for number, shard in enumerate(shards)}


def _add_table_input(text_encoder: ModelProto, name: str, table: np.ndarray) -> None:
    """The page gives its prompt's rows as `table`, and the ids then count those rows."""
    graph = text_encoder.graph
    shape = ["rows", table.shape[1]]
    graph.input.append(helper.make_tensor_value_info("table", TensorProto.FLOAT, shape))
    for node in graph.node:
        node.input[:] = ["table" if source == name else source for source in node.input]
    for info in [info for info in graph.value_info if info.name == name]:
        graph.value_info.remove(info)
