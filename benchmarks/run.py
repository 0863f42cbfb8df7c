"""All the benchmarks of speed, in one go. Run it on idle cores: it takes an hour and a quarter.

    pip install -e ".[benchmarks]"
    python benchmarks/run.py OXFORD_102_FOLDER --out FOLDER [--only race speed studio]

FOLDER gets results.json, race.png, and the samples that were scored.
"""

import argparse
import tempfile
from pathlib import Path

from latency import time_actions
from race import PEERS, Race, minutes_to_reach, plot
from speed import time_everything
from timing import machine

from diptych.io.files import write_json

PARTS = ("speed", "studio", "race")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("oxford", type=lambda text: Path(text).resolve())
    parser.add_argument("--out", type=lambda text: Path(text).resolve(), required=True)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--minutes", type=float, default=10, help="for each contestant")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS, help="in the race")
    parser.add_argument("--samples", type=int, default=500, help="for each score in the race")
    given = parser.parse_args()
    if given.out.exists():
        parser.error(f"{given.out} exists. Give --out a new folder.")
    results = {"machine": machine()}

    def keep(name, found):
        results[name] = found
        write_json(given.out / "results.json", results)

    given.out.mkdir(parents=True)
    if "speed" in given.only:
        with tempfile.TemporaryDirectory() as scratch:
            keep("speed", time_everything(given.oxford, Path(scratch)))
    if "studio" in given.only:
        with tempfile.TemporaryDirectory() as scratch:
            keep("studio_milliseconds", time_actions(Path(scratch)))
    if "race" in given.only:
        race = Race(given.oxford, given.out, given.minutes, given.samples)
        curves = race.run(given.peers)
        keep("race", curves)
        plot(curves, given.out / "race.png")
        best = min(point["kid"] for name in given.peers for point in curves[name])
        keep("minutes_to_the_best_peers_kid", minutes := minutes_to_reach(curves["fast"], best))
        print(f"The best peer got to {best:.1f}. Minutes that fast needs for that: {minutes}")


if __name__ == "__main__":
    main()
