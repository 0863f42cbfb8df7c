"""What is taken for a caption, in every layout."""

import json

import pytest
from data.makers import GIVEN, captions, parquet, reasons, tar, write

from diptych.data import open_dataset
from diptych.runtime.errors import DataError

PICTURES = {f"{name}.png": b"" for name in "abc"}
TABLE = {"captions.csv": "file_name,text\na.png,red\nb.png,green\nc.png,blue"}
CLEAN = {"a.png": ("red",), "b.png": ("green",), "c.png": ("blue",)}
BOX = "0 0.5 0.5 0.8 0.8\n"
BOXES = {
    "boxes": {"a.txt": BOX, "b.txt": "\ufeff" + BOX * 2, "c.txt": "12 .5 .5 1e-05 1 0.9\r\n"},
    "polygons": {f"{name}.txt": "3" + " 0.123456" * 20_000 for name in "abc"},
    "backgrounds": {"a.txt": "", "b.txt": "\n", "c.txt": BOX, "classes.txt": "cat\ndog"},
    "empty": {f"{name}.txt": "" for name in "abc"},
    "labels": {f"labels/{name}.txt": BOX for name in "abc"} | {"labels/classes.txt": "cat"},
}


@pytest.mark.parametrize("form", BOXES)
def test_boxes_are_never_captions(tmp_path, form, capsys):
    files = PICTURES | BOXES[form]
    real = {f"{name[0]}.caption": text for name, (text,) in CLEAN.items()}
    for name, more in [("table", TABLE), ("sidecar", real)]:
        dataset = open_dataset(write(tmp_path / name, files | more))
        assert (dataset.format, captions(dataset), dataset.skipped) == (name, CLEAN, ())
    assert capsys.readouterr().err == ""
    cause = {"empty": "empty", "labels": "no caption"}.get(form, "boxes")
    for name, alone in [("folder", files), ("tar", {"a.tar": tar(files)})]:
        with pytest.raises(DataError, match=cause):
            open_dataset(write(tmp_path / name, alone), GIVEN)
        assert [e.made_from for e in open_dataset(tmp_path / name).examples] == [""] * 3


def test_boxes_do_not_hide_classes_or_records(tmp_path):
    files = {"cat/a.png": b"", "cat/a.txt": BOX, "dog/b.png": b"", "dog/b.txt": BOX}
    dataset = open_dataset(write(tmp_path / "classes", files))
    assert list(captions(dataset).values()) == [("cat",), ("dog",)]
    sample = {"a.png": b"", "a.txt": BOX, "a.json": '{"caption": "red"}'}
    dataset = open_dataset(write(tmp_path / "tar", {"a.tar": tar(sample)}))
    assert captions(dataset) == {"a.tar/a.png": ("red",)}


@pytest.mark.parametrize("text", ["7", "3 1 4 1 5", "1.5 2.5", "2 cats 0.5 0.5 0.5", "Nan", "none"])
def test_odd_captions_are_still_captions(tmp_path, text):
    dataset = open_dataset(write(tmp_path, {"a.png": b"", "a.txt": text}))
    assert captions(dataset) == {"a.png": (text,)}


@pytest.mark.parametrize(
    ("table", "caption", "remark"),
    [
        ("list.csv", "own", "not list.csv"),
        ("metadata.csv", "red", "not the text files"),
        ("captions.csv", "red", "not the text files"),
    ],
)
def test_a_remark_tells_whether_text_files_or_the_table_won(
    tmp_path, capsys, table, caption, remark
):
    texts = {f"{name}.txt": "own" for name in "abc"}
    write(tmp_path, PICTURES | texts | {table: TABLE["captions.csv"]})
    assert captions(open_dataset(tmp_path))["a.png"] == (caption,)
    assert remark in capsys.readouterr().err
    assert (captions(open_dataset(tmp_path / table)), capsys.readouterr().err) == (CLEAN, "")


def in_each_layout(texts):
    records = [{"file_name": f"{name}.png", "text": text} for name, text in texts.items()]
    beside = PICTURES | {f"{name}.txt": text for name, text in texts.items()}
    coco = {
        "images": [{"id": name, "file_name": f"{name}.png"} for name in texts],
        "annotations": [{"image_id": name, "caption": text} for name, text in texts.items()],
    }
    tables = [
        {"t.csv": "image,text\n" + "".join(f"{n}.png,{t}\n" for n, t in texts.items())},
        {"t.csv": "image,text\n" + "".join(f"{n}.png,{[t]}\n" for n, t in texts.items())},
        {"t.json": json.dumps({f"{name}.png": [text] for name, text in texts.items()})},
        {"t.jsonl": "\n".join(map(json.dumps, records))},
        {"t.parquet": parquet(records)},
        {"captions_train2017.json": json.dumps(coco)},
    ]
    keyed = PICTURES | {f"{n}.json": json.dumps({"caption": t}) for n, t in texts.items()}
    return [*(PICTURES | t for t in tables), beside, {"a.tar": tar(beside)}, {"a.tar": tar(keyed)}]


