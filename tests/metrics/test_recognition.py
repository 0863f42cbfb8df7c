"""`kind` and `recognised`, and the benchmark that is built on them."""

import numpy as np
import pytest
from PIL import Image
from quality import summary, table, with_setting
from support import Thumbnail
from yardsticks import COLOURS, garment_colour, new_combinations

import diptych
from diptych import DataError, UsageError
from diptych.data.formats.text import with_article
from diptych.metrics import scoring
from diptych.metrics.estimate import Estimate
from diptych.metrics.features import Features
from diptych.metrics.recognition import Kinds, recognised

PAINTS = {"red": (180, 0, 0), "green": (0, 180, 0), "blue": (0, 0, 180)}


@pytest.fixture(autouse=True)
def quick_judge(monkeypatch):
    monkeypatch.setattr(scoring, "Dino", Thumbnail)


def test_a_drawing_counts_only_for_the_class_that_was_asked_for():
    corners = np.eye(3, dtype=np.float32)
    kinds = Kinds(Features.of(np.repeat(corners, 5, 0)), [c for c in "abc" for _ in range(5)])
    hits = kinds.hits(Features.of(corners[[0, 1, 2, 2]]), ["a", "c", "c", "unknown"])
    assert hits.tolist() == [True, False, True, False]
    assert kinds.real_hits().all()


def test_the_ceiling_comes_from_pictures_that_the_regression_has_not_seen():
    noise, labels = Features.of(np.random.default_rng(0).normal(size=(60, 200))), ["a", "b"] * 30
    kinds = Kinds(noise, labels)
    assert kinds.hits(noise, labels).all()
    assert kinds.real_hits().mean() < 0.7


def test_the_tenth_nearest_picture_is_recognised_and_the_eleventh_is_not():
    angles, lengths = np.arange(30) / 10, np.arange(30, 0, -1)[:, None]
    real = Features.of(lengths * np.stack([np.cos(angles), np.sin(angles)], 1))
    drawn = Features.of(np.array([[1.0, 0]] * 4))
    assert recognised(drawn, real, [{0}, {9}, {10}, {20, 3}]).tolist() == [True, True, False, True]


def paint(folder, count, turn=0, captions=True, classes=True):
    """Plain pictures. Each has the class and the caption of the one that is `turn` further on."""
    for number in range(count):
        name = list(PAINTS)[(number + turn) % 3]
        home = folder / name if classes else folder
        home.mkdir(parents=True, exist_ok=True)
        colour = tuple(c + number for c in list(PAINTS.values())[number % 3])
        Image.new("RGB", (32, 32), colour).save(home / f"{number}.png")
        if captions:
            (home / f"{number}.txt").write_text(f"{name} number {number + turn}")
    return folder


@pytest.fixture(scope="module")
def paints(tmp_path_factory):
    return paint(tmp_path_factory.mktemp("paints"), 51)


@pytest.mark.parametrize(("turn", "share"), [(0, 1), (1, 0)])
def test_evaluate_tells_right_pictures_from_wrong_ones(paints, tmp_path, turn, share):
    pictures = paint(tmp_path, 12, turn, classes=False)
    found = diptych.evaluate(paints, pictures=pictures, metrics="kind,recognised", split="all")
    assert found == {"kind": share, "kind_real": 1, "recognised": share}


def test_a_models_sample_should_have_the_class_of_its_caption(paints, model, monkeypatch):
    def draw(model, texts, seed):
        return (Image.new("RGB", (64, 64), PAINTS[text.split()[0]]) for text in texts)

    monkeypatch.setattr("diptych.metrics.evaluation.draw_samples", draw)
    assert diptych.evaluate(paints, model, metrics="kind", samples=12, split="all")["kind"] == 1


def test_sets_that_do_not_suit_are_refused(paints, folder, tmp_path):
    unnamed = paint(tmp_path, 50, captions=False)
    for data, pictures, metric, words in [
        (folder, folder, "kind", "two classes"),
        (paints, folder, "kind", "class of every scored picture"),
        (folder, folder, "recognised", "50 pictures or more"),
        (unnamed, unnamed, "recognised", "about one picture for each caption"),
        (paints, folder, "recognised", "caption of a real one"),
    ]:
        with pytest.raises(DataError, match=words):
            diptych.evaluate(data, pictures=pictures, metrics=metric, split="all")


def test_the_benchmarks_prompts():
    learned = ["red heart", "blue book", "OK hand"]
    names = [*learned, "blue heart", "green heart", "ok, hand"]
    assert new_combinations(names, learned) == ["blue heart"]
    asked = list(map(with_article, ["dress", "red shoes", "orange dahlia"]))
    assert asked == ["a dress", "red shoes", "an orange dahlia"]


def test_the_benchmark_names_the_colour_in_the_middle():
    for colour in (*COLOURS, "grey"):
        picture = Image.new("RGB", (64, 85), "purple")
        picture.paste("hotpink" if colour == "pink" else colour, (16, 21, 48, 64))
        assert garment_colour(np.array(picture)) == (None if colour == "grey" else colour)


def test_the_benchmarks_table_has_the_spread_of_the_seeds():
    seeds = [Estimate(value, 7) for value in (700, 800, 900)]
    assert (summary(seeds), summary(seeds[:1])) == ("800 ± 100", "700 ± 7")
    rows = {"a": [{"kind": Estimate(0.5, 0.01)}], "b": [{"distance": seed} for seed in seeds]}
    assert table("set", rows).splitlines()[2:] == [
        "| a   | 1     | 0.500 ± 0.010 |           |",
        "| b   | 3     |               | 800 ± 100 |",
    ]


def test_the_benchmark_draws_the_same_weights_with_another_setting(model):
    content, seeds = model.encode_text("a red flower"), range(16)
    plain = with_setting(model, "networks.style_match=0")
    assert plain.sample_styles(seeds, content=content).equal(model.sample_styles(seeds))
    assert not model.sample_styles(seeds, content=content).equal(model.sample_styles(seeds))
    with pytest.raises(UsageError, match="Train a model with it"):
        with_setting(plain, "networks.style_match=20")
