import json
import os
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from support import finish, same

import diptych
from diptych import ModelError
from diptych.config.versions import FORMAT_VERSION
from diptych.io.hub import REVISIONS

NAME = "generator.to_pixels.bias"


@pytest.fixture
def copy(run, tmp_path):
    return shutil.copytree(run / "model", tmp_path / "elsewhere")


def test_a_copied_folder_is_the_whole_model(copy, model):
    assert sorted(p.name for p in copy.iterdir()) == [
        "README.md",
        "config.json",
        "model.safetensors",
        "words.json",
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
        (lambda d: d.update(format_version=FORMAT_VERSION + 1), "newer.*Upgrade"),
        (lambda d: d.pop("format_version"), "not a Diptych model"),
        (lambda d: d.pop("settings"), "damaged"),
        (lambda d: d["frozen"]["text"].update(fingerprint="0"), "fingerprint of the frozen text"),
        (lambda d: d["frozen"]["text"].update(tokenizer="0"), "fingerprint of the frozen text"),
        (lambda d: d["settings"].pop("size"), "size is missing"),
        (lambda d: d["settings"]["networks"].pop("content_noise"), "content_noise is missing"),
        (lambda d: d["settings"]["networks"].update(depth=3), "no setting 'networks.depth'"),
    ],
)
def test_the_config_is_checked(copy, change, words):
    document = json.loads((copy / "config.json").read_text())
    change(document)
    (copy / "config.json").write_text(json.dumps(document))
    with pytest.raises(ModelError, match=words):
        diptych.load(copy)


@pytest.mark.parametrize(
    "change",
    [
        lambda d: d["settings"]["train"].update(warm_up=3),
        lambda d: d["settings"]["train"].update(mirror="sometimes", batch=10**9),
        lambda d: d["settings"].update(schedule={"kind": "cosine"}),
        lambda d: d["settings"].pop("loss"),
        lambda d: d["training"].update(energy=1),
    ],
)
def test_what_only_training_used_cannot_keep_a_model_shut(copy, model, change):
    document = json.loads((copy / "config.json").read_text())
    change(document)
    (copy / "config.json").write_text(json.dumps(document))
    opened = diptych.load(copy, device="cpu")
    assert same(opened.generate("red"), model.generate("red"))
    assert opened.config.train.align_steps == 2


def test_a_model_is_named_without_the_folders_of_the_machine(run, model, tmp_path):
    alone = shutil.copytree(run / "model", tmp_path / "account" / "model")
    assert (model.name, diptych.load(alone).name) == ("run/model", "model")


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "words.json"])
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
    assert f"--revision {REVISIONS['timm/resnet18.a1_in1k']}" in err
    assert "Traceback" not in err
