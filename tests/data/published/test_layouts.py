"""The layouts of Oxford-102, CUB and COCO, and of StackGAN's and Reed et al.'s files for them."""

import json
import pickle
import shutil
import weakref
from collections import Counter

import numpy as np
import pytest
from data.makers import captions, picture, png, prepared, reasons, torch7, write
from PIL import Image
from scipy.io import savemat

from diptych.data import open_dataset
from diptych.data.formats.pickles import read_pickle
from diptych.data.formats.reed import ALPHABET
from diptych.recipes.configs import make_config
from diptych.runtime.errors import DataError

OXFORD = {
    "flowers-102/jpg/image_00001.jpg": 0,
    "flowers-102/jpg/image_00002.jpg": 1,
    "text_c10/class_00021/image_00001.txt": b"red\xff\xfepetals\n\nround\n",
    "text_c10/class_00020/image_00002.txt": "blue",
}
CUB = {
    "CUB_200_2011/images.txt": "1 002.Auk/Auk_0001_1.jpg\r\n2 001.Ani/Ani_0001_2.jpg\r\n"
    "3 003.Jay/gone.jpg\r\n",
    "CUB_200_2011/bounding_boxes.txt": "2 0 0 30 10\n1 10.9 8.2 9.9 12.0\n3 0 0 1 1\n",
    "CUB_200_2011/images/002.Auk/Auk_0001_1.jpg": 0,
    "CUB_200_2011/images/001.Ani/Ani_0001_2.jpg": 1,
    "text_c10/002.Auk/Auk_0001_1.txt": "an auk\nblack",
    "text_c10/001.Ani/Ani_0001_2.txt": "an ani\nglossy",
}
EMBEDDINGS = np.random.default_rng(0).normal(size=(2, 2, 1024)).astype(np.float32)


def splits(dataset):
    return Counter(example.split for example in dataset.examples)


def test_oxford_is_split_by_class_with_or_without_its_label_file(tmp_path):
    expected = [
        ("jpg/image_00001.jpg", ("red petals", "round"), "train", "class_00021"),
        ("jpg/image_00002.jpg", ("blue",), "test", "class_00020"),
    ]
    without = open_dataset(write(tmp_path, OXFORD))
    savemat(tmp_path / "imagelabels.mat", {"labels": [[21, 20, 5]]})
    labelled = open_dataset(tmp_path)
    for dataset in (without, labelled):
        assert [(e.name, e.captions, e.split, e.label) for e in dataset.examples] == expected
    assert list(reasons(labelled)) == ["jpg/image_00003.jpg"]
    listed = open_dataset(write(tmp_path, {"testclasses.txt": "class_00021\r\n"}))
    assert [e.split for e in listed.examples] == ["test", "train"]


SPECIES = {number: f"kind {number}" for number in range(1, 103)} | {21: "Iris"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("oxford102-names.txt", "\n".join(SPECIES.values())),
        ("Names.TXT", "\ufeff" + "".join(f'"{name}"\r\n\r\n' for name in SPECIES.values())),
        ("names.txt", "class;name\n" + "\n".join(f"{n};{name}" for n, name in SPECIES.items())),
        ("cat_to_name.json", json.dumps(dict(reversed(SPECIES.items())))),
    ],
    ids=["plain", "quoted", "numbered", "json"],
)
def test_oxfords_training_captions_get_the_species_from_a_list(tmp_path, name, text):
    captions = {"text_c10/class_00021/image_00001.txt": "this flower is red\nround"}
    write(tmp_path, OXFORD | captions | {name: text.encode()})
    plain = ("this flower is red", "round")
    named = (*plain, "this iris is red", "an iris, round", "an iris")
    for recipe, expected in (("fast", named), ("paper", plain)):
        dataset = open_dataset(tmp_path, make_config({"recipe": recipe}).data)
        assert [example.captions for example in dataset.examples] == [expected, ("blue",)]


def test_a_list_of_species_that_would_shift_the_names_is_refused(tmp_path):
    write(tmp_path, OXFORD | {"names.txt": "\n".join(["Species", *SPECIES.values()])})
    with pytest.raises(DataError, match="has 103 names"):
        open_dataset(tmp_path)


def test_oxford_without_captions_says_where_they_are(tmp_path):
    savemat(write(tmp_path, {"jpg/image_00001.jpg": 0}) / "imagelabels.mat", {"labels": [[1]]})
    with pytest.raises(DataError, match="text_c10"):
        open_dataset(tmp_path)
    with pytest.raises(DataError, match=r"imagelabels\.mat is damaged"):
        open_dataset(write(tmp_path, {"imagelabels.mat": "<html>"}))


@pytest.mark.parametrize("given", ["", "CUB_200_2011", "CUB_200_2011/images.txt"])
def test_cub_is_cropped_by_the_rule_and_split_by_class(tmp_path, given):
    found = prepared(write(tmp_path, CUB) / given, size=64)
    assert [e.split for e in found.examples] == ["train", "test"]
    assert [(entry.path, entry.expected) for entry in found.skipped] == [("003.Jay/gone.jpg", True)]
    for seed, box in enumerate([(5, 5, 23, 23), (0, 0, 37, 27)]):
        crop = picture(seed).crop(box).resize((76, 76), Image.Resampling.BICUBIC)
        assert np.array_equal(found.pictures[seed], crop)


