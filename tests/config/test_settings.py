import dataclasses
import json
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st
from support import RECIPES

from diptych import UsageError
from diptych.config.settings import parse_assignments, read_toml, settings_of
from diptych.recipes.configs import defaults_of, make_config

CLEAN = 'size = 32\n[train]\nbatch = 8\ngenerator_rate = 0.002\n[text]\nencoder = "multilingual"\n'
quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def from_toml(tmp_path, content):
    path = tmp_path / "settings.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return make_config(read_toml(path))


@pytest.mark.parametrize(
    "form",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "# My run\n\n" + CLEAN.replace("\n", "\n\n\t"),
        CLEAN.replace("[train]", "[Train]").replace("batch", "BATCH").replace("multi", "Multi"),
        CLEAN.replace("generator_rate", "generator-rate").replace("32", '"32"'),
        'size = 32\ntrain.batch = 8\n"train.generator rate" = 2e-3\ntext.encoder = "multilingual"',
    ],
)
def test_forms_of_one_file_agree(tmp_path, form):
    config = from_toml(tmp_path, form)
    assert (config.size, config.train.batch, config.train.generator_rate) == (32, 8, 0.002)
    assert config.text.encoder == "multilingual"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("My run\nsize = 32", "line 1"),
        ("train.generator_rate = 0,002", "point in decimals"),
        ("size = 32\nSize = 64", "size is given twice"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("train.batch = true", "whole number"),
        ("seed = 1\nsize =\xa032", "line 2, column 7, has a no-break space"),
        ("\u200bsize = 32", "zero width space"),
        ("recipe = “fast”", "left double quotation mark"),
        ("train = 3", "no setting 'train'"),
    ],
)
def test_a_faulty_file_is_explained(tmp_path, content, words):
    with pytest.raises(UsageError, match=words):
        from_toml(tmp_path, content)


@pytest.mark.parametrize(
    ("assignment", "words"),
    [
        ("text.encodr=minilm", "nearest is 'text.encoder'"),
        ("batch=8", "nearest is 'train.batch'"),
        ("train.steps=2", "nearest is 'steps', which in TOML goes above"),
        ("train.size=32", "nearest is 'size'"),
        ("train.lr=0.1", "nearest is 'train.generator_rate'"),
        ("text.encoder=clip", "one of: auto, minilm"),
        ("size=480", "nearest that works is 256"),
        ("size=48 by 64", "WxH such as 48x64"),
        ("train.batch=1", "from 2 to"),
        ("train.batch=2.5", "whole number"),
        ("loss.dual=nan", "0.0 or more"),
        ("loss.dual=inf", "0.0 or more"),
        ("train.batch", "has no value"),
    ],
)
def test_a_faulty_assignment_is_explained(assignment, words):
    with pytest.raises(UsageError, match=words):
        make_config(parse_assignments([assignment]))


@quick
@given(st.integers(2, 4096), st.floats(0, 1), st.sampled_from([32, 64, 128, 256]))
def test_a_config_survives_every_way_of_writing_it(batch, averaging, size):
    config = make_config({"train.batch": batch, "train": {"averaging": averaging}, "size": size})
    assert (config.train.batch, config.train.averaging, config.size) == (batch, averaging, size)
    assert make_config(json.loads(json.dumps(dataclasses.asdict(config)))) == config
    typed = [f"{name}={value}" for name, value in settings_of(config).items()]
    assert make_config(parse_assignments(typed)) == config


@quick
@given(
    st.sampled_from(list(RECIPES)),
    st.sampled_from(sorted({name for r in RECIPES for name in defaults_of(r)})) | st.text(),
    st.text() | st.floats().map(str),
)
def test_any_assignment_is_taken_with_its_type_or_refused(recipe, name, value):
    try:
        found = settings_of(make_config(parse_assignments([f"recipe={recipe}", f"{name}={value}"])))
    except UsageError:
        return
    assert {k: type(v) for k, v in found.items()} == {
        k: type(v) for k, v in defaults_of(recipe).items()
    }


def test_a_setting_of_another_recipe_is_refused_with_its_owner():
    with pytest.raises(UsageError, match="cycle_form' in the hdgan recipe, only in paper"):
        make_config({"recipe": "HDGAN", "loss.cycle_form": "l1"})
    with pytest.raises(UsageError, match=r"nearest is 'train\.rate'"):
        make_config({"recipe": "paper", "train.lr": 0.1})


def test_the_example_config_is_one_of_the_papers_recipe():
    given = read_toml(Path(__file__).parents[2] / "examples" / "paper-mnist.toml")
    del given["steps"]
    assert make_config(given).recipe == "paper"
