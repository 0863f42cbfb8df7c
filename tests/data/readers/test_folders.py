"""Layouts without a table, and what holds for every folder."""

import json
import os
import subprocess
import sys

import pytest
from data.makers import (
    GIVEN,
    captions,
    parquet,
    picture,
    prepared,
    reasons,
    sidecar_set,
    tar,
    training_view,
    write,
)
from hypothesis import given, settings, strategies as st
from PIL.PngImagePlugin import PngInfo

from diptych.data import Example, inspect, open_dataset
from diptych.data.splits import with_held_out
from diptych.runtime.errors import DataError


def test_sidecar_forms(tmp_path):
    files = {
        "a.PNG": 0,
        "a.TXT": "\ufeffone\r\n\r\n  two  words \r\n",
        "deep/b c.v2.jpg": 1,
        "deep/b c.v2.caption": "花",
        "d.png": 2,
        "d.png.txt": "three",
    }
    litter = dict.fromkeys(["._a.PNG", ".DS_Store", "Thumbs.db", "__MACOSX/e.png"], b"\0")
    run = {"runs/x/.diptych.lock": "", "runs/x/previews/1.png": 3}
    found = prepared(write(tmp_path, files | litter | run))
    assert captions(found) == {
        "a.PNG": ("one", "two words"),
        "d.png": ("three",),
        "deep/b c.v2.jpg": ("花",),
    }
    assert (found.skipped, found.dataset.mirror, found.dataset.credit) == ((), False, "")


@pytest.mark.parametrize(
    ("record", "kept"),
    [
        ("{}", True),
        ('{"settings": "outdoors"}', True),
        ('["format_version", "settings"]', True),
        (b"\xff", True),
        ('{"format_version": 1, "settings": {}}', False),
    ],
)
def test_only_diptychs_own_run_json_hides_a_folder(tmp_path, record, kept):
    files = {"y/run.png": 0, "y/run.txt": "a runner", "y/run.json": record}
    dataset = open_dataset(write(sidecar_set(tmp_path, 2), files))
    assert ("y/run.png" in captions(dataset), dataset.skipped) == (kept, ())


@pytest.mark.parametrize("usual", [{}, {"1.png": 1, "1.txt": "one", "1.dat": 1}])
@pytest.mark.parametrize("packed", ["", "a.tar/"])
def test_nothing_captioned_is_lost_without_a_word(tmp_path, usual, packed):
    odd = {"3.dat": 3, "3.json": "{}", "4.jpg_large": 4, "5": 5, "6.v2": 6, "7.raw": b"junk"}
    texts = {f"{key}.txt": key for key in ("3", "4", "5", "6.v2", "7", "8")}
    about = dict.fromkeys(["README.txt", "README.rst", "LICENSE", "LICENSE.txt"], "words")
    files = usual | odd | texts | about
    found = prepared(write(tmp_path, {"a.tar": tar(files)} if packed else files))
    expected = {"3.dat": "3", "4.jpg_large": "4", "5": "5", "6.v2": "6.v2"}
    expected |= {"1.png": "one"} if usual else {}
    assert captions(found) == {packed + name: (text,) for name, text in expected.items()}
    assert [(entry.path, entry.expected) for entry in found.skipped] == [
        (f"{packed}7.raw", False),
        (f"{packed}8.txt", True),
    ]


def test_in_class_folders_the_content_tells_a_picture_with_an_odd_ending(tmp_path):
    files = {"cat/a.png": 0, "cat/b": 1, "dog/c.png": 2, "paper.pdf": "%PDF", "paper.txt": "words"}
    found = prepared(write(tmp_path, files))
    assert captions(found.dataset) == {
        "cat/a.png": ("cat",),
        "cat/b": ("cat",),
        "dog/c.png": ("dog",),
    }
    assert found.skipped == ()


def test_inspect_names_each_unusable_picture(tmp_path, capsys):
    faults = {
        "000.png": b"junk",
        "001.txt": " \n",
        "002.txt": b"caf\xe9",
        "003.txt": "x\n" * 60_000,
        "new.png": 0,
    }
    inspection = inspect(write(sidecar_set(tmp_path, 20), faults), GIVEN, size=16)
    report = json.loads(json.dumps(inspection.to_json()))
    assert (report["format"], report["pictures"], report["captions"]) == ("sidecar", 16, 16)
    assert sum(report["splits"].values()) == 16
    assert report["examples"][0] == {"picture": "004.png", "captions": ["picture 4"]}
    causes = ["not a picture", "empty", "UTF-8", "limit", "no caption"]
    assert all(c in entry["reason"] for c, entry in zip(causes, report["skipped"], strict=True))
    inspection.prepared.report_skipped()
    said = capsys.readouterr().err
    assert all(entry["path"] in said for entry in report["skipped"])


