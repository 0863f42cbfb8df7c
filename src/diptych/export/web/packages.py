"""ONNX Runtime Web and the tokenizer, from their makers' packages through the user's npm."""

import base64
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from diptych.export.web.packing import pack
from diptych.io.files import atomic, cache_folder, cache_key, file_digest
from diptych.runtime.errors import DiptychError
from diptych.runtime.progress import say

RUNTIME = "lib/onnxruntime.bin"
_PATIENCE = 900  # seconds


class Package(NamedTuple):
    name: str
    version: str
    sha512: str
    """Of its archive, as `npm view NAME dist.integrity` ends."""

    files: dict[str, str]
    """The name in the site, by that in the package."""

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"


PACKAGES = (
    Package(
        "onnxruntime-web",
        "1.31.1",
        "5GeH+bWQ+HxM10z7erGlsWqryrwMbSvm/1tkIsKTT48g0fI19VXVVC435t4t7VsPdSQeS7NmuZPXrQ73k82URw==",
        {
            "dist/ort.wasm.bundle.min.mjs": "lib/onnxruntime.js",
            "dist/ort-wasm-simd-threaded.wasm": RUNTIME,
        },
    ),
    Package(
        "@huggingface/tokenizers",
        "0.3.0",
        "QcDF5ptcpX7hy2UBY2cMfNXnixwlvnIfEb8KQQU+UrrpPJZ9DCCuD5aBYfhrAQB0Q/IL7R3aOOXKoCWEUUJkUA==",
        {"dist/tokenizers.min.mjs": "lib/tokenizers.js", "LICENSE": "lib/Apache-2.0.txt"},
    ),
)


def package_files() -> dict[str, bytes]:
    """What a site takes from the packages. Only the first call on a machine needs npm."""
    cached = cache_folder() / "web" / f"{cache_key(*PACKAGES)}.zip"
    with suppress(FileNotFoundError, zipfile.BadZipFile), zipfile.ZipFile(cached) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
    files = {name: content for package in PACKAGES for name, content in _fetch(package).items()}
    files[RUNTIME] = pack(files[RUNTIME])
    with atomic(cached) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return files


def _fetch(package: Package) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        path = _download(package, Path(folder))
        if file_digest(path, "sha512") != base64.b64decode(package.sha512).hex():
            raise DiptychError(
                f"The {package} that npm gave is not the one that its makers published. "
                "Check which registry `npm config get registry` names."
            )
        with tarfile.open(path) as archive:
            return {
                name: file.read()
                for member in archive
                if (name := package.files.get(member.name.removeprefix("package/")))
                and (file := archive.extractfile(member))
            }


def _download(package: Package, folder: Path) -> Path:
    """`npm pack` runs none of a package's code, and leaves out its dependencies."""
    if not (npm := shutil.which("npm")):
        raise DiptychError(
            "The first export of a site fetches ONNX Runtime Web with npm, which is not on the "
            "PATH. Install Node.js 26, then try again."
        )
    say(f"Fetching {package} with npm.")
    command = [npm, "pack", str(package), "--ignore-scripts", "--loglevel=error"]
    try:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE
        )
        if not done.returncode and (path := next(folder.glob("*.tgz"), None)):
            return path
        cause = "\n".join(done.stderr.decode(errors="replace").strip().splitlines()[:4])
    except subprocess.TimeoutExpired:
        cause = f"It did not finish in {_PATIENCE // 60} minutes."
    raise DiptychError(
        f"npm could not fetch {package}. Check the network and npm's settings, then try again."
        f"\n{cause}"
    )
