"""Time and peak memory of every command and API call, on small and large inputs."""

import shutil
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from prepare import write_set
from timing import DIPTYCH, measure

from diptych import add_words
from diptych.data import open_dataset

CALL = """
import glob, time, diptych
model = diptych.load({model!r}, device="cpu")
prompts = open("prompts.txt").read().splitlines()
photos, large = sorted(glob.glob("set-8000/*.jpg")), sorted(glob.glob("large/*.jpg"))
model.generate("red")
{setup}
start = time.perf_counter()
{call}
print(time.perf_counter() - start)
"""

PLACED = "model.generate('red', place=(0.5, 0.5, 0.5))"
CALLS = {
    "generate(prompts[:1])": "",
    "generate(prompts)": "",
    "generate('red', style=photos[:1])": "",
    "generate('red', style=photos[:200])": "",
    "generate('red', style=large[:1])": "",
    "generate('red', style=large)": "",
    "generate('red', place=(0.3, 0.3, 0.4))": PLACED,
    "generate('red', place=(0.3, 0.3, 0.4), n=200)": PLACED,
    "encode(photos[:1])": "",
    "encode(photos)": "",
    "decode(*codes)": "codes = model.encode(photos[:1000])",
    "reconstruct(photos[:200])": "",
    "interpolate(*large[:2])": "",
}
"""Each with what it needs beforehand."""


def write_large_photos(folder, count):
    folder.mkdir(exist_ok=True)
    for seed in range(count):
        noise = np.random.default_rng(seed).integers(256, size=(300, 400, 3), dtype=np.uint8)
        Image.fromarray(noise).resize((4000, 3000)).save(folder / f"{seed}.jpg")
    return sorted(folder.iterdir())


def write_inputs(oxford, folder):
    """1,000 real captions, 20 photographs of 12 megapixels, and sets of 100 and 8,000 pictures."""
    examples = open_dataset(oxford).examples
    captions = (" ".join(example.captions[0].split()) for example in examples[::8][:1000])
    (folder / "prompts.txt").write_text("\n".join(captions), encoding="utf-8")
    write_large_photos(folder / "large", 20)
    for count in (100, 8000):
        write_set(folder / f"set-{count}", "sidecar", count)


def commands(folder):
    """The arguments of each command, by a name for it."""
    photos, large = (sorted((folder / name).glob("*.jpg")) for name in ("set-8000", "large"))
    styles = {
        "1 style": photos[:1],
        "200 styles": photos[:200],
        "1 style of 12 MP": large[:1],
        "20 styles of 12 MP": large,
    }
    yield "generate, 1 prompt", ["generate", "red", "--out=out"]
    yield "generate, 1,000 prompts", ["generate", "--prompts=prompts.txt", "--out=out"]
    for name, files in styles.items():
        options = [f"--style={file}" for file in files]
        yield f"generate a sheet, {name}", ["generate", "red", *options, "--out=out.png"]
    yield "generate, 1 place", ["generate", "red", "--place=0.3,0.3,0.4", "--out=out"]
    for name, files in {"1 picture": photos[:1], "200 pictures": photos[:200]}.items():
        yield f"encode, {name}", ["encode", *files, "--out=codes.safetensors"]
        yield f"reconstruct, {name}", ["reconstruct", *files, "--out=out"]
    yield "interpolate, 12 MP", ["interpolate", *large[:2], "--out=out.png"]
    yield "export", ["export", "--onnx=onnx"]
    for count in (100, 8000):
        data, size = f"set-{count}", f"{count:,} pictures"
        yield f"inspect, {size}", ["inspect", data]
        yield f"train 10 steps, {size}", ["train", data, f"--out=run-{count}", "--steps=10"]
        yield f"evaluate, {size}", ["evaluate", data, "--split=all", f"--samples={min(count, 500)}"]
        yield f"diagnose, {size}", ["diagnose", data, "--out=report"]
    yield "reproduce, smoke", ["reproduce", "set-100", "--out=study", "--scale=smoke"]


def time_everything(oxford, folder):
    """Seconds and peak gigabytes by name. Each command starts with an empty cache of pictures."""
    write_inputs(oxford, folder)
    found = {}

    def note(name, command, repeats=1, inner=False):
        shutil.rmtree(folder / "cache", ignore_errors=True)
        taken = sorted(measure(command, folder) for _ in range(repeats))[repeats // 2]
        seconds = float(taken.out) if inner else taken.seconds
        found[name] = {"seconds": seconds, "gigabytes": taken.gigabytes}
        print(f"{name}: {seconds:.3f} s, {taken.gigabytes:.2f} GB", flush=True)

    def call(model, text, setup=""):
        script = CALL.format(model=str(model), call=f"model.{text}", setup=setup)
        return [sys.executable, "-c", script]

    note("import torch", [sys.executable, "-c", "import torch"], 5)
    note("--help", [*DIPTYCH, "--help"], 5)
    for name, arguments in commands(folder):
        note(name, [*DIPTYCH, *arguments], 5 if name == "generate, 1 prompt" else 1)
    for text, setup in CALLS.items():
        note(f"Model.{text}", call("flowers", text, setup), inner=True)

    prompts = (folder / "prompts.txt").read_text(encoding="utf-8").splitlines()
    # The rate of drawing does not depend on the weights, so one step gives models that will do.
    # `fast` has the width that a run of ten minutes takes, and `hdgan` its full size.
    for recipe, setting in {"fast": "networks.width=128", "hdgan": "train.batch=2"}.items():
        arguments = ["set-100", f"--out={recipe}", f"--recipe={recipe}", f"--set={setting}"]
        measure([*DIPTYCH, "train", *arguments, "--size=64", "--steps=1"], folder)
        add_words(folder / recipe, prompts)  # so that they are checked, and not refused
        count = 1000 if recipe == "fast" else 96
        for what, text in {"prompts": f"prompts[:{count}]", "seeds": f"'red', n={count}"}.items():
            name = f"{recipe} at 64 px, {count:,} {what}"
            note(name, call(Path(recipe), f"generate({text})"), inner=True)
            print(f"  {count / found[name]['seconds']:.1f} pictures a second")
    return found
