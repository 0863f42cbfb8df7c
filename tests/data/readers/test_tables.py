import csv
import io
import itertools
import json
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pytest
from data.makers import GIVEN, captions, parquet, png, prepared, reasons, training_view, write
from hypothesis import given, settings, strategies as st

from diptych.data import DataOptions, open_dataset
from diptych.runtime.errors import DataError

PICTURES = {"a.png": 0, "sub/café b.png": 1}
CLEAN = {"a.png": ("red, round", "big"), "sub/café b.png": ("blue",)}
ROWS = 'a.png,"red, round"\na.png,big\nsub/café b.png,blue\n'
RECORDS = [
    {"file_name": "a.png", "text": ["red, round", "big"]},
    {"file_name": "sub/café b.png", "text": ["blue"]},
]
LINES = "\n".join(map(json.dumps, RECORDS))


FORMS = {
    "clean": ("metadata.csv", "file_name,text\n" + ROWS),
    "bom and crlf": ("metadata.csv", ("\ufefffile_name,text\n" + ROWS).replace("\n", "\r\n")),
    "blank rows": ("metadata.csv", "\nfile_name,text\n,\n\n" + ROWS + ",\n"),
    "title": ("metadata.csv", "Image, text and more\n\nFile Name,Caption\n" + ROWS),
    "spaces at line ends": ("metadata.csv", ("image, text\n" + ROWS).replace("\n", "  \n")),
    "no header": ("metadata.csv", ROWS),
    "other language": ("metadata.csv", "Bild,Beschreibung\n" + ROWS),
    "joined files": ("metadata.csv", "image,prompt\n" + ROWS + "image,prompt\n"),
    "backslash": ("metadata.csv", "image,text\n" + ROWS.replace("sub/", ".\\sub\\")),
    "decomposed accent": ("metadata.csv", "image,text\n" + ROWS.replace("é", "e\u0301")),
    "other case": ("metadata.csv", "image,text\n" + ROWS.replace("a.png", "A.PNG")),
    "no endings": ("metadata.csv", "image,text\n" + ROWS.replace(".png", "")),
    "semicolons": (
        "metadata.csv",
        "sep=;\ntext;image\nred, round;a.png\nbig;a.png\nblue;sub/café b.png",
    ),
    "tabs": (
        "metadata.tsv",
        "\timage\ttext\n0\ta.png\tred, round\n1\ta.png\tbig\n2\tsub/café b.png\tblue",
    ),
    "python list": ("metadata.csv", "image;text\na.png;['red, round', 'big']\nsub/café b.png;blue"),
    "numpy list": ("metadata.csv", "image;text\na.png;['red, round' 'big']\nsub/café b.png;blue"),
    "any name": ("My Captions.csv", "file_name,text\n" + ROWS),
    "flickr": ("captions.txt", "image,caption\n" + ROWS),
    "jsonl": ("metadata.jsonl", LINES),
    "jsonl, bom and crlf": ("metadata.jsonl", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
    "jsonl, headers": (
        "metadata.jsonl",
        LINES.replace("file_name", "Image").replace("text", "Prompt"),
    ),
    "jsonl, blank records": ("metadata.jsonl", LINES + '\n{}\n{"file_name": "", "text": []}'),
    "parquet, blank row": ("metadata.parquet", parquet([*RECORDS, {}])),
    "jsonl as json": ("metadata.json", LINES),
    "json list": ("metadata.json", json.dumps(RECORDS, indent=1)),
    "json object": ("captions.json", json.dumps(CLEAN, indent=1)),
    "coco's form": (
        "annotations.json",
        json.dumps(
            {
                "images": [{"id": name, "file_name": name} for name in CLEAN],
                "annotations": [{"image_id": n, "caption": c} for n in CLEAN for c in CLEAN[n]],
            }
        ),
    ),
    "parquet": ("metadata.parquet", parquet(RECORDS)),
    "parquet, headers and rows": (
        "list.parquet",
        parquet(
            [{"File Name": n.replace("/", "\\"), "Caption": c} for n in CLEAN for c in CLEAN[n]]
        ),
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_read_like_the_clean_table_by_folder_and_by_file(tmp_path, form):
    name, content = FORMS[form]
    write(tmp_path, PICTURES | {name: content})
    for data in (tmp_path, tmp_path / name):
        dataset = open_dataset(data)
        assert (captions(dataset), dataset.skipped) == (CLEAN, ())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("metadata.csv", "image,text,prompt\na.png,x,y", "'text' or 'prompt'.*--caption-column"),
        ("metadata.csv", "image,caption,caption_2\na.png,x,y", "--caption-column"),
        ("metadata.csv", "image,text,text\na.png,x,y", "--caption-column"),
        ("metadata.csv", "image,en,fr\na.png,x,y", "'image', 'en', 'fr'.*--caption-column"),
        ("metadata.csv", "old,new,text\na.png,a.png,x", "'old' or 'new'.*--picture-column"),
        ("metadata.csv", "image,width\na.png,3", "No column.*captions"),
        ("metadata.csv", 'image,text\na.png,"open\nb.png,x', "line 2.*quotes"),
        ("metadata.csv", "image,text\na.png,café".encode("cp1252"), "not UTF-8"),
        ("metadata.csv", "image,text\na.png,x".encode("utf-16"), "not UTF-8"),
        ("captions.csv", "image,text\na.png,café".encode("cp1252"), "not UTF-8"),
        ("metadata.csv", "", "file_name,text"),
        ("metadata.jsonl", LINES + "\n{oops", "line 3"),
        ("metadata.jsonl", LINES + "\n7", "line 3.*not a record"),
        ("metadata.jsonl", "[" * 100_000, "not usable JSON"),
        ("metadata.parquet", parquet(RECORDS)[:-9], "not a sound parquet"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unclear_tables_are_refused_with_the_cause(tmp_path, name, content, message):
    with pytest.raises(DataError, match=message):
        open_dataset(write(tmp_path, PICTURES | {name: content}))


def test_options_choose_the_columns(tmp_path):
    write(tmp_path, {"a.png": 0, "metadata.csv": "old,new,en,fr\nb.png,a.png,cat,chat"})
    options = DataOptions(picture_column="new", caption_column="FR")
    assert captions(open_dataset(tmp_path, options)) == {"a.png": ("chat",)}
    with pytest.raises(DataError, match=r"no column 'de'.*'en', 'fr'"):
        open_dataset(tmp_path, DataOptions(picture_column="new", caption_column="de"))


def test_each_faulty_row_is_named(tmp_path):
    good = {f"good{i}.png": i for i in range(6)}
    rows = [f"{name},fine" for name in good]
    rows += ["comma.png,red, round", "empty.png,", "gone.png,x", "long.png," + "x" * 5001, ",x"]
    files = dict.fromkeys(["comma.png", "empty.png", "long.png", "unlisted.png"], 0)
    write(tmp_path, good | files | {"metadata.csv": "\n".join(["image,text", *rows])})
    found = reasons(open_dataset(tmp_path, GIVEN))
    expected = {
        "comma.png": "line 8 of metadata.csv has more cells",
        "empty.png": "empty",
        "gone.png": "no such file",
        "long.png": "5,000 characters",
        "metadata.csv, line 12": "names no picture",
        "unlisted.png": "no caption",
    }
    assert found.keys() == expected.keys()
    assert all(expected[path] in found[path] for path in found)


def test_a_caption_of_tags_is_not_taken_for_a_header(tmp_path):
    write(tmp_path, {"a.png": 0, "metadata.tsv": "image\ttext\na.png\tphoto, image, text"})
    assert captions(open_dataset(tmp_path)) == {"a.png": ("photo, image, text",)}


def test_quotes_in_plain_tsv_are_text(tmp_path):
    write(tmp_path, {"a.png": 0, "metadata.tsv": 'image\ttext\na.png\t"Stop" sign'})
    assert captions(open_dataset(tmp_path)) == {"a.png": ('"Stop" sign',)}


def tiles(folder, delimiter, texts, order=1, ending=".png"):
    rows = [("file_name", "text"), *((f"{i}{ending}", text) for i, text in enumerate(texts))]
    table = "\n".join(delimiter.join(row[::order]) for row in rows)
    return write(folder, {f"{i}.png": b"" for i in range(len(texts))} | {"metadata.csv": table})


@pytest.mark.parametrize("ending", [".png", ""])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "texts",
    [
        ["red", '"ocean blue', "green", 'a tile of 4"'],
        ["red", '"ocean blue', 'a tile of 4"', "green"],
        ["red", '"ocean blue', '"lime green', "orange"],
        ["red", '"ocean blue', "green"],
    ],
)
def test_stray_quotes_swallow_no_rows(tmp_path, texts, order, ending):
    dataset = open_dataset(tiles(tmp_path / "tsv", "\t", texts, order, ending))
    assert [e.captions for e in dataset.examples] == [(text,) for text in texts]
    with pytest.raises(DataError, match="line 3,"):
        open_dataset(tiles(tmp_path / "csv", ",", texts, order, ending))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_a_quoted_cell_may_have_several_lines(tmp_path, delimiter, order):
    texts = ['"red,\n\nround, ""big"""', '"a copy of\n0.png"']
    dataset = open_dataset(tiles(tmp_path, delimiter, texts, order))
    assert list(captions(dataset).values()) == [('red, round, "big"',), ("a copy of 0.png",)]
    with pytest.raises(DataError, match="line 7,"):
        open_dataset(tiles(tmp_path, delimiter, [*texts, '"stray'], order))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_a_huge_cell_costs_only_its_picture(tmp_path, delimiter, order):
    limit = csv.field_size_limit()
    dataset = open_dataset(tiles(tmp_path, delimiter, ["x" * 1_000_000, "red", "blue"], order))
    assert (list(captions(dataset)), csv.field_size_limit()) == (["1.png", "2.png"], limit)
    assert "5,000 characters" in reasons(dataset)["0.png"]


@pytest.mark.parametrize(
    "wrong", ["old/{}.png", "{}.jpg", "C:\\old\\{}.png", "https://example.org/{}.png", "typo{}.png"]
)
def test_a_wrong_path_is_one_fault(tmp_path, wrong):
    paths = ["0.png", "1.png", "2.png", wrong.format(3), wrong.format(4)]
    table = "image,text\n" + "".join(f"{path},x\n" for path in paths)
    write(tmp_path, {f"{i}.png": b"" for i in range(5)} | {"metadata.csv": table})
    dataset = open_dataset(tmp_path)
    assert (len(dataset.examples), sum(not e.expected for e in dataset.skipped)) == (3, 2)
    if "typo" not in wrong:
        assert list(reasons(dataset)) == ["3.png", "4.png"]
        assert paths[3] in reasons(dataset)["3.png"]
    assert len(open_dataset(tmp_path, need_captions=False).examples) == 5


@pytest.mark.parametrize("cell", ["", "https://example.org/x.png", "C:\\old\\x.png"])
def test_a_row_that_means_no_picture_of_the_set_excuses_no_uncaptioned_one(tmp_path, cell):
    table = f"image,text\n0.png,x\n1.png,x\n{cell},x"
    write(tmp_path, {f"{i}.png": b"" for i in range(3)} | {"metadata.csv": table})
    dataset = open_dataset(tmp_path, GIVEN)
    assert [entry.expected for entry in dataset.skipped] == [False, False]
    assert "add a row" in reasons(dataset)["2.png"]


def test_a_stray_text_file_does_not_hide_the_table(tmp_path):
    write(tmp_path, PICTURES | {"a.txt": "a note", "list.csv": ROWS})
    assert captions(open_dataset(tmp_path)) == CLEAN


def test_half_an_emoji_is_dropped(tmp_path):
    write(tmp_path, {"a.png": 0, "metadata.jsonl": r'{"image": "a.png", "text": "a cat \ud83d"}'})
    assert captions(open_dataset(tmp_path)) == {"a.png": ("a cat",)}


def test_paths_cannot_lead_outside(tmp_path):
    write(tmp_path, {"secret.png": 9})
    root = write(tmp_path / "set", {f"{i}.png": i for i in range(5)})
    (root / "link.png").symlink_to(tmp_path / "secret.png")
    outside = [
        "../secret.png",
        "x\\..\\..\\secret.png",
        str(tmp_path / "secret.png"),
        "C:\\a.png",
        "link.png",
    ]
    inside = [str(root / "0.png"), "x/../1.png", "2.png", "3.png", "4.png"]
    write(root, {"metadata.csv": "image,text\n" + "".join(f"{p},x\n" for p in outside + inside)})
    dataset = open_dataset(root)
    assert list(captions(dataset)) == [f"{i}.png" for i in range(5)]
    assert all("outside the data set" in reasons(dataset)[path] for path in outside)
    assert "link.png" in captions(open_dataset(root, DataOptions(links="anywhere")))


def test_a_snapshot_in_hugging_faces_cache_is_all_links(tmp_path):
    write(tmp_path / "blobs", {"1": 0, "2": "file_name,text\na.png,x"})
    (tmp_path / "snapshot").mkdir()
    (tmp_path / "snapshot/a.png").symlink_to("../blobs/1")
    (tmp_path / "snapshot/metadata.csv").symlink_to("../blobs/2")
    assert captions(open_dataset(tmp_path / "snapshot/metadata.csv")) == {"a.png": ("x",)}


@pytest.mark.parametrize(
    "tables",
    [
        {
            "train/metadata.csv": "image,text\n1.png,x",
            "validation/metadata.csv": "image,text\n1.png,y",
        },
        {"train.csv": "image,text\n1.png,x", "val.csv": "image,text\n1.png,y"},
        {"all.csv": "image,text\ntrain/1.png,x\nvalidation/1.png,y"},
    ],
)
def test_a_sets_own_split_is_kept(tmp_path, tables):
    dataset = open_dataset(write(tmp_path, {"train/1.png": 0, "validation/1.png": 1} | tables))
    assert [(e.name, e.captions, e.split) for e in dataset.examples] == [
        ("train/1.png", ("x",), "train"),
        ("validation/1.png", ("y",), "test"),
    ]


def test_a_table_never_captions_another_splits_picture(tmp_path):
    tables = {
        "train/metadata.csv": "image,text\n1.png,x",
        "test/metadata.csv": "image,text\n1.png,y",
    }
    dataset = open_dataset(write(tmp_path, {"test/1.png": 0} | tables))
    assert (captions(dataset), list(reasons(dataset))) == ({"test/1.png": ("y",)}, ["train/1.png"])


def test_split_and_label_columns(tmp_path):
    table = "image,text,label,split\na.png,x,cat,test\nb.png,y,dog,train"
    dataset = open_dataset(write(tmp_path, {"images/a.png": 0, "images/b.png": 1, "t.csv": table}))
    assert [(e.label, e.split) for e in dataset.examples] == [("cat", "test"), ("dog", "train")]


def test_class_numbers_may_be_written_as_floats(tmp_path):
    records = [RECORDS[0] | {"label": 3.0}, RECORDS[1] | {"label": float("nan")}]
    dataset = open_dataset(write(tmp_path, PICTURES | {"metadata.json": json.dumps(records)}))
    assert [e.label for e in dataset.examples] == ["3", None]


def test_two_tables_need_a_choice(tmp_path):
    write(
        tmp_path,
        {"a.png": 0, "en.csv": "image,text\na.png,cat", "fr.csv": "image,text\na.png,chat"},
    )
    with pytest.raises(DataError, match=r"en\.csv, fr\.csv"):
        open_dataset(tmp_path)
    assert captions(open_dataset(tmp_path / "fr.csv")) == {"a.png": ("chat",)}


@pytest.mark.parametrize(
    "cell",
    [
        lambda i: {"bytes": png(i), "path": None},
        lambda i: {"bytes": png(i), "path": "../same.png"},
        png,
    ],
)
def test_parquet_with_pictures_inside_reads_like_files(tmp_path, cell):
    rows = [{"image": cell(i), "text": f"picture {i}", "clip": [0.5]} for i in range(50)]
    rows.insert(9, {"image": cell(0), "text": "again", "clip": [0.5]})
    shards = {
        "data/train-00000-of-00001.parquet": parquet(rows[:45], row_group_size=40),
        "data/test-00000-of-00001.parquet": parquet(rows[45:]),
        "preview.png": 99,
    }
    files = {f"{i}.png": i for i in range(50)} | {f"{i}.txt": f"picture {i}" for i in range(50)}
    write(tmp_path / "files", files | {"0.txt": "picture 0\nagain"})
    assert training_view(write(tmp_path / "hub", shards)) == training_view(tmp_path / "files")
    found = prepared(tmp_path / "hub")
    assert (found.dataset.format, len(found.rows("test")), len(captions(found))) == (
        "parquet",
        6,
        50,
    )


def test_parquet_with_paths_gaps_and_class_numbers(tmp_path):
    cells = [{"bytes": png(0), "path": None}, {"bytes": None, "path": "b.png"}, None]
    features = {"label": {"_type": "ClassLabel", "names": ["sea_lion", "cat"]}}
    table = pa.table({"image": cells, "label": [0, 1, 1]}).replace_schema_metadata(
        {"huggingface": json.dumps({"info": {"features": features}})}
    )
    found = prepared(write(tmp_path, {"x.parquet": parquet(table), "b.png": 1}))
    assert captions(found) == {"x.parquet#1": ("sea lion",), "b.png": ("cat",)}
    assert list(reasons(found)) == ["x.parquet, row 3"]


WORDS = st.text("abé花,;|\"'\\.#", min_size=1, max_size=6)
CAPTIONS = st.lists(st.lists(WORDS, min_size=1, max_size=3).map(" ".join), min_size=1, max_size=3)


@settings(max_examples=120, derandomize=True, database=None, deadline=None)
@given(
    texts=st.lists(CAPTIONS, min_size=1, max_size=4),
    header=st.tuples(st.sampled_from(["File Name", "image"]), st.sampled_from(["Caption", "text"])),
    kind=st.sampled_from([",", ";", "\t", "jsonl", "parquet"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    start=st.sampled_from(["", "\ufeff"]),
    title=st.sampled_from([[], [["My pictures, 2024"]], [["Export", ""], ["", ""]]]),
    order=st.sampled_from([1, -1]),
    as_lists=st.booleans(),
)
def test_any_captions_survive_any_dialect(
    texts, header, kind, ending, start, title, order, as_lists
):
    truth = {f"my pics/{i}.png": tuple(text) for i, text in enumerate(texts)}
    rows = [(name, cell) for name in truth for cell in ([truth[name]] if as_lists else truth[name])]
    records = [dict(zip(header, row, strict=True)) for row in rows]
    if kind == "parquet":
        table = {"metadata.parquet": parquet(records)}
    elif kind == "jsonl":
        table = {"metadata.jsonl": start + ending.join(map(json.dumps, records))}
    else:
        text = io.StringIO()
        cells = [header, *((name, str(list(c)) if as_lists else c) for name, c in rows)]
        writer = csv.writer(text, delimiter=kind, lineterminator=ending)
        writer.writerows([*title, *(row[::order] for row in cells)])
        table = {"metadata.csv": start + text.getvalue()}
    with tempfile.TemporaryDirectory() as folder:
        dataset = open_dataset(write(Path(folder), dict.fromkeys(truth, b"") | table))
    assert (captions(dataset), dataset.skipped) == (truth, ())


def calls_to_list(folder):
    """How many functions listing calls: unlike time, the same on any machine."""
    calls = itertools.count()
    sys.setprofile(lambda *_: next(calls))
    try:
        dataset = open_dataset(folder, need_captions=False)
    finally:
        sys.setprofile(None)
    return dataset, next(calls)


@pytest.mark.parametrize(
    ("picture", "table", "cell"),
    [
        ("images/{}/image.jpg", "captions.csv", "{}/image.jpg"),
        ("{}/image.jpg", "captions.csv", "{}/IMAGE"),
        ("{}/images/image.jpg", "{}/metadata.csv", "image.jpg"),
        ("images/{}/image.jpg", "captions.csv", "image.jpg"),
    ],
)
def test_work_grows_in_step_with_pictures_that_share_a_base_name(tmp_path, picture, table, cell):
    work = []
    for count in (50, 400):
        files = {picture.format(i): b"" for i in range(count)}
        for i in range(count):
            above = files.get(table.format(i), "file_name,text\n")
            files[table.format(i)] = f"{above}{cell.format(i)},cat {i}\n"
        dataset, calls = calls_to_list(write(tmp_path / str(count), files))
        work.append(calls)
    assert work[1] < 9 * work[0]
    if "{}" in table + cell:
        assert captions(dataset) == {picture.format(i): (f"cat {i}",) for i in range(400)}


@pytest.mark.parametrize("folder", ["", "images/"])
def test_a_table_finds_pictures_with_any_ending(tmp_path, folder):
    files = {f"{folder}a.dat": 0, f"{folder}b": 1, "captions.csv": "image,text\na.dat,x\nb,y"}
    assert captions(prepared(write(tmp_path, files))) == {
        f"{folder}a.dat": ("x",),
        f"{folder}b": ("y",),
    }
