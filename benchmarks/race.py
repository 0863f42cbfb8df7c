"""`fast`, `hdgan` and a diffusion model on Oxford-102, one after the other, for equal wall time."""

import json
import shutil
import time

import numpy as np
from matplotlib.figure import Figure
from peer import Peer
from timing import DIPTYCH, measure

import diptych
from diptych.data import open_dataset, prepare
from diptych.data.splits import shuffled
from diptych.outputs import save_png

MARKS = (1, 3, 10)
NAMES = {"fast": "Diptych", "diffusion": "a tuned diffusers UNet", "hdgan": "HDGAN"}


class Race:
    """Each is scored at the `MARKS` and at `minutes`, on pictures from the same captions."""

    def __init__(self, oxford, folder, minutes, samples):
        self.oxford, self.folder = oxford, folder
        self.marks = [*(mark for mark in MARKS if mark < minutes), minutes]
        self.data = prepare(open_dataset(oxford), 64)
        rows = shuffled(self.data.rows("train"))[-samples:]  # the first are the real side
        self.captions = [self.data.examples[row].captions[0] for row in rows]

    def run(self):
        """For each contestant, a point for each mark."""
        return {
            "fast": list(self.recipe("fast")),
            "diffusion": list(self.diffusion()),
            # With a pretrained text encoder, all of its time goes to the generator.
            "hdgan": list(self.recipe("hdgan", "--set", "text.encoder=minilm")),
        }

    def recipe(self, name, *options):
        """`fast` fits its rates to its budget, so its marks get new runs, from an empty cache.
        To save time, the last extends the run before it, as all do for `hdgan`."""
        for mark in self.marks:
            home = self.folder / name
            if name == "fast" and mark != self.marks[-1]:
                shutil.rmtree(home, ignore_errors=True)
            home.mkdir(exist_ok=True)
            arguments = [self.oxford, "--out", "run", "--recipe", name, "--minutes", mark]
            trained = measure(
                [*DIPTYCH, "train", *arguments, *options, "--device=cpu", "--json"], home
            )
            model, seeds = diptych.load(home / "run", device="cpu"), range(len(self.captions))
            start = time.perf_counter()
            drawn = model.decode(
                model.sample_styles(seeds), model.encode_text(self.captions, seeds)
            )
            seen = json.loads(trained.out)["pictures_seen"]
            yield self.point(name, mark, seen, drawn, time.perf_counter() - start)

    def diffusion(self):
        """A new run for each mark."""
        for mark in self.marks:
            peer = Peer(self.data, mark)
            peer.train()
            start = time.perf_counter()
            drawn = peer.draw(self.captions)
            seen = peer.steps * peer.tuning.batch
            yield self.point("diffusion", mark, seen, drawn, time.perf_counter() - start)

    def point(self, name, mark, seen, drawn, seconds):
        pictures = self.folder / "samples" / f"{name}-{mark:g}"
        for number, picture in enumerate(drawn):
            save_png(picture, pictures / f"{number:05d}.png", durable=False)
        scores = diptych.evaluate(
            self.oxford, pictures=pictures, split="train", samples=len(drawn), metrics="kid"
        )
        point = {
            "minutes": mark,
            "pictures_seen": seen,
            "kid": 1000 * scores["kid"],
            "error": 1000 * scores.errors["kid"],
            "draws_per_second": len(drawn) / seconds,
        }
        print(name, ", ".join(f"{key} {value:,.1f}" for key, value in point.items()), flush=True)
        return point


def minutes_to_reach(points, kid):
    """When a curve first gets to `kid`, between its marks on log scales. None if it never does."""
    for before, point in zip([points[0], *points], points, strict=False):
        if point["kid"] <= kid:
            ends = np.log([[p["kid"], p["minutes"]] for p in (point, before)])
            return float(np.exp(np.interp(np.log(kid), *ends.T)))
    return None


def plot(curves, path):
    figure = Figure(figsize=(6.4, 3.6), dpi=120, layout="constrained")
    axes = figure.subplots()
    for name, points in curves.items():
        minutes, kid = ([point[key] for point in points] for key in ("minutes", "kid"))
        axes.loglog(minutes, kid, "o-", label=NAMES[name])
    axes.set(xlabel="minutes of training", ylabel="Oxford-102 KID × 1000 (lower is better)")
    axes.set_xticks(minutes, [f"{mark:g}" for mark in minutes])
    axes.set_yticks(ticks := [10, 20, 50, 100, 200, 400], list(map(str, ticks)))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path)