@pytest.mark.parametrize("mark", ["#N/A", "#REF!", "nan", " NULL ", "None", "<NA>", "\\N", "NA"])
def test_a_missing_value_is_no_caption(tmp_path, mark):
    for i, files in enumerate(in_each_layout({"a": "red", "b": mark, "c": "None left"})):
        dataset = open_dataset(write(tmp_path / str(i), files), GIVEN)
        assert list(captions(dataset).values()) == [("red",), ("None left",)]
        assert [entry.path[-5:] for entry in dataset.skipped] == ["b.png"]


def test_missing_values_in_lists_labels_and_splits(tmp_path):
    table = (
        "image;words;note;label;split\n"
        "a.png;['red', nan, None];N/A;cat;test\nb.png;green;N/A;#N/A;NULL\nc.png;blue;;nan;train"
    )
    dataset = open_dataset(write(tmp_path, PICTURES | {"t.csv": table}))
    assert captions(dataset) == CLEAN
    found = [(e.label, e.split) for e in dataset.examples]
    assert found == [("cat", "test"), (None, "train"), (None, "train")]


@pytest.mark.parametrize("place", ["00000/", "", "tar"])
def test_a_line_break_does_not_split_a_records_caption(tmp_path, place):
    files = {
        "0.jpg": b"",
        "0.txt": "a cat\r\non a mat",
        "0.json": json.dumps({"caption": "a cat\r\non a mat"}),
        "1.jpg": b"",
        "1.txt": "a dog\na terrier",
        "1.json": json.dumps({"caption": "a dog"}),
    }
    files = {"a.tar": tar(files)} if place == "tar" else {place + n: c for n, c in files.items()}
    found = list(captions(open_dataset(write(tmp_path, files))).values())
    assert found == [("a cat on a mat",), ("a dog", "a terrier")]


@pytest.mark.parametrize(
    "members",
    [
        {"a.prompt": "red"},
        {"a.text": "red", "a.json": '{"width": 3}'},
        {"a.json": '{"prompt": "red"}'},
        {"a.json": '{"caption": null, "text": ["red"]}'},
        {"a.json": '{"prompt": "other", "caption": "red"}'},
    ],
)
def test_webdatasets_other_names_for_a_caption(tmp_path, members):
    shard = tar({"a.png": b"", "a.cls": "3\n"} | members)
    (example,) = open_dataset(write(tmp_path, {"a.tar": shard})).examples
    assert (example.captions, example.label) == (("red",), "3")


@pytest.mark.parametrize(
    ("names", "expected"), [({}, "1"), ({"classnames.txt": "cat\nsea_lion"}, "sea lion")]
)
def test_a_class_stands_in_for_a_caption_with_a_remark(tmp_path, capsys, names, expected):
    write(tmp_path, {"a.tar": tar({"a.png": b"", "a.cls": "1"})} | names)
    (example,) = open_dataset(tmp_path).examples
    assert (example.captions, example.label) == ((expected,), "1")
    assert "using their class" in capsys.readouterr().err


@pytest.mark.parametrize(
    "expected",
    [
        {"10_sks dog": "sks dog"},
        {"img/10_sks dog": "sks dog", "reg/1_dog": "dog", "img/100_1girl": "1girl"},
        {"img/10_dog": "dog", "reg/1_dog": "dog"},
        {"1_euro": "1 euro", "2_euro": "2 euro", "10_cent": "10 cent", "50_cent": "50 cent"},
        {"train/1_euro": "1 euro", "train/2_euro": "2 euro", "val/5_cent": "5 cent"},
        {"2023_trip": "2023 trip", "2024_trip": "2024 trip"},
        {"01_cats": "01 cats", "10_dogs": "10 dogs"},
        {"7_eleven": "7 eleven", "bakery": "bakery", "bank": "bank"},
        {"100_FUJI": "100 FUJI", "12_05_2023": "12 05 2023"},
    ],
)
def test_kohyas_repeat_count_is_no_part_of_a_caption(tmp_path, expected):
    dataset = open_dataset(write(tmp_path, {f"{folder}/a.png": b"" for folder in expected}), GIVEN)
    assert {e.name[:-6]: e.captions[0] for e in dataset.examples} == expected


@pytest.mark.parametrize("given", ["", "10_sks dog"])
@pytest.mark.parametrize("written", ["", "a", "ab"])
def test_kohyas_folder_captions_the_pictures_without_a_file(tmp_path, capsys, given, written):
    write(tmp_path / "10_sks dog", PICTURES | {f"{name}.txt": "own" for name in written})
    dataset = open_dataset(tmp_path / given, GIVEN)
    expected = [("own" if name in written else "sks dog",) for name in "abc"]
    assert (list(captions(dataset).values()), reasons(dataset)) == (expected, {})
    assert "'sks dog'" in capsys.readouterr().err
