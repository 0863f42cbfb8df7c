"""A study's report: the claims, the tables, and then the figures."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from diptych.experiments.charts import Curve, score_curves
from diptych.experiments.report import Report
from diptych.experiments.study.claims import judge_claims
from diptych.experiments.study.folder import Point, StudyFolder
from diptych.experiments.study.gallery import Gallery
from diptych.experiments.study.measures import Measurer
from diptych.experiments.study.plan import EXPERIMENTS, TITLES, Scale
from diptych.experiments.study.results import Results, late_results, pooled
from diptych.inference.model import Model, load
from diptych.io.files import write_json

_VERDICTS = {True: "held", False: "did not hold", None: "undecided"}
_USE_OF_Z = ("varied_by_z", "varied_by_c", "z_share", "z_recovered")


def write_page(
    folder: StudyFolder, scale: Scale, measurer: Measurer, hide_photos: bool
) -> dict[str, Any]:
    """Write `report.html`, its `figures/` and `tables/`, and `report.json`, which is returned."""
    points = {
        e.name: [point for seed in scale.seeds for point in folder.points(e.name, seed)]
        for e in EXPERIMENTS
    }
    results, name = late_results(points, scale.late), measurer.data.dataset.name
    claims = judge_claims(results)
    report = Report(f"Dual adversarial inference on {name}, at {scale.name} scale", folder.path)
    protocol = points["paper"][-1]["protocol"]
    runs = {experiment: folder.run(experiment, scale.seeds[0]) for experiment in points}
    models = {e: load(run, device=measurer.device).without_words() for e, run in runs.items()}
    report.section("What was run", _summary(scale, protocol, models["paper"]))
    for last in _ends(points):
        if last["diverged"]:
            what = f"The run of {TITLES[last['experiment']]}, seed {last['seed']}, diverged."
            report.verdict(f"{what} Its model of step {last['steps']:,} stands for it.", good=False)
    report.section("The paper's claims", "The rules are the same at every scale.")
    rows = [(c.claim, _VERDICTS[c.held], c.evidence, c.rule) for c in claims]
    report.table(["claim", "verdict", "evidence", "rule"], rows, "claims")
    _tables(report, results, points)
    gallery = Gallery(report, models, measurer, hide_photos)
    gallery.samples()
    _curves(report, results, points)
    gallery.comparisons()

    shared = ("data", "split", "real_pictures", "samples", "size", "extractor", "diptych")
    found = {
        "report": folder.page.name,
        "caveat": scale.caveat,
        "claims": [claim._asdict() | {"verdict": _VERDICTS[claim.held]} for claim in claims],
        "results": {e: {k: v._asdict() for k, v in own.items()} for e, own in results.items()},
        "protocol": {"scale": scale.name, "seeds": list(scale.seeds)}
        | {key: protocol[key] for key in shared},
    }
    report.save(folder.page)
    write_json(folder.page.with_suffix(".json"), found)
    return found


def _summary(scale: Scale, protocol: dict[str, Any], paper: Model) -> str:
    assert paper.record is not None
    changes = ", ".join(f"{name}={value}" for name, value in scale.settings.items())
    return (
        f"{scale.caveat} The paper's recipes learned from {paper.record.pictures:,} pictures at "
        f"{scale.size} px, with the text encoder {paper.config.text.encoder} and "
        f"{changes or 'full-size networks'}. Each score compares {scale.samples:,} samples with "
        f"{protocol['real_pictures']:,} real pictures (split {protocol['split']}), by "
        f"{protocol['extractor']['repo']}. Tables give the mean over seeds ({len(scale.seeds)}) "
        f"and late points of training ({len(scale.late)}), ± one standard error. Figures and "
        f"tables are numbered as in the paper. {protocol.get('caution', '')}"
    )


def _tables(report: Report, results: Results, points: dict[str, list[Point]]) -> None:
    def table(name: str, experiments: Sequence[str], *scores: str) -> None:
        known = [s for s in scores if any(s in results[e] for e in experiments)]
        report.table(
            ["model", *known],
            [(TITLES[e], *(results[e].get(score) for score in known)) for e in experiments],
            name,
        )

    scored = [name for name in results if "fid" in results[name]]
    report.section(
        "Scores",
        "The column is has the Inception score by ImageNet's classes. Where the data has classes, "
        "is_fitted goes by those, as the paper's does. Lower is better for fid and kid.",
    )
    table("scores", scored, "is_fitted", "is", "fid", "kid", "similarity")
    report.section(
        "Training",
        "Minutes are wall time, with preparation. That alone can use up a very short run of fast.",
    )
    runs = [(TITLES[p["experiment"]], p["seed"], p) for p in _ends(points)]
    report.table(
        ["model", "seed", "steps", "pictures seen", "minutes"],
        [(*run, p["steps"], p["pictures_seen"], p["seconds"] / 60) for *run, p in runs],
        "training",
    )
    report.section(
        "Does z matter?",
        "The deviation of a pixel, in levels of 255, within one caption as z or c alone is drawn "
        "again; z's share of that variance; and the R² with which an encoder finds z again.",
    )
    table("use-of-z", list(results), *_USE_OF_Z)
    report.section(
        "The cycle loss (Table 2)",
        "detail is the strength of the Laplacian of samples, and rebuilt_detail that of "
        "reconstructions, where real pictures have 1. reconstruction is the mean absolute error "
        "of a pixel, from 0 to 1.",
    )
    cycle = ("is_fitted", "is", "fid", "kid", "detail", "rebuilt_detail", "reconstruction")
    table("cycle-loss", ["paper", "l1", "l2"], *cycle)
    _similarity(report, results, points)
    factors = [(t, s, n, row) for t, s, p in runs for n, row in p.get("factors", {}).items()]
    if factors:
        report.section("Known factors", "How often a swap takes each factor from either side.")
        rows = [(title, seed, name, *row.values()) for title, seed, name, row in factors]
        report.table(["model", "seed", "factor", *factors[0][-1]], rows, "factors")


def _ends(points: dict[str, list[Point]]) -> list[Point]:
    """The last point of each run."""
    return [point for own in points.values() for point in own if point["share"] == 1]


def _similarity(report: Report, results: Results, points: dict[str, list[Point]]) -> None:
    heading = "Visual-semantic similarity (Table 3)"
    if why := points["paper"][-1]["protocol"]["left_out"].get("similarity"):
        report.section(heading, f"It is left out: {why}.")
        return
    report.section(
        heading, "The cosine of a picture with its caption, and its spread in the last models."
    )
    sides = [("real pictures", "paper", "similarity_real")]
    sides += [(TITLES[name], name, "similarity") for name in ("hdgan", "paper", "fast")]
    rows = []
    for title, name, score in sides:
        judged = [point["protocol"]["distance_model"] for point in _ends({name: points[name]})]
        rows.append((title, results[name][score], fmean(j[f"{score}_deviation"] for j in judged)))
    report.table(["pictures", "similarity", "standard deviation"], rows, "table-3")


def _curves(report: Report, results: Results, points: dict[str, list[Point]]) -> None:
    score = "is_fitted" if "is_fitted" in results["paper"] else "is"
    curves: dict[str, Curve] = {}
    for experiment in (e for e in EXPERIMENTS if e.curve):
        own = points[experiment.name]
        counts = sorted({point["pictures_seen"] for point in own})
        means = [pooled([p for p in own if p["pictures_seen"] == count]) for count in counts]
        curves[experiment.title] = [
            (count, mean[score].value, mean["fid"].value)
            for count, mean in zip(counts, means, strict=True)
        ]
    report.section("Training curves", "Each point is the mean over the seeds.")
    report.figure(score_curves(curves, score), "Fig 9. IS (solid) and FID (dashed).", "fig-09")
    rows = [(title, *point) for title, curve in curves.items() for point in curve]
    report.table(["model", "pictures seen", score, "fid"], rows, "fig-09")
