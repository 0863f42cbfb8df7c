"""How good the pictures are, and whether words decide what is drawn. See docs/measurements.md.

    python benchmarks/quality.py --clothing DIR --emoji DIR --oxford DIR --minutes 10 --out FOLDER
    python benchmarks/quality.py --oxford DIR --model flowers --real --out FOLDER

The first trains on each set with several seeds, and the second scores a finished model. FOLDER
gets quality.json, a sheet for each model, and any runs.
"""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from yardsticks import Clothing, Emoji, Oxford, Yardstick

import diptych
from diptych.config.settings import build_config, parse_assignments, settings_of
from diptych.io.files import write_json
from diptych.metrics.estimate import Estimate
from diptych.metrics.extractors import Dino
from diptych.metrics.scoring import Scores
from diptych.recipes.building import build_networks
from diptych.runtime.devices import choose_device
from diptych.runtime.progress import say

SETS = ("clothing", "emoji", "oxford")


def read_arguments(words: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    for name in SETS:
        add(f"--{name}", type=Path, metavar="DIR", help="that set's folder")
    add("--out", type=Path, required=True, metavar="FOLDER")
    source = parser.add_mutually_exclusive_group().add_argument
    source("--minutes", type=float, help="train for so long, on each set and with each seed")
    source("--steps", type=int, help="or for so many steps")
    source("--model", nargs="+", help="score these on one set, and train nothing")
    add("--real", action="store_true", help="also score real pictures")
    add("--seeds", type=int, nargs="+", help="by default 0 1 2, and 0 for --model")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting for training")
    add("--from", dest="start_from", metavar="MODEL", help="train from this model's weights")
    add("--draw-with", nargs="+", metavar="KEY=VALUE", help="score the same weights with each")
    add("--kid", type=int, nargs="?", const=2000, metavar="SAMPLES", help="add Oxford KID (slow)")
    add("--device")
    given = parser.parse_args(words)

    given.sets = [name for name in SETS if getattr(given, name)]
    given.trains = given.minutes is not None or given.steps is not None
    given.seeds = given.seeds or ([0, 1, 2] if given.trains else [0])
    if not given.sets or (given.model and len(given.sets) > 1):
        parser.error("Give --clothing, --emoji or --oxford, and just one of them with --model.")
    if not (given.trains or given.model or given.real):
        parser.error("Give --minutes, --steps, --model or --real.")
    if not given.trains and (given.set or given.start_from):
        parser.error("--set and --from are for training. For a finished model, use --draw-with.")
    if given.trains and (given.out / "runs").exists():  # they would resume, and hide a change
        parser.error(f"{given.out} has runs already. Give --out a new folder.")
    return given


def open_yardstick(name: str, given: argparse.Namespace, judge: Dino) -> Yardstick:
    if name != "oxford":
        return {"clothing": Clothing, "emoji": Emoji}[name](getattr(given, name), judge)
    return Oxford(given.oxford, judge, given.kid)


def models(name: str, given: argparse.Namespace) -> Iterator[tuple[str, int, diptych.Model]]:
    """Each model to score on a set, with its row in the table and its seed."""
    for model in given.model or ():
        loaded = diptych.load(model, device=given.device)
        yield from ((model, seed, loaded) for seed in given.seeds)
    for seed in given.seeds if given.trains else ():
        trained = diptych.train(
            getattr(given, name),
            given.out / "runs" / f"{name}-{seed}",
            minutes=given.minutes,
            steps=given.steps,
            seed=seed,
            settings=parse_assignments(given.set),
            start_from=given.start_from,
            device=given.device,
        )
        yield "trained", seed, trained


def with_setting(model: diptych.Model, assignment: str) -> diptych.Model:
    """The same weights under another setting, which must be one that needs no others."""
    settings = settings_of(model.config) | parse_assignments([assignment])
    config = build_config(type(model.config), settings)
    networks, weights = build_networks(config, model.device), model.networks.state_dict()
    for name, wanted in networks.state_dict().items():
        if name not in weights or weights[name].shape != wanted.shape:
            raise diptych.UsageError(
                f"{model.name} has no {name} that suits {assignment}. Train a model with it."
            )
    networks.load_state_dict({name: weights[name] for name in networks.state_dict()})
    networks.eval().requires_grad_(False)
    return diptych.Model(networks, config, path=model.path, words=model.words)


def summary(seeds: Sequence[Estimate]) -> str:
    """The mean with the standard deviation over seeds, or one seed's value with its error."""
    values = [estimate.value for estimate in seeds]
    mean, spread = (np.mean(values), np.std(values, ddof=1)) if len(seeds) > 1 else seeds[0]
    digits = 0 if abs(mean) >= 100 else 1 if abs(mean) > 1 else 3
    return f"{mean:.{digits}f} ± {spread:.{digits}f}"


def table(name: str, rows: dict[str, list[Scores]]) -> str:
    """In Markdown, with a line for each of the `rows` and a column for each figure."""
    figures = list(dict.fromkeys(figure for seeds in rows.values() for figure in seeds[0]))
    lines = [[name, "seeds", *figures]]
    for row, seeds in rows.items():
        cells = [summary([s[f] for s in seeds]) if f in seeds[0] else "" for f in figures]
        lines.append([row, str(len(seeds)), *cells])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    padded = (map(str.ljust, line, widths, strict=True) for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)


def main(words: Sequence[str] | None = None) -> None:
    given = read_arguments(words)
    parse_assignments([*given.set, *(given.draw_with or ())])  # before any long wait
    judge = Dino(choose_device(given.device))
    yardsticks = {name: open_yardstick(name, given, judge) for name in given.sets}
    results: dict[str, dict[str, list[Scores]]] = {name: defaultdict(list) for name in given.sets}
    given.out.mkdir(parents=True, exist_ok=True)

    def keep(name: str, row: str, figures: Scores) -> None:
        results[name][row].append(figures)
        write_json(given.out / "quality.json", {"seeds": given.seeds, "figures": results})
        say(f"{name}, {row}: " + "; ".join(f"{k} {summary([v])}" for k, v in figures.items()))

    for name, yardstick in yardsticks.items():
        for source, seed, original in models(name, given):
            for change in given.draw_with or [""]:
                model = with_setting(original, change) if change else original
                row = f"{source} {change}".strip()
                stem = re.sub(r"[^\w.=]+", "-", f"{name} {row} {seed}")
                yardstick.sheet(model).save(given.out / f"{stem}.png")
                keep(name, row, yardstick.score(model, seed))
        if given.real:
            keep(name, "real pictures", yardstick.score_real())
    for name, rows in results.items():
        print(table(name, rows), end="\n\n")
    print("± is the standard deviation over seeds, or with one seed, a standard error.")


if __name__ == "__main__":
    try:
        main()
    except diptych.DiptychError as error:
        sys.exit(str(error))
