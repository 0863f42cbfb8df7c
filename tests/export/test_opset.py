import re
from pathlib import Path

import onnx
import torch

import diptych


def test_the_export_has_the_manuals_opset_whatever_the_exporters_default(
    model, tmp_path, monkeypatch
):
    export = torch.onnx.export
    monkeypatch.setattr(
        torch.onnx, "export", lambda *args, **named: export(*args, **{"opset_version": 21} | named)
    )
    manual = (Path(__file__).parents[2] / "docs" / "export.md").read_text("utf-8")
    graphs = [onnx.load(f) for f in diptych.export_onnx(model, tmp_path) if f.suffix == ".onnx"]
    found = {(used.domain, used.version) for graph in graphs for used in graph.opset_import}
    assert found == {("", int(re.search(r"opset (\d+)", manual)[1]))}
