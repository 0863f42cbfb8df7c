"""Which folders, files and cells name a split."""

import pickle

import pytest
from data.makers import parquet, png, tar, write

from diptych.data import open_dataset
from diptych.data.splits import KEYWORDS, split_in, split_named, with_held_out

HELD_OUT = [
    *("evaluation", "test_images", "partial-test", "seg_test", "My Test Set", "2017val"),
    *("test", "val2014", "Validation", "dev_1", "test2014_ex"),
]


def sidecar(folder, i):
    return {f"{folder}/{i}.png": i, f"{folder}/{i}.txt": str(i)}


LAYOUTS = {
    "sidecar": sidecar,
    "imagefolder": lambda folder, i: {
        f"{folder}/{i}.png": i,
        f"{folder}/metadata.csv": f"image,text\n{i}.png,{i}",
    },
    "tables in folders": lambda folder, i: {
        f"images/{i}.png": i,
        f"{folder}/captions.csv": f"image,text\n../images/{i}.png,{i}",
    },
    "named tables": lambda folder, i: {f"{i}.png": i, f"{folder}.csv": f"image,text\n{i}.png,{i}"},
    "split column": lambda folder, i: {
        f"{i}/a.png": i,
        f"{i}/metadata.csv": f"image,text,split\na.png,{i},{folder}",
    },
    "parquet": lambda folder, i: {
        f"{folder}/0.parquet": parquet([{"image": png(i), "text": str(i)}])
    },
    "tars in folders": lambda folder, i: {f"{folder}/0.tar": tar(sidecar("x", i))},
    "named tars": lambda folder, i: {f"{folder}.tar": tar(sidecar("x", i))},
    "class-folders": lambda folder, i: {f"{folder}/{i}/a.png": i},
    "stackgan": lambda folder, i: {
        f"{i}.png": i,
        f"{folder}/filenames.pickle": pickle.dumps([f"{i}.png"]),
        f"{folder}/captions.pickle": pickle.dumps({f"{i}.png": [str(i)]}),
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_split_word_among_others_holds_pictures_out(tmp_path, layout):
    make = LAYOUTS[layout]
    for name in HELD_OUT:
        files = make("train", 0) | make("train_2", 1) | make(name, 2) | make("val", 3)
        dataset = open_dataset(write(tmp_path / name, files))
        assert {e.captions[0] for e in dataset.examples if e.split == "test"} == {"2", "3"}, name


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("trained", "held_out"),
    [
        (["images"], ["evaluation"]),
        (["main"], ["hard-test"]),
        (["cats", "dogs", "birds"], ["cats_test"]),
        (["cats", "dogs"], ["holdout-test"]),
        (["car", "bus", "bullet_train"], ["test tube"]),
        (["cats", "dogs", "birds"], ["test_images", "partial-test"]),
        (["train", "contest", "latest", "device", "train_val"], ["test"]),
        (["test_data/train_images"], ["test_data/test_images"]),
        (["my-test/train", "my-test/more"], ["my-test/val"]),
        (["train/test tube", "train/beaker"], ["val/bullet_train"]),
    ],
)
def test_folders_of_captioned_pictures(tmp_path, packed, trained, held_out):
    files = {}
    for i, folder in enumerate(trained + held_out):
        files |= sidecar(folder, i)
    dataset = open_dataset(write(tmp_path, {"a.tar": tar(files)} if packed else files))
    found = sorted((int(e.captions[0]), e.split) for e in dataset.examples)
    assert [split for _, split in found] == ["train"] * len(trained) + ["test"] * len(held_out)


@pytest.mark.parametrize(
    "classes",
    [
        ["car", "bullet_train", "train_station", "test tube"],
        ["car", "bus", "contest", "latest", "test tube"],
        ["blood test", "pregnancy test", "syringe"],
        ["bullet_train", "steam_train"],
    ],
)
def test_classes_with_a_split_word_remain_classes(tmp_path, classes):
    files = {f"{name}/{i}.png": b"" for name in classes for i in range(10)}
    examples = open_dataset(write(tmp_path, files)).examples
    assert {e.label for e in examples} == set(classes)
    by_hash = with_held_out([type(e)(e.name, e.source) for e in examples])
    assert [e.split for e in examples] == [e.split for e in by_hash]


@pytest.mark.parametrize(
    "expected",
    [
        {"seg_train/test tube": ("test tube", "train"), "seg_test/car": ("car", "test")},
        {"test tube/train": ("test tube", "train"), "bullet_train/val": ("bullet_train", "test")},
        {"cat/train": ("cat", "train"), "cat/evaluation": ("cat", "test"), "dog": ("dog", "train")},
        {"cat_train": ("cat", "train"), "cat_test": ("cat", "test"), "dog": ("dog", "train")},
        {"cat": ("cat", "train"), "dog": ("dog", "train"), "hard-test/cat": ("cat", "test")},
    ],
)
def test_classes_and_splits_together(tmp_path, expected):
    dataset = open_dataset(write(tmp_path, {f"{folder}/a.png": b"" for folder in expected}))
    assert {e.name[:-6]: (e.label, e.split) for e in dataset.examples} == expected


def test_a_folder_of_test_pictures_is_no_class(tmp_path):
    names = ["train/cat/a.png", "train/dog/a.png", "test_images/a.png"]
    dataset = open_dataset(write(tmp_path, dict.fromkeys(names, b"")))
    assert [entry.path for entry in dataset.skipped] == ["test_images/a.png"]


@pytest.mark.parametrize("word", KEYWORDS)
def test_every_keyword_is_also_a_bare_name(word):
    assert (
        split_named(word)
        == split_named(f"{word.title()}_2")
        == split_in(f"my-{word}")
        == KEYWORDS[word]
    )
