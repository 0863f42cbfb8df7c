"""`fast` and its peers on Oxford-102, one after the other, for equal wall time.

Diptych's recipes are timed as commands. The other two are timed over their steps alone.
"""

import json
import shutil

import numpy as np
from diffusion import Diffusion
from matplotlib.figure import Figure
from projected_gan import ProjectedGan
from timing import DIPTYCH, measure

import diptych
from diptych.data import open_dataset, prepare
from diptych.data.splits import shuffled
from diptych.inference.outputs import save_png
from diptych.metrics.picture_sets import draw_samples

MARKS = (1, 3, 10, 30)
NAMES = {
    "fast": "Diptych",
    "projected": "a tuned Projected GAN",
    "diffusion": "a tuned diffusers UNet",
    "hdgan": "HDGAN, at full size",
}
PEERS = tuple(NAMES)[1:]


class Race:
    """Each is scored at the `MARKS` and at `minutes`, on pictures from the same captions."""

    def __init__(self, oxford, folder, minutes, samples):
        self.oxford, self.folder = oxford, folder
        self.marks = [*(mark for mark in MARKS if mark < minutes), minutes]
        self.data = prepare(open_dataset(oxford), 64)
        rows = shuffled(self.data.rows("train"))[-samples:]  # the first are the real side
        self.captions = [self.data.examples[row].captions[0] for row in rows]

    def run(self, peers):
        """For `fast` and each of the `peers`, a point for each mark."""
        curves = {
            "fast": self.recipe("fast"),
            "projected": self.peer("projected", ProjectedGan),
            "diffusion": self.peer("diffusion", Diffusion),
            # With a pretrained text encoder, all of its time goes to the generator.
            "hdgan": self.recipe("hdgan", "--set", "text.encoder=minilm"),
        }
        return {name: list(curves[name]) for name in ("fast", *peers)}

    def recipe(self, name, *options):
        """`fast` fits its rates to its budget, so each mark gets a new run, from an empty cache.
        `hdgan` extends one run."""
        home, seconds = self.folder / name, 0.0
        for mark in self.marks:
            if name == "fast":
                shutil.rmtree(home, ignore_errors=True)
                seconds = 0.0
            home.mkdir(exist_ok=True)
            arguments = [self.oxford, "--out", "run", "--recipe", name, "--minutes", mark]
            trained = measure(
                [*DIPTYCH, "train", *arguments, *options, "--device=cpu", "--json"], home
            )
            drawn = list(draw_samples(diptych.load(home / "run", device="cpu"), self.captions, 0))
            seconds += trained.seconds
            yield self.point(name, mark, seconds, json.loads(trained.out)["pictures_seen"], drawn)

    def peer(self, name, kind):
        """One run, whose EMA is scored on the way."""
        peer = kind(self.data, self.marks[-1])
        for mark in self.marks:
            peer.train(until=mark)
            drawn = peer.draw(self.captions)
            yield self.point(name, mark, peer.seconds, peer.steps * peer.batch, drawn)

    def point(self, name, mark, seconds, pictures_seen, drawn):
        pictures = self.folder / "samples" / f"{name}-{mark:g}"
        for number, picture in enumerate(drawn):
            save_png(picture, pictures / f"{number:05d}.png", durable=False)
        scores = diptych.evaluate(
            self.oxford, pictures=pictures, split="train", samples=len(drawn), metrics="kid"
        )
        point = {
            "mark": mark,
            "minutes": seconds / 60,
            "pictures_seen": pictures_seen,
            "kid": 1000 * scores["kid"],
            "error": 1000 * scores.errors["kid"],
        }
        print(name, ", ".join(f"{key} {value:,.1f}" for key, value in point.items()), flush=True)
        return point


def minutes_to_reach(points, kid):
    """When a curve first gets to `kid`, between its marks on log scales, and at the earliest at
    its first. None if it never does."""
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
    marks = sorted({point["mark"] for points in curves.values() for point in points})
    axes.set_xticks(marks, [f"{mark:g}" for mark in marks])
    axes.set_yticks(ticks := [10, 20, 50, 100, 200, 400], list(map(str, ticks)))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path)
