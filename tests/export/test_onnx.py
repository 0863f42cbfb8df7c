import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image
from support import contents
from tokenizers import Tokenizer

import diptych
from diptych.inference.runner import STYLE_NOISE, noise

EXAMPLE = Path(__file__).parents[2] / "examples" / "draw_with_onnx.py"
WITHOUT_TORCH = """
import runpy, sys
sys.modules["torch"] = sys.modules["diptych"] = None
sys.argv.pop(0)
runpy.run_path(sys.argv[0])
"""
PROMPTS = ["red", "A blue  flower with many thin petals, and é", "white ones"]


@pytest.fixture(scope="module")
def exported(flowers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("onnx")
    diptych.export_onnx(flowers, folder)
    return folder


def test_the_graphs_have_the_manuals_opset(exported):
    manual = (EXAMPLE.parents[1] / "docs" / "export.md").read_text("utf-8")
    graphs = map(onnx.load, exported.glob("*.onnx"))
    found = {(used.domain, used.version) for graph in graphs for used in graph.opset_import}
    assert found == {("", int(re.search(r"opset (\d+)", manual)[1]))}


def runtime():
    return pytest.importorskip("onnxruntime", reason="ONNX Runtime has no build for Python 3.15")


def run(folder, graph, **inputs):
    return runtime().InferenceSession(folder / f"{graph}.onnx").run(None, inputs)


def sampled(folder, model, prompts):
    """The typical contents of `prompts`, in the styles of seeds 0, 1, ..., as pixels."""
    rows = Tokenizer.from_file(str(folder / "tokenizer.json")).encode_batch(prompts)
    ids, mask = np.array([r.ids for r in rows]), np.array([r.attention_mask for r in rows])
    sizes = json.loads((folder / "diptych.json").read_text())
    still = np.zeros((len(rows), sizes["content_size"]), np.float32)
    (content,) = run(folder, "text_encoder", ids=ids, mask=mask, noise=still)
    drawn = noise(range(len(rows)), STYLE_NOISE, sizes["style_noise_size"]).numpy()
    (style,) = run(folder, "style_sampler", noise=drawn)
    (pictures,) = run(folder, "generator", style=style, content=content)
    expected = model.decode(model.sample_styles(range(len(rows))), model.encode_text(prompts))
    return (pictures.transpose(0, 2, 3, 1) + 1) * 127.5, np.array(expected)


def test_the_example_draws_the_librarys_picture_without_torch(exported, flowers, photos, tmp_path):
    runtime()
    photo, out = tmp_path / "photo.jpg", tmp_path / "out.png"
    Image.open(photos[0]).resize((401, 300)).save(photo)
    arguments = [EXAMPLE, exported, "a purple flower", photo, out]
    subprocess.run([sys.executable, "-c", WITHOUT_TORCH, *arguments], check=True)
    (expected,) = flowers.generate("a purple flower", style=photo)
    assert np.abs(np.array(Image.open(out), int) - np.array(expected)).max() <= 2


def test_the_example_says_why_it_cannot_run_without_onnx_runtime():
    without = WITHOUT_TORCH.replace('"torch"', '"onnxruntime"')
    done = subprocess.run([sys.executable, "-c", without, EXAMPLE], capture_output=True, text=True)
    assert done.returncode == 1
    assert "no build for Python 3.15" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("count", [1, 3])
def test_the_batch_size_is_free(exported, flowers, photos, count):
    np.testing.assert_allclose(*sampled(exported, flowers, PROMPTS[:count]), atol=2)
    squares = [Image.open(photo).resize((flowers.size,) * 2) for photo in photos[:count]]
    pictures = np.array(squares, np.float32).transpose(0, 3, 1, 2) / 127.5 - 1
    found = run(exported, "picture_encoder", picture=pictures)
    for code, expected in zip(found, flowers.encode(squares), strict=True):
        np.testing.assert_allclose(code, expected, atol=1e-2)


def test_the_weights_take_half_the_room(exported):
    assert sum(file.stat().st_size for file in exported.iterdir()) < 43e6


def test_the_graphs_do_not_tell_where_they_were_made(exported):
    home = str(Path(diptych.__file__).parent).encode()
    assert not [file for file in exported.iterdir() if home in file.read_bytes()]


def test_a_model_of_the_paper_replaces_an_earlier_export(exported, hdgan, cli, tmp_path):
    model, out = hdgan, tmp_path / "out"
    out.mkdir()
    for name in ("diptych.json", "picture_encoder.onnx"):
        (out / name).write_bytes((exported / name).read_bytes())
    (out / "notes.txt").write_text("mine")
    status, printed, _ = cli("export", "--model", model.path, "--onnx", out, "--json")
    written = {Path(file).name for file in json.loads(printed)["files"]}
    assert status == 0
    assert "picture_encoder.onnx" not in written
    assert set(contents(out)) == written | {"notes.txt"}
    assert contents(out)["words.json"] == contents(model.path)["words.json"]
    np.testing.assert_allclose(*sampled(out, model, PROMPTS), atol=2)


def test_foreign_files_are_not_replaced(cli, tmp_path):
    (tmp_path / "tokenizer.json").write_text("mine")
    status, _, error = cli("export", "--onnx", tmp_path)
    assert status == 2
    assert "is not Diptych's" in error
    assert "--force" in error
    assert (tmp_path / "tokenizer.json").read_text() == "mine"


def test_a_model_of_sprites_exports_its_shape_alpha_and_palette(sprite_model, sprites, tmp_path):
    runtime()
    diptych.export_onnx(sprite_model, tmp_path)
    arguments = [EXAMPLE, tmp_path, "a red one", sprites / "0001.png", tmp_path / "out.png"]
    subprocess.run([sys.executable, "-c", WITHOUT_TORCH, *arguments], check=True)
    (expected,) = sprite_model.generate("a red one", style=sprites / "0001.png")
    same = np.array(Image.open(tmp_path / "out.png")) == np.array(expected)
    assert same.all(2).mean() > 0.99  # a pixel may lie midway between two colours

    # Nothing is rounded on the way from learned words to the choice of a style.
    ids = np.array([Tokenizer.from_file(str(tmp_path / "tokenizer.json")).encode("a red one").ids])
    typical = sprite_model.encode_text("a red one")
    still = np.zeros_like(typical.numpy())
    (content,) = run(tmp_path, "text_encoder", ids=ids, mask=np.ones_like(ids), noise=still)
    np.testing.assert_allclose(content, typical, atol=2e-5)
    drawn = noise(range(50), STYLE_NOISE, sprite_model.networks.style_noise_size).numpy()
    (styles,) = run(tmp_path, "suitable_style", noise=drawn, content=content.repeat(50, 0))
    np.testing.assert_allclose(styles, sprite_model.sample_styles(range(50), 1, typical), atol=1e-5)