def test_a_long_list_of_skipped_pictures_is_cut(tmp_path, capsys):
    prepared(
        write(sidecar_set(tmp_path, 30), {f"x{i}.png": b"" for i in range(25)})
    ).report_skipped()
    lines = capsys.readouterr().err.splitlines()
    assert (len(lines), "25 pictures" in lines[-1], "diptych inspect" in lines[-1]) == (
        21,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("files", "given", "message"),
    [
        ({}, "", "no pictures"),
        ({}, "missing", "No such file.*garden"),
        ({"a.zip": b""}, "", "Unpack a.zip"),
        ({"a.tar.gz": b""}, "a.tar.gz", "Unpack it"),
        ({"a.xlsx": b""}, "a.xlsx", "CSV"),
        ({"a.png": 0}, "a.png", "Give the folder"),
        ({"a.png": 0, "b.png": 1}, "", r"no caption.*metadata\.csv"),
        ({"holiday/a.png": 0, "holiday/b.png": 1}, "", "no caption"),
        ({"a.png": 0, "b.png": 1, "c.png": 2, "a.txt": "x"}, "", "2 of the 3"),
        ({"x/a.png": b"", "x/b.png": b"", "y/c.png": 2}, "", "(?s)2 of the 3.*not a picture"),
        ({"x/a.png": b"", "y/b.png": b""}, "", "2 of the 2"),
    ],
)
def test_unusable_data_is_refused_with_the_cause(tmp_path, files, given, message):
    with pytest.raises(DataError, match=message):
        prepared(write(tmp_path, files) / given, options=GIVEN)


def test_class_folders(tmp_path):
    files = {"train/01.sea_lion/a.png": 0, "train/cat/images/b.png": 1, "val/cat/c.png": 2}
    dataset = open_dataset(
        write(tmp_path, files | {"README.txt": "hello", "stats.csv": "a,b\n1,2"})
    )
    assert [(e.captions, e.label, e.split) for e in dataset.examples] == [
        (("sea lion",), "01.sea_lion", "train"),
        (("cat",), "cat", "train"),
        (("cat",), "cat", "test"),
    ]


@pytest.mark.parametrize(
    "expected",
    [
        {"v/car": ("car", None), "v/bus": ("bus", None), "v/train": ("train", None)},
        {"car": ("car", None), "train": ("train", None)},
        {"dev/images": ("dev", None), "chef/images": ("chef", None)},
        {n: (n, None) for n in ("car", "bus", "train", "test", "eval", "van")},
        {
            "train/car": ("car", "train"),
            "train/test": ("test", "train"),
            "val/car": ("car", "test"),
            "val/train": ("train", "test"),
        },
        {"cat/train": ("cat", "train"), "cat/test": ("cat", "test"), "dog/train": ("dog", "train")},
        {"cat": ("cat", "train"), "dog": ("dog", "train"), "val/cat": ("cat", "test")},
    ],
)
def test_a_class_may_have_the_name_of_a_split(tmp_path, expected):
    """A split of None stands for the choice by hash, in a set that has no split of its own."""
    names = [f"{folder}/{i}.png" for folder in expected for i in range(10)]
    dataset = open_dataset(write(tmp_path, dict.fromkeys(names, b"")))
    assert (len(dataset.examples), dataset.skipped) == (len(names), ())
    for example in dataset.examples:
        label, split = expected[example.name.rpartition("/")[0]]
        split = split or ("test" if example.name in held_out(names) else "train")
        assert (example.captions, example.label, example.split) == ((label,), label, split)


def test_folder_names_become_captions_with_a_remark(tmp_path, capsys):
    open_dataset(write(tmp_path, {"2023/a.png": 0, "2023/b.png": 1, "2024/c.png": 2}), GIVEN)
    open_dataset(tmp_path, GIVEN, need_captions=False)
    assert capsys.readouterr().err.splitlines() == [
        "No captions found; using 2 folder names, such as '2023', '2024'."
    ]


def test_links_are_followed_but_not_in_circles(tmp_path):
    root = sidecar_set(tmp_path / "set", 1)
    (root / "more").symlink_to(sidecar_set(tmp_path / "other", 1))
    (root / "circle").symlink_to(root)
    (root / "broken.png").symlink_to(tmp_path / "gone.png")
    dataset = open_dataset(root, GIVEN)
    assert (list(captions(dataset)), list(reasons(dataset))) == (
        ["000.png", "more/000.png"],
        ["broken.png"],
    )


