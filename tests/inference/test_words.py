"""A model knows which words it learned."""

import json
import shutil

import pytest
from PIL import Image
from support import contents, same, write_folder

import diptych
from diptych import UsageError
from diptych.inference.words.reading import Reader
from diptych.inference.words.word_list import count_words

CAPTIONS = [
    *("a red dress", "Grey pants", "a white T-shirt", "a longsleeve, in beige", "blue shorts"),
    *("a large piñata", "a daisy with leaves at its center", "a couch", "a picture of a harbour"),
    *("красная роза", "赤い花"),
]


@pytest.fixture
def reader(model):
    def made(captions=CAPTIONS, inherited=(), encoder="minilm"):
        return Reader(count_words(captions, inherited), model.networks.text, encoder)

    return made


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("A RED Dress, please!", "a red dress, please!"),
        ("gray dresses", "grey dress"),
        ("the Centre of a harbor", "the center of a harbour"),
        ("daisies' leaf", "daisy' leaves"),
        ("a pinata's colour", "a piñata's colour"),
        ("tshirts and a shirt", "t-shirt and a shirt"),
        ("a long sleeve or long-sleeves", "a longsleeve or longsleeve"),
        ("a t shirt", "a t-shirt"),
        ("red-gray", "red-grey"),
        ("花が赤い", "花が赤い"),
        (" “red”\n→ dress\u200bpants ", "“red” dress pants"),
        ("赤いdress", "赤い dress"),
    ],
)
def test_other_forms_of_a_word_are_read_as_the_learned_one_without_remark(reader, typed, read):
    reading = reader().check([typed])
    assert (reading.prompts, reading.remarks) == ([read], [])


@pytest.mark.parametrize(
    ("typed", "read"),
    [("crimson", "red"), ("frocks", "dress"), ("sofa", "couch"), ("красный", "красная")],
)
def test_a_synonym_is_read_as_the_learned_word(reader, typed, read):
    reading = reader().check([f"a {typed}"])
    assert (reading.prompts, reading.synonyms) == ([f"a {read}"], {typed: read})
    assert reading.remarks == [f'Reading "{typed}" as "{read}".']


@pytest.mark.parametrize(
    ("typed", "read", "named"),
    [
        ("a zebra's red dress", "a red dress", '"zebra", so it is'),
        ("red-zebra-grey zebra-pants", "red grey pants", '"zebra", so it is'),
        ("not 12 blue shorts 🚂!", "blue shorts !", '"not", "12" and "🚂", so they are'),
    ],
)
def test_other_words_are_named_and_left_out(reader, typed, read, named):
    reading = reader().check([typed])
    assert reading.prompts == [read]
    assert reading.remarks == [f"This model did not learn {named} left out."]


@pytest.mark.parametrize(
    "typed",
    [
        "a picture of a locomotive",
        "eine rote Blume",
        "the",
        "?",
        "🚂",
        "火车",
        "small",
        "black",
        "short",
    ],
)
def test_a_prompt_without_a_learned_word_is_refused(reader, typed):
    with pytest.raises(UsageError, match=r"such as: dress, pants, t-shirt, .*, red, grey, white"):
        reader().check([typed])


def test_a_refusal_guesses_at_a_typo(reader):
    with pytest.raises(UsageError, match='Did you mean "daisy"'):
        reader().check(["a diasy"])


def test_a_caption_of_fillers_is_a_prompt(reader):
    reading = reader(["A", "b"]).read(["a", "the", "a zebra"])
    assert (reading.refused, reading.prompts) == ([1, 2], ["a", "the", "a zebra"])


def test_the_multilingual_encoder_gets_every_prompt_as_it_is(reader):
    reading = reader(encoder="multilingual").check(["ein Kleid", "dresses"])
    assert (reading.prompts, reading.unknown) == (["ein Kleid", "dresses"], ["kleid"])


def test_a_word_that_is_rare_in_a_large_set_is_a_slip_unless_such_words_are_its_subjects():
    assert "flwoer" in count_words(["a flower"] * 3_000 + ["a flwoer"]).counts
    assert "flwoer" not in count_words(["a flower"] * 30_000 + ["a flwoer"]).counts
    assert len(count_words([f"icon n{number}" for number in range(10_000)]).counts) == 10_001


