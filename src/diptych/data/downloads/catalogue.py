"""`diptych data download`: the published data sets, fetched and unpacked."""

import filecmp
import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from diptych.data.downloads.fetching import Remote, fetch
from diptych.data.tree import leaves_folder
from diptych.io.files import atomic
from diptych.io.locks import locked
from diptych.runtime.errors import DataError, OccupiedError, UsageError
from diptych.runtime.progress import say, track

_OXFORD = "https://www.robots.ox.ac.uk/~vgg/data/flowers/102"
_CUB = "https://data.caltech.edu/records/65de6-vp158/files"
_COCO = "http://images.cocodataset.org"
_MNIST = "https://ossci-datasets.s3.amazonaws.com/mnist"

CATALOGUE: dict[str, tuple[Remote, ...]] = {
    "oxford102": (
        Remote(f"{_OXFORD}/imagelabels.mat", "e0620be6f572b9609742df49c70aed4d"),
        Remote(f"{_OXFORD}/102flowers.tgz", "52808999861908f626f3c1f4e79d11fa"),
    ),
    "cub": (
        Remote(
            f"{_CUB}/CUB_200_2011.tgz",
            "0c685df5597a8b24909f6a7c9db6d11e008733779a671760afef78feb49bf081",
        ),
    ),
    "coco": (
        Remote(
            f"{_COCO}/annotations/annotations_trainval2014.zip",
            "031296bbc80c45a1d1f76bf9a90ead27e94e99ec629208449507a4917a3bf009",
        ),
        Remote(
            f"{_COCO}/zips/val2014.zip",
            "fe9be816052049c34717e077d9e34aa60814a55679f804cd043e3cbee3b9fde0",
        ),
        Remote(
            f"{_COCO}/zips/train2014.zip",
            "ede4087e640bddba550e090eae701092534b554b42b05ac33f0300b984b31775",
        ),
    ),
    "mnist": (
        Remote(f"{_MNIST}/train-images-idx3-ubyte.gz", "f68b3c2dcbeaaa9fbdd348bbdeb94873"),
        Remote(f"{_MNIST}/train-labels-idx1-ubyte.gz", "d53e105ee54ea40749a09fcbcd1e9432"),
        Remote(f"{_MNIST}/t10k-images-idx3-ubyte.gz", "9fb629c4189551a2d022fa330f9573f3"),
        Remote(f"{_MNIST}/t10k-labels-idx1-ubyte.gz", "ec29112dd5afa0611ce80d1b7f02629c"),
    ),
}

_DRIVE_IDS = {"oxford102": "0B0ywwgffWnLLcms2WWJQRFNSWXM", "cub": "0B0ywwgffWnLLZW9uVHNjb2JmNlE"}
"""The Google Drive files with Reed et al.'s captions, which only a browser can fetch."""


def download(name: str, folder: str | Path, *, force: bool = False) -> Path:
    """Fetch and unpack a data set into `folder`, and return that folder, which is then DATA.

    A second call does only what is left. Directions for any part that needs a browser are printed.
    Unpacking replaces no file that differs from the archive's, without `force`.
    """
    if name not in CATALOGUE:
        raise UsageError(
            f"There is no download named {name!r}. Choose from {', '.join(CATALOGUE)}."
        )
    folder = Path(folder).expanduser()
    try:
        with locked(folder, f"downloading {name}"):
            for remote in CATALOGUE[name]:
                _fetch_and_unpack(remote, folder, force)
    except OSError as error:
        raise DataError(
            f"Cannot write to {folder}: {error.strerror or error}. "
            "Make room there or choose another folder, then run the command again."
        ) from error
    if name in _DRIVE_IDS and not any(folder.rglob("text_c10")):
        say("One step is left: the captions are on Google Drive, which needs a browser.")
        say(f"  1. Download https://drive.google.com/open?id={_DRIVE_IDS[name]}")
        say(f"  2. Unpack it, and move its text_c10 folder to {folder / 'text_c10'}")
        say(f'  3. Check the result: diptych inspect "{folder}"')
    return folder


def _fetch_and_unpack(remote: Remote, folder: Path, force: bool) -> None:
    unpacked = folder / f".{remote.name}.unpacked"
    if unpacked.exists():
        return
    path = fetch(remote, folder)
    if path.suffix in (".tgz", ".zip"):
        _unpack(path, folder, force)
        unpacked.touch()


def _unpack(archive: Path, folder: Path, force: bool) -> None:
    for name, content in track(_members(archive), f"Unpacking {archive.name}"):
        if leaves_folder(name):
            raise DataError(f"{archive} holds {name}, which leads outside {folder}. Delete it.")
        path = folder / name
        with atomic(path, durable=False) as partial:
            with content, partial.open("wb") as file:
                shutil.copyfileobj(content, file)
            if path.exists() and not force and not filecmp.cmp(path, partial, shallow=False):
                raise OccupiedError(path, f"differs from the file in {archive.name}")


def _members(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """The plain files of an archive. Links and devices are left out."""
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for info in zipped.infolist():
                if not info.is_dir():
                    yield info.filename, zipped.open(info)
    else:
        with tarfile.open(archive, "r|gz") as tar:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    yield member.name, content
