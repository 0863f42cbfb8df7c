"""Storing a graph's weights in float16 where that does no harm. Graphs still compute in float32."""

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from diptych.export.token_table import learned_tokens, take_table
from diptych.inference.model import Model

_FEWEST_HALVED = 2048  # numbers. Smaller tensors weigh little, and are often scales and statistics
_LARGEST = float(np.finfo(np.float16).max)


def compact(graph: ModelProto, name: str, model: Model) -> bytes:
    """The file of the graph called `name`."""
    rounded = bears_rounding(name, model)
    picked = set()  # the stored styles come after the choice of one
    if name == "suitable_style" and bears_rounding("generator", model):
        picked = {node.input[0] for node in graph.graph.node if node.op_type == "GatherND"}
    for weight in graph.graph.initializer:
        if weight.data_type != TensorProto.FLOAT or np.prod(weight.dims) < _FEWEST_HALVED:
            continue
        values = numpy_helper.to_array(weight)
        if np.abs(values).max() > _LARGEST or weight.name.endswith(".exact"):
            continue
        if rounded or weight.name in picked or np.array_equal(values.astype(np.float16), values):
            weight.CopyFrom(_halved(graph, values, weight.name))
    _sum_in_float64(graph)
    return graph.SerializeToString()


def halve_token_table(text_encoder: ModelProto, model: Model) -> None:
    """Round the embeddings of tokens, but for those of learned words where it would matter."""
    if not (taken := take_table(text_encoder, model)):
        return
    name, table = taken
    weights = text_encoder.graph.initializer
    kept = [] if bears_rounding("text_encoder", model) else learned_tokens(model)
    if kept:
        rows = numpy_helper.from_array(np.array(kept, np.int64)[:, None], f"{name}.rows")
        weights.extend([rows, numpy_helper.from_array(table[kept], f"{name}.exact")])
        inputs = [f"{name}.rounded", rows.name, f"{name}.exact"]
        text_encoder.graph.node.insert(0, helper.make_node("ScatterND", inputs, [name]))
        name = inputs[0]
    weights.append(_halved(text_encoder, table, name))


def bears_rounding(name: str, model: Model) -> bool:
    """Rounding must not come before a choice, which it would now and then turn: of a stored style,
    of a palette's colour, or of whether a pixel is clear and so black."""
    if name == "picture_encoder":  # JPEG decoders differ by more
        return True
    if model.frame.pixel_art or model.frame.alpha:
        return False
    return name in ("generator", "style_sampler") or not model.networks.suits_styles


def _halved(graph: ModelProto, values: np.ndarray, name: str) -> TensorProto:
    """A float16 weight, which `graph` now widens to `name`. A runtime does that on loading."""
    graph.graph.node.insert(0, _cast(f"{name}.half", name, TensorProto.FLOAT))
    return numpy_helper.from_array(values.astype(np.float16), f"{name}.half")


def _sum_in_float64(graph: ModelProto) -> None:
    """As PyTorch does. In float32, a running sum over thousands of styles drifts to another."""
    nodes = graph.graph.node
    types = {info.name: info.type.tensor_type.elem_type for info in graph.graph.value_info}
    for index, node in reversed(list(enumerate(nodes))):
        if node.op_type == "CumSum" and types.get(node.output[0]) == TensorProto.FLOAT:
            terms, sums = node.input[0], node.output[0]
            node.input[0], node.output[0] = f"{sums}.terms", f"{sums}.wide"
            nodes.insert(index + 1, _cast(f"{sums}.wide", sums, TensorProto.FLOAT))
            nodes.insert(index, _cast(terms, f"{sums}.terms", TensorProto.DOUBLE))


def _cast(source: str, target: str, kind: int) -> NodeProto:
    return helper.make_node("Cast", [source], [target], to=kind)