def test_scoring_keeps_every_picture_and_reads_its_prompt(tmp_path):
    text = PngInfo()
    text.add_text("prompt", "une fleur 花")
    picture(0).save(tmp_path / "drawn.png", pnginfo=text)
    write(tmp_path, {"plain.png": 1})
    assert captions(open_dataset(tmp_path, GIVEN, need_captions=False)) == {
        "drawn.png": ("une fleur 花",),
        "plain.png": (),
    }


def test_accents_in_an_ascii_locale(tmp_path):
    write(tmp_path / "données", {"cafe\u0301.png": 0, "metadata.csv": "image,text\ncafé.png,thé"})
    script = "import sys, diptych.data as d; print(ascii(d.inspect(sys.argv[1]).to_json()))"
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path / "données"], env=os.environ | locale, text=True
    )
    assert printed.strip() == ascii(inspect(tmp_path / "données").to_json())


def samples(count):
    files = {}
    for i in range(count):
        record = json.dumps({"caption": f"picture {i}", "url": "x"})
        files |= {f"{i:09d}.jpg": i, f"{i:09d}.json": record}
        files |= {f"{i:09d}.txt": f"picture {i}"} if i % 2 else {}
    return files


def test_img2dataset_folders_and_tars_read_like_sidecars(tmp_path):
    beside = {
        "00000.parquet": parquet([{"url": "http://x/a.jpg", "caption": "failed"}]),
        "00000_stats.json": "{}",
    }
    write(tmp_path / "files", {f"00000/{name}": c for name, c in samples(6).items()} | beside)
    write(tmp_path / "tars", {"00000.tar": tar(samples(6))} | beside)
    write(
        tmp_path / "by-hand",
        {
            "a.tar": tar(
                {
                    f"./x/{n}": c
                    for n, c in sorted(samples(6).items(), key=lambda item: item[0][-3:])
                }
                | {"x/._1.jpg": b""}
            )
        },
    )
    expected = training_view(sidecar_set(tmp_path / "clean", 6))
    for data, layout in [
        ("files", "img2dataset"),
        ("tars", "webdataset"),
        ("tars/00000.tar", "webdataset"),
        ("by-hand", "webdataset"),
    ]:
        dataset = open_dataset(tmp_path / data)
        assert (dataset.format, dataset.skipped, training_view(tmp_path / data)) == (
            layout,
            (),
            expected,
        )


def test_odd_members_of_a_tar(tmp_path):
    odd = {"../up.jpg": 0, "../up.txt": "x", "/abs.jpg": 0, "bare.jpg": 0, "000000001.seg.png": 0}
    dataset = open_dataset(write(tmp_path, {"a.tar": tar(samples(4) | odd)}), GIVEN)
    assert len(dataset.examples) == 4
    assert {path: reason.split()[1] for path, reason in reasons(dataset).items()} == {
        "a.tar/../up.jpg": "path",
        "a.tar//abs.jpg": "path",
        "a.tar/bare.jpg": "caption;",
        "a.tar/000000001.seg.png": "extra",
    }


@pytest.mark.parametrize("past_header", [0, 100, 600])
def test_a_cut_tar_gives_what_is_whole_and_says_so(tmp_path, past_header):
    whole = tar(samples(6))
    found = prepared(
        write(tmp_path, {"a.tar": whole[: whole.index(b"000000004.jpg") + past_header]})
    )
    assert len(found.examples) == 4
    assert "cut short" in reasons(found)["a.tar"]


def held_out(names):
    return {
        e.name for e in with_held_out([Example(name, None) for name in names]) if e.split == "test"
    }


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.lists(st.text(min_size=1), min_size=3, max_size=40, unique=True))
def test_no_split_is_empty_and_a_new_picture_never_takes_another_from_training(names):
    before, after = held_out(names[1:]), held_out(names)
    assert 0 < len(after) < len(names)
    assert after == held_out(names[::-1])
    assert after - {names[0]} <= before or len(before) == len(names) - 2


def test_about_a_twentieth_is_held_out_and_stays_so():
    names = [f"{i}.jpg" for i in range(4000)]
    assert 160 < len(held_out(names)) < 240
    assert held_out(names[:500]) == held_out(names) & set(names[:500])


def test_a_set_with_only_a_test_folder_can_be_trained_on(tmp_path):
    sidecar_set(tmp_path / "test", 20)
    assert len(prepared(tmp_path).rows("train")) >= 17


def test_options_cost_no_heavy_import_and_reading_costs_no_torch(tmp_path):
    script = (
        "import sys, diptych.data; assert not {'numpy', 'tqdm'} & set(sys.modules);"
        "diptych.data.inspect(sys.argv[1]); print({'torch', 'pyarrow', 'scipy'} & set(sys.modules))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, sidecar_set(tmp_path, 2)], text=True
    )
    assert printed.strip() == "set()"