def test_a_damaged_cub_index_is_named_by_line(tmp_path):
    with pytest.raises(DataError, match=r"bounding_boxes\.txt, line 2"):
        open_dataset(write(tmp_path, CUB | {"CUB_200_2011/bounding_boxes.txt": "1 0 0 1 1\n2 0"}))


def coco(*names):
    images = [{"id": 10 + i, "file_name": name} for i, name in enumerate(names)]
    notes = [{"image_id": 10 + i, "caption": f" {name}\n"} for i, name in enumerate(names)]
    return json.dumps({"images": images, "annotations": notes[::-1]})


@pytest.mark.parametrize("given", ["", "annotations", "annotations/captions_val2014.json"])
def test_coco_joins_on_ids_and_takes_the_release_that_has_pictures(tmp_path, given):
    files = {
        "annotations/captions_train2014.json": coco("a.jpg", "gone.jpg", "../val2014/b.jpg"),
        "annotations/captions_val2014.json": coco("b.jpg"),
        "annotations/captions_val2017.json": coco("a.jpg"),
        "images/train2014/a.jpg": 0,
        "val2014/b.jpg": 1,
    }
    dataset = open_dataset(write(tmp_path, files) / given)
    assert captions(dataset) == {"train2014/a.jpg": ("a.jpg",), "val2014/b.jpg": ("b.jpg",)}
    assert [e.split for e in dataset.examples] == ["train", "test"]
    assert "outside" in reasons(dataset)["../val2014/b.jpg"]
    assert "not on disk" in reasons(dataset)["train2014/gone.jpg"]


def test_a_json_that_is_not_cocos(tmp_path):
    with pytest.raises(DataError, match="not a COCO caption file"):
        open_dataset(write(tmp_path, {"annotations/captions_val2017.json": "[]"}))


def stackgan(protocol=2):
    files = {}
    for i, (split, name) in enumerate(
        [("train", "002.Auk/Auk_0001_1"), ("test", b"001.Ani/Ani_0001_2")]
    ):
        lists = {
            "filenames": [name],
            "class_info": [np.int64(2 - i)],
            "char-CNN-RNN-embeddings": EMBEDDINGS[i : i + 1],
        }
        files |= {f"{split}/{k}.pickle": pickle.dumps(v, protocol) for k, v in lists.items()}
    return files


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_stackgan_sees_cubs_pictures_with_ready_embeddings(tmp_path, protocol):
    found = prepared(write(tmp_path / "birds", CUB | stackgan(protocol)))
    plain = prepared(write(tmp_path / "cub", CUB))
    assert np.array_equal(found.pictures, plain.pictures)
    assert np.array_equal([e.embeddings for e in found.examples], EMBEDDINGS)
    assert [(e.captions[0], e.split, e.label) for e in found.examples] == [
        ("an auk", "train", "2"),
        ("an ani", "test", "1"),
    ]
    assert (found.dataset.mirror, found.dataset.credit) == (True, plain.dataset.credit)
    assert all(example.embeddings is None for example in plain.examples)


def test_stackgan_with_pickled_pictures_and_no_captions(tmp_path):
    arrays = {
        f"{split}/76images.pickle": pickle.dumps([np.asarray(picture(i, 76, 76))])
        for i, split in enumerate(["train", "test"])
    }
    found = prepared(write(tmp_path, stackgan() | arrays) / "train/filenames.pickle", size=64)
    assert np.array_equal(found.pictures, [picture(0, 76, 76), picture(1, 76, 76)])
    assert found.examples[0].captions == ()
    write(tmp_path, {"test/char-CNN-RNN-embeddings.pickle": pickle.dumps(EMBEDDINGS[:1])})
    assert prepared(tmp_path, size=64).fingerprint != found.fingerprint