def test_the_commonest_words_are_offered_in_one_form():
    words = count_words(["the petals of a rose", "the Petals", "the petal, the colour", "a b"])
    assert words.commonest(3) == ["petals", "rose"]
    words = count_words(["a dark red and blue one"] * 3 + ["hat", "can", "cap"])
    assert words.commonest(4) == ["one", "hat", "can", "dark"]


def test_a_run_counts_only_the_captions_that_it_learns_from(tmp_path, model):
    """It also knows the words of its source, when it is resumed without that."""
    write_folder(tmp_path / "data" / "train", 3, caption="a red <b>weed</b>")
    write_folder(tmp_path / "data" / "test", 1, start=3, caption="a thistle")
    options = {"settings": {"train.batch": 2}, "device": "cpu"}
    diptych.train(tmp_path / "data", tmp_path / "run", steps=1, start_from=model, **options)
    tuned = diptych.train(tmp_path / "data", tmp_path / "run", steps=2, **options)
    assert tuned.words.counts == {"b": 6, "a": 3, "red": 3, "weed": 3}
    reading = tuned.read_words(["petals", "a thistle"])
    assert (reading.inherited, reading.refused) == (["petals"], [1])
    assert "The commonest are:\n\nweed, red\n" in (tuned.path / "README.md").read_text("utf-8")


def test_the_command_draws_a_synonym_and_names_the_unknown(cli, run, model, tmp_path):
    typed = "Crimson petals by a Locomotive"
    status, out, err = cli("generate", typed, "--model", run, "--out", tmp_path, "--json")
    found = json.loads(out)
    assert (status, found["unknown_words"]) == (0, ["locomotive"])
    assert found["synonyms"] == {"crimson": "red"}
    left_out = 'This model did not learn "locomotive", so it is left out.'
    assert err == f'Reading "crimson" as "red".\n{left_out}\n'
    picture = Image.open(found["pictures"][0]["path"])
    assert picture.text["prompt"] == found["pictures"][0]["prompt"] == typed
    assert same([picture], model.without_words().generate("red petals by a"))
    assert model.encode_text("crimson").equal(model.encode_text("red"))
    assert not model.encode_text("crimson").equal(model.without_words().encode_text("crimson"))


def test_one_bad_prompt_of_a_file_is_named_and_nothing_is_drawn(cli, run, tmp_path):
    (tmp_path / "p.txt").write_text("red\na locomotive\nwhite\nein Zug")
    options = ["--model", run, "--out", tmp_path / "out"]
    status, _, err = cli("generate", "--prompts", tmp_path / "p.txt", *options)
    assert status == 2
    assert '"a locomotive" (prompt 2 of 4). The same goes for 1 more' in err
    assert "quotes" not in err and "in quotes" in cli("generate", "a", "red", *options)[2]
    assert not (tmp_path / "out").exists()


def test_every_prompt_that_is_drawn_is_checked_and_no_other(model, photos, capsys):
    with pytest.raises(UsageError, match=r'locomotive" \(the style prompt\)'):
        model.stream("red", style_prompt="a locomotive")
    with pytest.raises(UsageError, match="locomotive"):
        model.interpolate(*photos[:2], prompt="a locomotive")
    model.encode_text(["a locomotive", "crimson"])
    assert capsys.readouterr().err == ""


def test_a_model_without_a_list_takes_any_prompt_until_it_is_given_one(cli, run, tmp_path):
    copy = shutil.copytree(run / "model", tmp_path / "model")
    before = contents(copy)["model.safetensors"]
    command = ["generate", "a locomotive", "--model", copy, "--out", tmp_path / "out", "--json"]
    diptych.add_words(copy, [])
    status, out, err = cli(*command)
    assert (status, list(json.loads(out)), err) == (0, ["pictures"], "")
    assert "words.json" not in [
        *contents(copy),
        *(copy / "README.md").read_text("utf-8").split("`"),
    ]
    diptych.add_words(copy, ["an owl"])
    assert cli(*command)[2].endswith("such as: owl.\n")
    assert contents(copy)["model.safetensors"] == before
