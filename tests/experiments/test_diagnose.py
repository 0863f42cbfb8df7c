import copy
import json
import re

import numpy as np
import pytest
import torch
from PIL import Image
from support import write_folder

import diptych
from diptych.data import garden, open_dataset, prepare
from diptych.experiments import factors, probes
from diptych.experiments.cutouts import cut_out, stage
from diptych.metrics.variation import measure_variation

PROMPTS = [f"a {colour} flower" for colour in ("red", "yellow", "purple", "white")]


def deafened(model, code):
    """A copy of `model` whose generator all but ignores one code."""
    networks, decode = copy.copy(model.networks), model.networks.decode
    quiet = {"style": (0.005, 1), "content": (1, 0.005)}[code]
    networks.decode = lambda style, content: decode(quiet[0] * style, quiet[1] * content)
    return diptych.Model(networks, model.config)


def test_a_generator_that_ignores_a_code_is_caught_and_a_sound_one_is_not(flowers):
    assert measure_variation(flowers, PROMPTS, 8).ignored == []
    for code in ("style", "content"):
        assert measure_variation(deafened(flowers, code), PROMPTS, 8).ignored == [code]


def test_the_report_stands_alone_and_keeps_text_as_text(flowers, tmp_path):
    data = write_folder(tmp_path / "<img src=x> $\\frac$", 14)
    found = diptych.diagnose(data, deafened(flowers, "style"), out=tmp_path / "out")
    assert found == json.loads((tmp_path / "out" / "report.json").read_text())
    assert found["ignored"] == ["style"]
    assert found["recovery"]["style"] < 0.1
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "The model ignores the style" in page
    assert "&lt;img src=x&gt;" in page
    assert re.findall(r'<\w+ (?:src|href)="?([^,>]*)', page) == ["data:image/png;base64"] * 6


def test_the_command_with_one_caption_for_all(cli, run, tmp_path):
    data = write_folder(tmp_path / "data", 10, caption="my locomotive")  # a word that it lacks
    status, out, _ = cli("diagnose", data, "--model", run, "--out", tmp_path / "out", "--json")
    found = json.loads(out)
    assert status == 0
    assert found["variation"]["content"] is found["caption_read_from"]["style"] is None
    assert "content" not in found["ignored"]
    assert cli("diagnose", data, "--model", run, "--out", tmp_path / "out")[0] == 0


def test_a_reader_finds_a_leak_only_where_there_is_one():
    random = np.random.default_rng(0)
    contents, noise = random.standard_normal((300, 4)), random.standard_normal((300, 40))
    assert probes.readable_share(noise, contents) < 0.05
    assert probes.readable_share(np.hstack([noise, contents[:, :2]]), contents) == pytest.approx(
        0.5, abs=0.15
    )


def test_a_subject_is_moved_and_doubled():
    scene = garden.Scene(flowers=(garden.Flower(0.6, 0.4, 0.25),), background="night")
    staged = np.array(stage(cut_out(garden.draw(scene, 64)), [(0.25, 0.75), (0.75, 0.25)]))
    red = (staged[..., 0] > 150).reshape(2, 32, 2, 32).mean((1, 3))
    assert min(red[1, 0], red[0, 1]) > 0.25
    assert max(red[0, 0], red[1, 1]) == 0


class Painter:
    """A model whose truth is known: the ground is its style, and the petal colour its content."""

    def __init__(self, config):
        self.config = config

    def encode(self, pictures):
        corners = torch.tensor(np.array(pictures)[:, 31, [0, -1]]).float()
        grounds = torch.tensor(list(garden.BACKGROUNDS.values())).float()
        nearest = torch.cdist(corners, grounds[None]).amin(1).argmin(1)
        return diptych.Codes(torch.eye(len(grounds))[nearest], torch.zeros(len(nearest), 1))

    def lacks(self, *codes):
        return None

    def encode_style(self, pictures):
        return self.encode(pictures).style

    def encode_text(self, texts, seeds):
        return [text.split()[1] for text in texts]

    def decode(self, styles, petals):
        grounds = [list(garden.BACKGROUNDS)[style.argmax()] for style in styles]
        scenes = (
            garden.Scene(petal=petal, centre="black", background=ground)
            for petal, ground in zip(petals, grounds, strict=True)
        )
        return [Image.fromarray(garden.draw(scene, 64)) for scene in scenes]


def test_the_factor_table_finds_what_a_known_model_does(model, monkeypatch):
    monkeypatch.setattr("diptych.experiments.judge._STEPS", 250)
    data, painter, rows = prepare(open_dataset("garden"), 64), Painter(model.config), np.arange(200)
    judge = factors.FactorJudge(data)
    carriers = judge.carriers(rows, painter.encode(data.centre(rows))._asdict())
    table = judge.swaps(painter, seed=0)
    assert carriers["background"]["carried_by"] == "style"
    assert table["background"]["follows_style"] > 0.9
    assert table["petal"]["follows_text"] > 0.9
    assert table["petal"]["judge_accuracy"] > 0.9
    assert carriers["count"]["carried_by"] == "neither"
    assert table["count"]["follows_style"] < 0.5
