import json
import shutil
from unittest.mock import Mock

import numpy as np
import pytest
import scipy.linalg
import timm
import torch
import torch.nn.functional as F
from PIL import Image
from support import Thumbnail, write_folder
from torch_fidelity import feature_extractor_inceptionv3 as fidelity
from torchmetrics.image.kid import poly_mmd

import diptych
from diptych import DataError, ModelError, UsageError
from diptych.data import open_dataset, prepare
from diptych.data.splits import shuffled
from diptych.metrics import extractors, similarity

CPU = torch.device("cpu")


def flatten(folder):
    return [Image.open(path).convert("RGB") for path in sorted(folder.glob("*.png"))]


def test_fid_and_kid_of_photos_against_an_independent_computation(real_data, tmp_path):
    paths = sorted((real_data / "oxford102" / "jpg").iterdir())
    network = timm.create_model("inception_v3.tv_in1k", pretrained=True, num_classes=0).eval()
    sides = []
    for name, some in (("real", paths[:3000:100]), ("other", paths[4000:7000:100])):
        (tmp_path / name).mkdir()
        for path in some:
            Image.open(path).resize((64, 64)).save(tmp_path / name / f"{path.stem}.png")
        x = torch.tensor(np.array(flatten(tmp_path / name))).permute(0, 3, 1, 2) / 127.5 - 1
        with torch.no_grad():
            sides.append(network(F.interpolate(x, size=299, mode="bilinear")).double())
    a, b = ((x - x.mean(0)).numpy() / np.sqrt(len(x) - 1) for x in sides)
    fid = (
        float((sides[0].mean(0) - sides[1].mean(0)).square().sum()) + (a * a).sum() + (b * b).sum()
    )
    fid -= 2 * scipy.linalg.svdvals(a @ b.T).sum()

    found = diptych.evaluate(
        tmp_path / "real", pictures=tmp_path / "other", metrics="fid,kid,is", split="all"
    )
    assert found["fid"] == pytest.approx(fid, rel=1e-3)
    assert found["kid"] == pytest.approx(float(poly_mmd(*sides)), abs=1e-5)
    assert 1 < found["is"] < 15
    assert found.protocol["extractor"]["repo"] == "timm/inception_v3.tv_in1k"
    assert (found.protocol["samples"], found.protocol["real_pictures"]) == (30, 30)


@pytest.mark.parametrize("size", [64, 32])
def test_samples_score_the_same_as_their_png_files(quick, cli, run, folder, tmp_path, size):
    data = prepare(open_dataset(folder), size)
    for seed, row in enumerate(shuffled(data.rows("all"))[:12], start=3):
        caption = data.examples[row].captions[0]
        assert cli("generate", caption, "--seed", seed, "--model", run, "--out", tmp_path)[0] == 0
    options = {"metrics": "fid,kid,is,precision,recall", "split": "all", "size": size}
    in_memory = diptych.evaluate(folder, run, samples=12, seed=3, **options)
    assert in_memory == diptych.evaluate(folder, pictures=tmp_path, **options)


def test_a_set_against_itself_even_in_mixed_sizes(quick, tmp_path):
    for index, side in enumerate((40, 64, 150)):
        write_folder(tmp_path, 10, start=10 * index, side=side)
    found = diptych.evaluate(tmp_path, pictures=tmp_path, split="all")
    assert [found[name] for name in ("fid", "kid", "precision", "recall")] == pytest.approx(
        [0, 0, 1, 1], abs=1e-5
    )
    assert found.protocol["left_out"].keys() == {"reconstruction", "copying"}


def test_fifty_copies_of_one_picture(quick, folder, photos, tmp_path):
    for number in range(50):
        shutil.copy(photos[0], tmp_path / f"{number}.png")
    found = diptych.evaluate(folder, pictures=tmp_path, split="all")
    assert found.protocol["samples"] == 50
    assert found["is"] == pytest.approx(1)
    assert found["recall"] < 2 / 24
    assert found["fid"] > 1
    assert found["kid"] > 0
    json.dumps(found.to_json(), allow_nan=False)


def test_real_features_are_cached_until_a_picture_changes(quick, model, tmp_path):
    data, seen = write_folder(tmp_path, 15, start=900), []
    for change in (False, False, True):
        if change:
            shutil.copy(data / "0901.png", data / "0900.png")
        Thumbnail.pictures_seen = 0
        diptych.evaluate(data, model, metrics="kid", samples=10, split="all")
        seen.append(Thumbnail.pictures_seen)
    assert seen == [25, 10, 25]


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-5], lambda b: b[: len(b) // 3], lambda b: bytes(len(b))]
)
def test_damaged_features_are_worked_out_again(quick, model, folder, tmp_path, monkeypatch, damage):
    monkeypatch.setenv("DIPTYCH_CACHE", str(tmp_path))
    before = diptych.evaluate(folder, model, metrics="kid", samples=10, split="all")
    (path,) = tmp_path.glob("features/*.f32")
    path.write_bytes(damage(path.read_bytes()))
    assert diptych.evaluate(folder, model, metrics="kid", samples=10, split="all") == before


