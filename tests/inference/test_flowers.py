"""The bundled model does what the README says of it."""

from unittest.mock import Mock

import numpy as np
from controls import colour_accuracy, ground_accuracy, layout_overlap, place_overlap

import diptych


def test_it_is_small_and_credited(flowers):
    assert sum(path.stat().st_size for path in flowers.path.iterdir()) <= 12_000_000
    card = (flowers.path / "README.md").read_text(encoding="utf-8")
    assert flowers.record.command in card
    assert all(words in card for words in ("Nilsback", "Reed", "research"))


def test_text_sets_the_colour(flowers):
    assert np.mean(list(colour_accuracy(flowers, samples=3).values())) >= 0.95


def test_style_sets_the_layout(flowers, real_data):
    assert np.mean(list(layout_overlap(flowers, real_data / "oxford102", 24).values())) >= 0.78


def test_style_sets_the_ground(flowers, real_data):
    assert np.mean(list(ground_accuracy(flowers, real_data / "oxford102", 3).values())) >= 0.5


def test_subjects_go_where_they_are_placed(flowers):
    assert np.mean(list(place_overlap(flowers, 6).values())) >= 0.6


def test_each_prompt_is_tokenised_once():
    model = diptych.load(device="cpu")
    tokenizer = model.networks.text.tokenizer = Mock(wraps=model.networks.text.tokenizer)
    model.generate(["red", "a blue daisy", "red"], n=2)
    encoded = [call.args for call in tokenizer.method_calls if call[0].startswith("encode")]
    assert encoded == [("red",), ("a blue daisy",)]
