"""Preparation and its cache, also when things go wrong."""

import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from data.makers import picture, png, prepared, sidecar_set, write
from PIL import Image

from diptych.data.sources import FileSource
from diptych.runtime.errors import DataError

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")

PREPARE = """
import sys
from diptych.data import open_dataset, prepare
print(prepare(open_dataset(sys.argv[1]), 16).fingerprint)
"""

PAUSE_AT_A_PICTURE = """
import sys
from diptych.data.sources import FileSource
pixels = FileSource.pixels
def paused(self, frame):
    if self.path.endswith("039.png"):
        print("paused", flush=True)
        sys.stdin.readline()
    return pixels(self, frame)
FileSource.pixels = paused
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DIPTYCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def folder(tmp_path):
    return sidecar_set(tmp_path / "set", 40)


def endings(cache):
    return sorted(path.suffix for path in cache.rglob("*") if path.is_file() and path.suffix)


def start(script, folder):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", script, folder], text=True, **pipes)


def test_rows_line_up_with_examples_past_a_failure(folder):
    found = prepared(write(folder, {"017.png": b"junk"}), size=64)
    assert (found.pictures.shape, found.pictures.flags.writeable) == ((39, 76, 76, 3), False)
    assert isinstance(found.pictures, np.memmap)
    for example, row in zip(found.examples, found.pictures, strict=True):
        square = picture(int(example.name[:3])).crop((5, 0, 35, 30))
        assert np.array_equal(row, square.resize((76, 76), Image.Resampling.BICUBIC))
    assert np.array_equal(found.centre([3, 1]), found.pictures[[3, 1], 6:70, 6:70])
    assert sorted([*found.rows("train"), *found.rows("test")]) == list(found.rows("all"))


@pytest.mark.parametrize("size", [16, 64])
def test_a_picture_of_the_right_size_is_its_own_centre_crop(tmp_path, size):
    found = prepared(write(tmp_path / "set", {"a.png": png(0, size, size), "a.txt": "x"}), size)
    assert np.array_equal(found.centre(found.rows("train"))[0], picture(0, size, size))


def test_a_warm_open_decodes_nothing_even_after_a_caption_changed(folder, monkeypatch):
    first = prepared(write(folder, {"001.png": b"junk"}))
    monkeypatch.setattr(FileSource, "pixels", None)
    second = prepared(write(folder, {"000.txt": "new"}))
    assert (second.skipped, second.examples[0].captions) == (first.skipped, ("new",))
    assert second.fingerprint != first.fingerprint


def test_scoring_shares_the_cache_of_training_unless_it_sees_more(folder, own_cache, monkeypatch):
    wider = write(sidecar_set(folder.with_name("wider"), 9), {"bare.png": 0})
    prepared(folder), prepared(wider), prepared(wider, need_captions=False)
    monkeypatch.setattr(FileSource, "pixels", None)
    assert len(prepared(folder, need_captions=False).pictures) == 40
    assert [len(prepared(wider, need_captions=need).pictures) for need in (True, False)] == [9, 10]
    assert endings(own_cache).count(".pixels") == 3


def test_the_fingerprint_ignores_touching_and_copying(folder, tmp_path):
    before = prepared(folder).fingerprint
    os.utime(folder / "000.png", (1, 1))
    assert prepared(folder).fingerprint == before
    assert prepared(shutil.copytree(folder, tmp_path / "copy")).fingerprint == before


def test_a_change_that_keeps_size_and_time_is_noticed_and_the_stale_cache_goes(folder, own_cache):
    picture(1).save(folder / "000.png", "BMP")
    before, status = prepared(folder), (folder / "000.png").stat()
    kept = before.pictures.copy()
    picture(2).save(folder / "000.png", "BMP")
    os.utime(folder / "000.png", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert prepared(folder).fingerprint != before.fingerprint
    assert endings(own_cache) == [".json", ".pixels"]
    assert np.array_equal(before.pictures, kept)


@pytest.mark.parametrize("ending", ["json", "pixels"])
@pytest.mark.parametrize(
    "damage", [lambda b: b[:20], lambda b: bytes(len(b)), lambda b: b[:-9] + b"7" * 6 + b[-3:]]
)
def test_a_damaged_cache_is_made_again(folder, own_cache, ending, damage):
    before = prepared(folder).pictures.copy()
    path = next(own_cache.rglob(f"*.{ending}"))
    path.write_bytes(damage(path.read_bytes()))
    assert np.array_equal(prepared(folder).pictures, before)


def test_a_kill_in_preparation_leaves_nothing_that_is_trusted(folder, own_cache):
    with start(PAUSE_AT_A_PICTURE + PREPARE, folder) as command:
        assert command.stdout.readline() == "paused\n"
        command.kill()
    assert endings(own_cache) == [".partial"]
    assert len(prepared(folder).pictures) == 40
    assert endings(own_cache) == [".json", ".pixels"]


def test_a_second_command_waits_for_the_first_and_uses_its_work(folder):
    no_decoding = "from diptych.data.sources import FileSource; FileSource.pixels = None"
    with start(PAUSE_AT_A_PICTURE + PREPARE, folder) as first:
        assert first.stdout.readline() == "paused\n"
        second = start(no_decoding + PREPARE, folder)
        assert "Waiting for another command" in second.stderr.readline()
        printed = [first.communicate("go\n")[0], second.communicate()[0]]
    assert printed == [prepared(folder).fingerprint + "\n"] * 2


def test_a_full_disk_is_reported_before_decoding(folder, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    with pytest.raises(DataError, match=r"not enough space.*DIPTYCH_CACHE"):
        prepared(folder)


@posix_only
def test_a_disk_that_fills_up_midway_leaves_nothing(folder, own_cache):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
    message = start(limit + PREPARE, folder).communicate()[1].splitlines()[-1]
    assert message.startswith(
        "diptych.runtime.errors.DataError: Cannot write the prepared pictures"
    )
    assert endings(own_cache) == []


def test_a_cache_that_cannot_be_written(folder, monkeypatch):
    monkeypatch.setenv("DIPTYCH_CACHE", str(folder / "000.txt"))
    with pytest.raises(DataError, match="set DIPTYCH_CACHE"):
        prepared(folder)


def test_an_unguarded_script_works_under_spawn(folder, tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import multiprocessing; multiprocessing.set_start_method('spawn')" + PREPARE)
    printed = subprocess.check_output([sys.executable, script, folder], text=True)
    assert printed == prepared(folder).fingerprint + "\n"


def test_the_number_of_threads_changes_nothing(folder, own_cache, monkeypatch):
    fingerprints = set()
    for cores in (1, 8):
        monkeypatch.setattr("os.process_cpu_count", lambda cores=cores: cores)
        fingerprints.add(prepared(folder).fingerprint)
        shutil.rmtree(own_cache)
    assert len(fingerprints) == 1