def test_copies_are_caught_even_shifted_and_mirrored(quick, tmp_path):
    write_folder(tmp_path / "data" / "train", 40)
    write_folder(tmp_path / "data" / "test", 30, start=100)
    write_folder(tmp_path / "new", 30, start=200)
    (tmp_path / "copies").mkdir()
    for number, picture in enumerate(flatten(tmp_path / "data" / "train")):
        moved = np.roll(np.array(picture)[:, ::-1], 1, axis=1)
        Image.fromarray(moved).save(tmp_path / "copies" / f"{number}.png")
    new, copies = (
        diptych.evaluate(tmp_path / "data", pictures=tmp_path / name, metrics="copying")["copying"]
        for name in ("new", "copies")
    )
    assert new < 0.3 < 0.9 < copies


def test_text_match_tells_right_captions_from_wrong_ones(quick, cache, tmp_path, monkeypatch):
    monkeypatch.setattr(similarity, "_STEPS", 600)
    monkeypatch.setattr(similarity, "_RATE", 5e-3)
    colours = {"red": (200, 0, 0), "green": (0, 200, 0), "blue": (0, 0, 200), "black": (0, 0, 0)}
    for name, turn in (("data", 0), ("wrong", 1)):
        (tmp_path / name).mkdir()
        for number in range(60):
            colour = tuple(c + number % 50 for c in list(colours.values())[number % 4])
            Image.new("RGB", (64, 64), colour).save(tmp_path / name / f"{number}.png")
            (tmp_path / name / f"{number}.txt").write_text(list(colours)[(number + turn) % 4])
    options = {"pictures": tmp_path / "wrong", "metrics": "similarity,retrieval", "split": "all"}
    found = diptych.evaluate(tmp_path / "data", **options)
    assert (found["retrieval"], found["retrieval_real"]) == (0, 1)
    assert found["similarity"] + 0.15 < found["similarity_real"]
    assert "mpnet" in found.protocol["distance_model"]["caption_features"]

    for path in cache.glob("distance-models/*"):
        path.write_bytes(path.read_bytes()[:-99] + bytes(99))
    assert diptych.evaluate(tmp_path / "data", **options) == found

    monkeypatch.setattr(similarity, "fit_distance_model", None)
    assert diptych.evaluate(tmp_path / "data", **options) == found


def test_the_command_scores_the_held_out_split_with_its_protocol(quick, cli, run):
    metrics = "KID, is_fitted, reconstruction"
    status, out, _ = cli(
        "evaluate", "garden", "--model", run, "--metrics", metrics, "--samples", 20, "--json"
    )
    found = json.loads(out)
    assert status == 0
    assert list(found["scores"]) == list(found["errors"]) == ["kid", "is_fitted", "reconstruction"]
    assert 0 < found["scores"]["reconstruction"] < 1
    assert 1 <= found["scores"]["is_fitted"] <= found["protocol"]["is_fitted"]["classes"] == 7
    held_out = diptych.inspect("garden").to_json()["splits"]["test"]
    assert (found["protocol"]["split"], found["protocol"]["real_pictures"]) == ("test", held_out)


def test_dino_features_do_not_depend_on_the_batch(photos):
    pixels, dino = np.array([Image.open(p) for p in photos[:3]]), extractors.Dino(CPU)
    together = dino(pixels)
    assert together.shape == (3, 384)
    np.testing.assert_allclose(together[1:2], dino(pixels[1:2]), atol=1e-3)
    assert np.abs(together[0] - together[1]).max() > 0.1


def test_dino_sees_the_centre_square_at_112_px():
    dino = extractors.Dino(CPU)
    dino.network = Mock(wraps=dino.network)
    tall = np.zeros((1, 96, 64, 4), np.uint8)  # clear, with black ends
    tall[:, :16, :, 3] = tall[:, -16:, :, 3] = 255
    dino(tall)
    torch.testing.assert_close(dino.network.call_args.args[0], torch.ones(1, 3, 112, 112))


def test_the_2015_extractor_is_never_swapped_for_another(monkeypatch, folder):
    def fail(*arguments, **options):
        raise OSError("no network")

    monkeypatch.setattr(fidelity, "load_state_dict_from_url", fail)
    with pytest.raises(ModelError, match="2015 Inception weights"):
        diptych.evaluate(folder, pictures=folder, split="all", extractor="inception-2015")


def test_the_2015_extractor_passes_pixels_to_torch_fidelity(monkeypatch, photos):
    """With random weights: the real ones are not needed to show the wiring."""
    monkeypatch.setattr(fidelity, "load_state_dict_from_url", lambda *a, **k: {})
    monkeypatch.setattr(fidelity.FeatureExtractorInceptionV3, "load_state_dict", lambda *a: None)
    extractor, pixels = extractors.Inception2015(CPU), np.array([Image.open(photos[0])])
    given = []
    extractor.network.register_forward_pre_hook(lambda module, inputs: given.append(inputs[0]))
    assert extractor.logits(extractor(pixels)).shape == (1, 1008)
    assert torch.equal(given[0], torch.tensor(pixels).permute(0, 3, 1, 2))


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({}, DataError, "--split all"),
        ({"samples": 3}, UsageError, "fewer than 10"),
        ({"metrics": "fdi"}, UsageError, "no metric 'fdi'"),
        ({"extractor": "vgg"}, UsageError, "no extractor"),
        ({"pictures": "."}, UsageError, "Choose one"),
        ({"split": "all", "samples": 10, "metrics": "is_fitted"}, DataError, "two classes"),
    ],
)
def test_what_cannot_be_scored_is_explained(quick, model, folder, options, kind, words):
    with pytest.raises(kind, match=words):
        diptych.evaluate(folder, model, **options)