@pytest.mark.parametrize(
    ("sides", "size", "taken"),
    [((76, 304), 64, 76), ((76, 304), 128, 304), ((304,), 64, 304), ((76,), 128, 76)],
)
def test_pickled_pictures_are_loaded_once_a_split_at_a_time(
    tmp_path, monkeypatch, sides, size, taken
):
    loaded, arrays = [], []

    def watched(path):
        if not path.endswith("images.pickle"):
            return read_pickle(path)
        assert all(array() is None for array in arrays)
        value = read_pickle(path)
        loaded.append(path)
        arrays.append(weakref.ref(value[0]))
        return value

    monkeypatch.setattr("diptych.data.published.stackgan.read_pickle", watched)
    files = {
        f"{split}/{side}images.pickle": pickle.dumps([np.full((side, side, 3), side // 2, "u1")])
        for split in ("train", "test")
        for side in sides
    }
    open_dataset(write(tmp_path, stackgan() | files))
    assert loaded == []
    cold, warm = prepared(tmp_path, size), prepared(tmp_path, size)
    assert loaded == [
        str(tmp_path / split / f"{taken}images.pickle") for split in ("train", "test")
    ]
    assert all(array() is None for array in arrays)
    assert (cold.pictures == taken // 2).all() and warm.fingerprint == cold.fingerprint


def test_pickled_pictures_that_do_not_line_up_are_refused(tmp_path):
    with pytest.raises(DataError, match=r"76images\.pickle has 0 entries"):
        prepared(write(tmp_path, stackgan() | {"train/76images.pickle": pickle.dumps([])}))


def test_hdgans_coco_bundle(tmp_path):
    name = "COCO_val2014_000000000042.jpg"
    files = {
        "val/filenames.pickle": pickle.dumps([name.encode()]),
        "val/captions.pickle": pickle.dumps({name: ["a dog "]}),
        f"coco_official/val2014/{name}": png(0),
    }
    assert captions(open_dataset(write(tmp_path, files))) == {name: ("a dog",)}


@pytest.mark.parametrize(
    ("embeddings", "message"),
    [
        (EMBEDDINGS, "2 entries"),
        (EMBEDDINGS[:1, :, :5], "1024"),
        (EMBEDDINGS[:1] * np.nan, "finite"),
        (["x"], "not an array"),
    ],
)
def test_wrong_embeddings_are_refused(tmp_path, embeddings, message):
    wrong = {"train/char-CNN-RNN-embeddings.pickle": pickle.dumps(embeddings)}
    with pytest.raises(DataError, match=message):
        open_dataset(write(tmp_path, CUB | stackgan() | wrong))


def test_reeds_torch7_archive(tmp_path):
    spelled = np.zeros((201, 2), np.uint8)
    for column, text in enumerate(["an auk", "black"]):
        spelled[: len(text), column] = [ALPHABET.index(letter) + 1 for letter in text]
    files = {name: content for name, content in CUB.items() if not name.startswith("text_c10/002")}
    files |= {
        "cub_icml/testclasses.txt": "001.Ani\n",
        "cub_icml/001.Ani/Ani_0001_2.t7": torch7(
            {"img": "001.Ani/Ani_0001_2.jpg", "txt": EMBEDDINGS[0]}
        ),
        "cub_icml/002.Auk/Auk_0001_1.t7": torch7(
            {"img": "002.Auk/Auk_0001_1.jpg", "txt": EMBEDDINGS[1], "char": spelled}
        ),
        "cub_icml/002.Auk/cut.t7": b"\3\0",
        "cub_icml/002.Auk/up.t7": torch7({"img": "../../x.jpg", "txt": EMBEDDINGS[0]}),
    }
    found = prepared(write(tmp_path / "reed", files))
    assert [(e.captions, e.split) for e in found.examples] == [
        (("an ani", "glossy"), "test"),
        (("an auk", "black"), "train"),
    ]
    assert np.array_equal([e.embeddings for e in found.examples], EMBEDDINGS)
    assert np.array_equal(found.pictures[::-1], prepared(write(tmp_path / "cub", CUB)).pictures)
    assert list(reasons(found)) == ["cub_icml/002.Auk/cut.t7", "../../x.jpg"]


@pytest.mark.parametrize(
    ("name", "train", "test", "texts", "missing"),
    [
        ("oxford102", 7034, 1155, 81890, 0),
        ("cub", 709, 476, 11850, 10603),
        ("coco", 12, 15, 135, 0),
    ],
)
def test_real_sets(real_data, name, train, test, texts, missing):
    dataset = open_dataset(real_data / name)
    assert (dataset.format, splits(dataset)) == (name, {"train": train, "test": test})
    assert (sum(map(len, captions(dataset).values())), len(dataset.skipped)) == (texts, missing)
    assert dataset.mirror and dataset.credit


@pytest.mark.parametrize(("name", "count"), [("cub", 1185), ("coco", 27), ("mnist", 10_000)])
def test_every_real_picture_decodes(real_data, name, count):
    assert len(prepared(real_data / name).pictures) == count


def test_real_stackgan_pickles_agree_with_cubs_split(real_data, tmp_path):
    plain = {e.name[:-4]: (e.captions, e.split) for e in open_dataset(real_data / "cub").examples}
    root = shutil.copytree(real_data / "formats/stackgan-good", tmp_path / "birds")
    with pytest.raises(DataError, match="None of the 11,788 pictures"):
        open_dataset(root)
    (root / "cub").symlink_to(real_data / "cub")
    examples = open_dataset(root).examples
    assert {e.name: (e.captions, e.split) for e in examples} == plain
    assert all(int(e.label) == int(e.name[:3]) for e in examples)


def test_real_stackgan_pickles_from_a_windows_checkout_are_refused(real_data):
    with pytest.raises(DataError, match="line ends"):
        open_dataset(real_data / "formats/stackgan-crlf-damaged")
