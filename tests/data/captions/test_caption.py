"""`diptych caption`: the table, and the captioner."""

import csv
import json

import pytest
from data.makers import captions, prepared, sidecar_set, swatches, tar, write

import diptych
from diptych.data import open_dataset
from diptych.data.captions import captioner
from diptych.training.run.data_record import data_change, describe


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def in_folders(*folders):
    return {f"{folder}/{i}.png": i for folder in folders for i in range(4)}


@pytest.mark.parametrize(
    ("files", "extra"),
    [
        (in_folders("train/cat", "train/dog", "val/cat", "test_images"), []),
        (in_folders("cat", "dog") | {"cat/0.txt": "my cat\nTom", "dog/9.png": b"junk"}, []),
        (in_folders("car", "bus", "test"), ["split"]),
        (in_folders("x") | {"metadata.csv": "image,text,class\nx/0.png,an owl,=a"}, ["label"]),
        ({"a.png": 0, "a.txt": "mine", "b.png": 1, "b.txt": "also mine", "c.png": 2}, []),
    ],
)
def test_the_table_changes_nothing_that_training_sees(tmp_path, files, extra):
    def seen(data):
        return [(e.name, e.captions, e.label, e.split) for e in data.examples]

    before = prepared(write(tmp_path, files), size=diptych.inspect(tmp_path).prepared.frame)
    table = diptych.caption(tmp_path, tmp_path / "captions.csv").path
    after = diptych.inspect(tmp_path).prepared
    assert rows(table)[0] == ["file_name", "text", *extra]
    assert (after.dataset.format, seen(after)) == ("table", seen(before))
    assert data_change(describe(before), after) is None


def test_no_cell_is_a_formula_and_each_reads_back(tmp_path):
    texts = ["=1+1", "+a", "- b", "@c", "'=d", "'tis", 'é, "花"; x', "['a', 'b']"]
    files = {f"={i}.png": i for i in range(len(texts))} | {"-owl/ @x.png": 0, "=fox/y.png": 1}
    write(tmp_path, files | {f"={i}.txt": text for i, text in enumerate(texts)})
    result = diptych.caption(tmp_path, tmp_path / "captions.csv")
    assert result.path.read_bytes().startswith(b"\xef\xbb\xbffile_name,text\r\n")
    assert not [cell for row in rows(result.path) for cell in row if cell.lstrip()[0] in "=+-@"]
    found = captions(open_dataset(tmp_path))
    assert found == captions(result)
    assert [found[f"={i}.png"] for i in range(len(texts))] == [(text,) for text in texts]


def test_only_an_untouched_table_is_replaced_without_force(tmp_path, cli):
    table = swatches(tmp_path, {"owl.png": "red"}) / "captions.csv"
    command = ("caption", tmp_path, "--out", table)
    assert cli(*command)[0] == 0
    swatches(tmp_path, {"fox.png": "blue"})
    assert json.loads(cli(*command, "--json")[1])["made_up"]["pictures"] == 2
    table.write_bytes(corrected := table.read_bytes().replace(b"a red owl", b"a barn owl"))
    status, _, error = cli(*command)
    assert (status, "--force" in error, table.read_bytes()) == (2, True, corrected)
    assert captions(prepared(tmp_path))["owl.png"] == ("a barn owl",)
    assert cli(*command, "--force")[0] == 0
    assert rows(table)[1:] == [["fox.png", "a blue fox"], ["owl.png", "a red owl"]]


def test_the_few_pictures_that_training_would_skip_get_a_row(tmp_path):
    swatches(sidecar_set(tmp_path, 20), {"owl.png": "red"})
    diptych.caption(tmp_path, tmp_path / "captions.csv")
    assert captions(open_dataset(tmp_path))["owl.png"] == ("a red owl",)


@pytest.mark.parametrize(
    ("files", "out", "message"),
    [
        ({"a.png": 0}, "a.png", "ends in .csv"),
        ({"a.png": 0}, "a.png/t.csv", "is a file"),
        ({"a.png": 0, "bills.csv": "1,2"}, "bills.csv", "--force"),
        ({"a.tar": tar({"a.png": 0})}, "t.csv", "not plain files"),
    ],
)
def test_what_cannot_be_written_is_refused(tmp_path, files, out, message):
    with pytest.raises(diptych.DiptychError, match=message):
        diptych.caption(write(tmp_path, files), tmp_path / out)


def test_a_stopped_captioner_goes_on_and_leaves_own_captions_alone(tmp_path, monkeypatch, cache):
    answers = ["", "=A fox. It sits.", None, "The image shows a barn owl. It is"]

    def describe(picture, request):
        if (answer := answers.pop()) is None:
            raise KeyboardInterrupt
        return answer

    monkeypatch.setattr(captioner, "_load", lambda *_: describe)
    swatches(sidecar_set(tmp_path, 1), dict.fromkeys(["a.png", "b.png", "c.png"], "red"))
    with pytest.raises(KeyboardInterrupt):
        diptych.caption(tmp_path, tmp_path / "captions.csv", captioner="some/model")
    for journal in cache.glob("captions/*/journal.jsonl"):
        journal.write_bytes(journal.read_bytes() + b'["half a')
    for _ in range(2):
        diptych.caption(tmp_path, tmp_path / "captions.csv", captioner="some/model")
    found = [text for (text,) in captions(open_dataset(tmp_path)).values()]
    assert found == ["picture 0", "a barn owl", "=A fox", "something red"]


@pytest.fixture
def tiny_captioner(tmp_path):
    """A vision-language model with a few random weights, which can only say "owl"."""
    import transformers as hf
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = Tokenizer(models.WordLevel({"owl": 0, "<image>": 1}, unk_token="owl"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    small = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    small |= {"num_attention_heads": 1}
    config = hf.LlavaConfig(
        vision_config=hf.CLIPVisionConfig(**small, image_size=8, patch_size=8),
        text_config=hf.LlamaConfig(**small, vocab_size=2, eos_token_id=None),
        image_token_index=1,
    )
    model = hf.LlavaForConditionalGeneration(config)
    model.lm_head.weight.data.zero_()
    model.save_pretrained(tmp_path / "model")
    hf.LlavaProcessor(
        hf.CLIPImageProcessor(size={"shortest_edge": 8}, crop_size=8),
        hf.PreTrainedTokenizerFast(tokenizer_object=words, additional_special_tokens=["<image>"]),
        patch_size=8,
        chat_template="<image> describe",
    ).save_pretrained(tmp_path / "model")
    return tmp_path / "model"


def test_a_captioner_runs_through_transformers_but_not_its_own_code(tmp_path, tiny_captioner, cli):
    data, table = swatches(tmp_path / "data", {"a.png": "red"}), tmp_path / "t.csv"
    assert cli("caption", data, "--out", table, "--captioner", tiny_captioner)[0] == 0
    assert rows(table)[1] == ["a.png", " ".join(["owl"] * captioner._MOST_TOKENS)]
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    write(tmp_path / "own", {"config.json": json.dumps(own), "own.py": "raise SystemExit(9)"})
    for repo, cause in [(tmp_path / "own", "code of its own"), (data, "SmolVLM")]:
        status, _, error = cli("caption", data, "--out", table, "--captioner", repo)
        assert (status, cause in error) == (1, True)
