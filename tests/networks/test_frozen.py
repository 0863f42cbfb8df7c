"""The frozen parts are run from their weights, so they are held to the libraries' own results."""

import pytest
import timm
import torch
from transformers import AutoModel, AutoTokenizer

from diptych.networks import dino
from diptych.networks.backbone import REPO, Backbone
from diptych.networks.minilm import REPOS, MiniLM
from diptych.runtime.devices import has_bfloat16

CPU = torch.device("cpu")


def test_the_backbone_is_timms_resnet():
    reference = timm.create_model(f"hf-hub:{REPO}", pretrained=True, features_only=True).eval()
    mean, std = (torch.tensor(reference.pretrained_cfg[k])[:, None, None] for k in ("mean", "std"))
    pictures = torch.rand(2, 3, 64, 64, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        wanted = reference((pictures - mean) / std)[1:]
    torch.testing.assert_close(Backbone(CPU, 4)(pictures * 2 - 1), wanted, atol=1e-3, rtol=1e-3)


def test_dino_is_transformers_dinov2():
    mine, pictures = dino.DinoV2(CPU), torch.rand(2, 3, 42, 70) * 2 - 1
    with torch.no_grad():
        wanted = AutoModel.from_pretrained(dino.REPO)(mine.standardise(pictures)).last_hidden_state
    first, patches = mine(pictures)
    found = torch.cat([first[:, None], patches.flatten(1, 2)], 1)
    assert patches.shape[1:3] == (3, 5)
    torch.testing.assert_close(found, wanted, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "layers", "at_once"),
    [("minilm", 0, 999), ("minilm", 3, 999), ("minilm", 3, 9), ("multilingual", 3, 999)],
)
def test_minilm_is_transformers_bert(name, layers, at_once, monkeypatch):
    monkeypatch.setattr(MiniLM, "_MOST_AT_ONCE", at_once)
    texts = ["Red", "une fleur très bleue, with thin petals", "黄色い花"]
    inputs = AutoTokenizer.from_pretrained(REPOS[name])(texts, padding=True, return_tensors="pt")
    with torch.no_grad():
        states = AutoModel.from_pretrained(REPOS[name])(**inputs, output_hidden_states=True)
    tokens = MiniLM(REPOS[name], layers, CPU)(texts)
    assert torch.equal(tokens.mask, inputs["attention_mask"].bool())
    wanted = states.hidden_states[layers][tokens.mask]
    torch.testing.assert_close(tokens.features[tokens.mask], wanted, atol=1e-4, rtol=1e-4)


def test_minilm_remembers_only_so_many_tokens_and_reads_the_same(monkeypatch):
    monkeypatch.setattr(MiniLM, "_MOST_REMEMBERED", 5)
    reader, texts = MiniLM(REPOS["minilm"], 0, CPU), ["red", "a blue flower", "red", "white"]
    reader(texts[:3])
    torch.testing.assert_close(reader(texts), MiniLM(REPOS["minilm"], 0, CPU)(texts))
    assert list(reader._remembered) == texts[:2]


def test_bfloat16_is_never_emulated(monkeypatch):
    monkeypatch.setattr("torch.cpu._is_avx512_bf16_supported", lambda: False)
    monkeypatch.setattr("torch.cuda.get_device_capability", lambda device: (7, 5))
    assert not any(has_bfloat16(torch.device(name)) for name in ("cpu", "cuda", "mps"))
    monkeypatch.setattr("torch.cuda.get_device_capability", lambda device: (8, 0))
    assert has_bfloat16(torch.device("cuda"))
