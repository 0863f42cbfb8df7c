"""A study's report: the claims, the tables, and then the figures."""

from collections.abc import Sequence
from typing import Any

from diptych.experiments.charts import Curve, score_curves
from diptych.experiments.report import Report
from diptych.experiments.study.claims import judge_claims
from diptych.experiments.study.folder import Point, StudyFolder
from diptych.experiments.study.gallery import Gallery
from diptych.experiments.study.measures import Measurer
from diptych.experiments.study.plan import EXPERIMENTS, TITLES, Scale
from diptych.experiments.study.results import Results, late_results, pooled
from diptych.pipeline import load
from diptych.storage import write_json

_VERDICTS = {True: "held", False: "did not hold", None: "not tested"}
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
    report.section("What was run", _summary(scale, points["paper"][-1]))
    report.section("The paper's claims", "The rules are the same at every scale.")
    rows = [(c.claim, _VERDICTS[c.held], c.evidence, c.rule) for c in claims]
    report.table(["claim", "verdict", "evidence", "rule"], rows, "claims")
    _tables(report, results, points)
    _curves(report, results, points)
    models = {e: load(folder.run(e, scale.seeds[0]), device=measurer.device) for e in points}
    Gallery(report, models, measurer, hide_photos).draw()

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


def _summary(scale: Scale, last: Point) -> str:
    protocol = last["protocol"]
    changes = ", ".join(f"{name}={value}" for name, value in scale.settings.items())
    return (
        f"{scale.caveat} Each run of the paper's recipes took {last['steps']:,} steps at "
        f"{scale.size} px, with {changes or 'full-size networks'}. A figure is the mean over "
        f"{len(scale.seeds)} × {len(scale.late)} (seeds × late points) scores of {scale.samples:,} "
        f"samples against {protocol['real_pictures']:,} real pictures (split {protocol['split']}), "
        f"by {protocol['extractor']['repo']}. An error is one standard error."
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
        "is_fitted is the Inception score by a classifier of the data's own classes, in place of "
        "the paper's fine-tuned one; is goes by ImageNet's. Lower is better for fid and kid.",
    )
    table("scores", scored, "is_fitted", "is", "fid", "kid", "similarity")
    ends = [own[-1] for own in points.values()]
    report.table(
        ["model", "steps", "pictures seen", "minutes"],
        [
            (TITLES[p["experiment"]], p["steps"], p["pictures_seen"], p["seconds"] / 60)
            for p in ends
        ],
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
        "reconstructions, where real pictures have 1.",
    )
    cycle = ("is_fitted", "is", "fid", "kid", "detail", "rebuilt_detail", "reconstruction")
    table("cycle-loss", ["paper", "l1", "l2"], *cycle)
    _similarity(report, results, points)
    if factors := [(p["experiment"], *f) for p in ends for f in p.get("factors", {}).items()]:
        report.section("Known factors", "How often a swap takes each factor from either side.")
        columns = list(factors[0][2])
        rows = [(TITLES[name], factor, *row.values()) for name, factor, row in factors]
        report.table(["model", "factor", *columns], rows, "factors")


def _similarity(report: Report, results: Results, points: dict[str, list[Point]]) -> None:
    heading = "Visual-semantic similarity (Table 3)"
    if why := points["paper"][-1]["protocol"]["left_out"].get("similarity"):
        report.section(heading, f"It is left out: {why}.")
        return
    report.section(
        heading, "The cosine of a picture with its caption, and its spread over pictures."
    )
    sides = [("real pictures", "paper", "similarity_real")]
    sides += [(TITLES[name], name, "similarity") for name in ("hdgan", "paper", "fast")]
    rows = [
        (
            title,
            results[e][score],
            points[e][-1]["protocol"]["distance_model"][f"{score}_deviation"],
        )
        for title, e, score in sides
    ]
    report.table(["pictures", "similarity", "standard deviation"], rows, "table-3")


def _curves(report: Report, results: Results, points: dict[str, list[Point]]) -> None:
    score = "is_fitted" if "is_fitted" in results["paper"] else "is"
    curves: dict[str, Curve] = {}
    for experiment in (e for e in EXPERIMENTS if e.curve):
        own = points[experiment.name]
        seen = sorted({point["pictures_seen"] for point in own})
        means = [pooled([p for p in own if p["pictures_seen"] == count]) for count in seen]
        curves[experiment.title] = [
            (count, mean[score].value, mean["fid"].value)
            for count, mean in zip(seen, means, strict=True)
        ]
    report.section("Training curves", "Each point is the mean over the seeds.")
    report.figure(score_curves(curves, score), "Fig 9. IS (solid) and FID (dashed).", "fig-09")
    rows = [(title, *point) for title, curve in curves.items() for point in curve]
    report.table(["model", "pictures seen", score, "fid"], rows, "fig-09")
