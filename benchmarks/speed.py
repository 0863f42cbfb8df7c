"""Time and peak memory of the commands, each in a process of its own. Run it on idle cores.

    python benchmarks/speed.py OXFORD_102_FOLDER

Training starts with an empty cache of pictures; the frozen models are already downloaded.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

DIPTYCH = [sys.executable, "-m", "diptych"]
API = """
import time, diptych
model = diptych.load(device="cpu")
model.generate("warm up")
start = time.perf_counter()
model.generate([f"a red flower, number {k}" for k in range(1000)])
print(1000 / (time.perf_counter() - start))
"""


def measure(command: list, folder: Path) -> tuple[float, float, str]:
    """Wall seconds, peak GB and stdout."""
    environment = os.environ | {"DIPTYCH_CACHE": str(folder / "cache")}
    start = time.time()
    with subprocess.Popen(
        list(map(str, command)), cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        out = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.time() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6), out


def training(oxford: Path, folder: Path) -> None:
    start = time.time()
    arguments = ["train", oxford, "--out", "run", "--minutes", 1, "--device", "cpu", "--json"]
    seconds, memory, out = measure([*DIPTYCH, *arguments], folder)
    preview = min(path.stat().st_mtime for path in (folder / "run" / "previews").iterdir()) - start
    print(
        f"train --minutes 1: {seconds:.0f} s, {memory:.2f} GB, first preview at {preview:.0f} s, "
        f"{json.loads(out)['pictures_per_second']:.0f} pictures/s"
    )


def drawing(folder: Path) -> None:
    (folder / "prompts.txt").write_text("".join(f"a red flower, number {k}\n" for k in range(1000)))
    noise = np.random.default_rng(0).integers(256, size=(300, 400, 3), dtype=np.uint8)
    Image.fromarray(noise).resize((4000, 3000)).save(folder / "photo.jpg")
    generate = [*DIPTYCH, "generate", "--device", "cpu", "--out", "out"]
    for name, command in {
        "import torch": [sys.executable, "-c", "import torch"],
        "--help": [*DIPTYCH, "--help"],
        "generate, 1 prompt": [*generate, "red"],
        "generate, 1,000 prompts": [*generate, "--prompts", "prompts.txt"],
        "generate, 20 styles of 12 megapixels": [*generate, "red", *["--style", "photo.jpg"] * 20],
    }.items():
        seconds, memory, _ = zip(*(measure(command, folder) for _ in range(3)), strict=True)
        print(f"{name}: {statistics.median(seconds):.2f} s, {max(memory):.2f} GB")
    rate = float(measure([sys.executable, "-c", API], folder)[2])
    print(f"Model.generate, 1,000 prompts: {rate:.0f} pictures/s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        training(Path(sys.argv[1]).resolve(), Path(scratch))
        drawing(Path(scratch))
