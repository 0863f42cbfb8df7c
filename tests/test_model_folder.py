import json
import os
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from support import finish, same

import diptych
from diptych import ModelError

NAME = "generator.to_pixels.bias"


@pytest.fixture
def copy(run, tmp_path):
    return shutil.copytree(run / "model", tmp_path / "elsewhere")


def test_a_copied_folder_is_the_whole_model(copy, model):
    assert sorted(p.name for p in copy.iterdir()) == [
        "README.md",
        "config.json",
        "model.safetensors",
    ]
    assert same(diptych.load(copy, device="cpu").generate("red"), model.generate("red"))


def test_a_model_records_no_path_of_the_machine(copy, folder):
    for name in ("README.md", "config.json"):
        assert str(folder.parent) not in (copy / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t: t.pop(NAME), f"'{NAME}' is missing"),
        (lambda t: t.update(stray=torch.zeros(1)), "extra tensor, 'stray'"),
        (lambda t: t.update({NAME: torch.zeros(5)}), r"shape \[5\], not \[12\]"),
        (lambda t: t[NAME].fill_(torch.nan), "not finite"),
    ],
)
def test_tensors_are_checked(copy, change, words):
    tensors = {k: v.clone() for k, v in load_file(copy / "model.safetensors").items()}
    change(tensors)
    save_file(tensors, copy / "model.safetensors")
    with pytest.raises(ModelError, match=words):
        diptych.load(copy)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda d: d.update(format_version=2), "newer.*Upgrade"),
        (lambda d: d.pop("format_version"), "not a Diptych model"),
        (lambda d: d.pop("settings"), "damaged"),
        (lambda d: d["frozen"]["text"].update(fingerprint="0"), "fingerprint of the frozen text"),
    ],
)
def test_the_config_is_checked(copy, change, words):
    document = json.loads((copy / "config.json").read_text())
    change(document)
    (copy / "config.json").write_text(json.dumps(document))
    with pytest.raises(ModelError, match=words):
        diptych.load(copy)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b[: len(b) // 2],
        lambda b: b"",
        lambda b: b[:-40] + bytes(x ^ 0x81 for x in b[-40:-36]) + b[-36:],
    ],
)
def test_damage_is_noticed(copy, name, damage):
    (copy / name).write_bytes(damage((copy / name).read_bytes()))
    with pytest.raises(ModelError, match=f"{name} is damaged"):
        diptych.load(copy)


def test_a_wrong_path_is_explained(tmp_path):
    with pytest.raises(ModelError, match="holds no model"):
        diptych.load(tmp_path)
    with pytest.raises(ModelError, match="There is no model at"):
        diptych.load(str(tmp_path / "absent"))


def test_a_hub_id_is_fetched(run, model, monkeypatch):
    asked = []

    def fetch(repo, name):
        asked.append((repo, name))
        return run / "model" / name

    monkeypatch.setattr("diptych.model_folder.fetch", fetch)
    assert same(diptych.load("someone/tiny", device="cpu").generate("red"), model.generate("red"))
    assert asked == [("someone/tiny", "config.json"), ("someone/tiny", "model.safetensors")]


def test_cached_frozen_parts_need_no_network(run, monkeypatch):
    def refuse(*arguments, **options):
        pytest.fail("the network was asked")

    monkeypatch.setattr("socket.socket.connect", refuse)
    monkeypatch.setattr("socket.getaddrinfo", refuse)
    assert len(diptych.load(run).generate("red")) == 1


def test_without_network_or_cache_it_says_what_to_fetch(run, tmp_path):
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    status, _, err = finish("generate", "red", "--model", run, "--out", tmp_path / "o", env=offline)
    assert status == 1
    assert "hf download timm/resnet18.a1_in1k" in err
    assert "hf download sentence-transformers/all-MiniLM-L6-v2" in err
    assert "Traceback" not in err
