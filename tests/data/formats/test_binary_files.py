"""The parsers of pickles, Torch7 and idx files: right on sound files, calm on any other."""

import gzip
import os
import pickle
import random
import struct
import tracemalloc

import numpy as np
import pytest
from data.makers import idx, tar, torch7
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays

from diptych.data import open_dataset
from diptych.data.formats.idx import read_idx
from diptych.data.formats.pickles import read_pickle
from diptych.data.formats.torch7 import read_torch7
from diptych.runtime.errors import DataError

ARRAY = np.arange(12, dtype=np.float32).reshape(3, 4)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def read(parser, content, name="file"):
        (folder / name).write_bytes(content)
        return parser(str(folder / name))

    return read


@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(array=arrays(np.float32, array_shapes(max_side=4)))
def test_arrays_come_back_as_they_were_saved(read, array):
    for value in (array, array.T):
        np.testing.assert_array_equal(read(read_torch7, torch7({"x": value}))["x"], value)
        for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
            for saved in (value, value.astype(">f8")):
                np.testing.assert_array_equal(
                    read(read_pickle, pickle.dumps([saved], protocol))[0], value
                )


@pytest.mark.parametrize("value", [["a/b", "c"], [np.int64(10), np.int64(13)], ARRAY, [ARRAY]])
def test_a_windows_checkout_is_refused_with_the_way_out(read, value):
    damaged = pickle.dumps(value, 0).replace(b"\n", b"\r\n")
    with pytest.raises(DataError, match=r"line ends.*core\.autocrlf=false"):
        read(read_pickle, damaged)


def test_line_ends_in_a_binary_pickle_are_data(read):
    assert read(read_pickle, pickle.dumps(["a\r\nb"], 2)) == ["a\r\nb"]


def test_arrays_of_differing_lengths(read):
    ragged = np.array([ARRAY, ARRAY[:1]], dtype=object)
    assert [item.shape for item in read(read_pickle, pickle.dumps(ragged))] == [(3, 4), (1, 4)]


def test_a_pickle_never_runs_code(read, tmp_path):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(DataError, match=r"more than plain data.*mkdir"):
        read(read_pickle, pickle.dumps([Call()]))
    assert not (tmp_path / "made").exists()


def test_torch7_functions_and_overruns_are_refused(read):
    sound = torch7(ARRAY)
    for content, cause in [
        (struct.pack("<ii", 6, 0), "Lua code"),
        (sound.replace(struct.pack("<qq", 3, 4), struct.pack("<qq", 4, 4)), "does not fit"),
        (
            sound.replace(struct.pack("<4q", 3, 4, 4, 1), struct.pack("<4q", 2**30, 4, 0, 1)),
            "does not fit",
        ),
        (b"".join(struct.pack("<iii", 3, i, 1) for i in range(5000)), "nested"),
    ]:
        with pytest.raises(DataError, match=cause):
            read(read_torch7, content)


def test_real_torch7_files(real_data):
    tensor = read_torch7(str(real_data / "formats/torch7/txt1024.t7"))
    assert (tensor.shape, bool(np.isfinite(tensor).all())) == ((1, 1024), True)
    vocabulary = read_torch7(str(real_data / "formats/torch7/vocab_c10.t7"))
    assert isinstance(vocabulary["bird"], int)


def mutants(content, count):
    rng = random.Random(0)
    for _ in range(count):
        mutant, at = bytearray(content), rng.randrange(len(content))
        match rng.randrange(4):
            case 0:
                del mutant[at:]
            case 1:
                mutant[at] = rng.randrange(256)
            case 2:
                mutant[at : at + 4] = rng.choice([b"\xff\xff\xff\x7f", b"\xff" * 4, bytes(4)])
            case 3:
                mutant[at:at] = rng.randbytes(rng.randint(1, 8))
        yield bytes(mutant)


LISTS = [ARRAY, np.int64(3), "name", {"a": b"b"}]
DIGITS = idx(np.arange(24, dtype=np.uint8).reshape(2, 3, 4))
FUZZED = {
    "a.t7": (read_torch7, torch7({"img": "a.jpg", "txt": ARRAY, "more": {"x": ARRAY.T}})),
    "0.pickle": (read_pickle, pickle.dumps(LISTS, 0)),
    "2.pickle": (read_pickle, pickle.dumps(LISTS, 2)),
    "5.pickle": (read_pickle, pickle.dumps(LISTS, 5)),
    "idx": (lambda path: read_idx(path, 3), DIGITS),
    "idx.gz": (lambda path: read_idx(path, 3), gzip.compress(DIGITS, mtime=0)),
    "a.tar": (open_dataset, tar({"é.png": b"x", "é.txt": "y"})[:4096]),
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", FUZZED)
def test_fuzzed_files_give_a_value_or_a_message_in_little_memory(read, name):
    parser, content = FUZZED[name]
    read(parser, content, name)
    refused = 0
    tracemalloc.start()
    try:
        for mutant in mutants(content, int(os.environ.get("DIPTYCH_FUZZ", 400))):
            try:
                read(parser, mutant, name)
            except DataError:
                refused += 1
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert refused > 100
    assert peak < 20e6
