import csv
import functools
import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageFilter
from support import Thumbnail, contents
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import diptych
from diptych import RunError
from diptych.data import open_dataset
from diptych.experiments.study import plan, running
from diptych.experiments.study.claims import judge_claims
from diptych.experiments.study.measures import detail
from diptych.experiments.study.results import late_results
from diptych.metrics import extractors
from diptych.metrics.estimate import Estimate
from diptych.recipes.configs import make_config
from diptych.training.tracker import DivergedError

TINY = plan.Scale(
    name="smoke",
    caveat="Tiny.",
    size=32,
    samples=10,
    curve=(0.5,),
    steps=2,
    most_pictures=12,
    settings={"networks.width": 16, "text.steps": 2},
)


@pytest.fixture(scope="module", autouse=True)
def tiny_smoke():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "SCALES", (TINY, *plan.SCALES[1:]))
        patch.setitem(extractors.CLASSIFIERS, "inception", Thumbnail)
        patch.setattr("diptych.metrics.similarity._STEPS", 10)
        patch.setattr(
            extractors, "_load_transformer", functools.cache(extractors._load_transformer)
        )
        yield


@pytest.fixture(scope="module")
def study(cache, tiny_smoke, tmp_path_factory):
    """A study of `garden` that was stopped once and had one run diverge, and its runs' budgets."""
    out, train, budgets = tmp_path_factory.mktemp("study"), running.train, []

    def stopping(data, run, settings, **options):
        budgets.append((run.name, settings.get("steps") or settings["minutes"]))
        if len(budgets) == 4:
            raise KeyboardInterrupt
        if budgets[-1] == ("remove-z-seed0", 2):
            raise DivergedError
        return train(data, run, settings=settings, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(running, "train", stopping)
        patch.setattr("diptych.experiments.factors._SWAPS", 40)
        patch.setattr("diptych.experiments.judge._STEPS", 5)
        with pytest.raises(KeyboardInterrupt):
            diptych.reproduce("garden", out, scale="smoke", device="cpu")
        diptych.reproduce("garden", out, scale="smoke", hide_photos=True, device="cpu")
    return out, budgets


def table(folder, name):
    with (folder / "tables" / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_study_goes_on_where_it_stopped_and_gives_fast_the_papers_time(study):
    folder, budgets = study
    first = [("hdgan-seed0", 1), ("hdgan-seed0", 2), ("paper-seed0", 1), ("paper-seed0", 2)]
    assert budgets[:5] == [*first, ("paper-seed0", 2)]
    seconds = diptych.load(folder / "runs/paper-seed0").record.seconds
    assert budgets[5] == ("fast-seed0", pytest.approx(seconds / 60, abs=1e-3))


def test_the_text_encoder_is_pretrained_once(study):
    def pretrained(run):
        return "text_step" in (run / "log.jsonl").read_text()

    runs = study[0] / "runs"
    assert [run.name for run in runs.iterdir() if pretrained(run)] == ["hdgan-seed0"]
    first, later = (diptych.load(runs / f"{n}-seed0").networks.text for n in ("hdgan", "bernoulli"))
    assert first.head.weight.equal(later.head.weight)


def test_the_report_has_every_figure_and_table(study):
    folder = study[0]
    figures = [path.name for path in folder.glob("figures/*.png")]
    assert {name[:6] for name in figures} == {f"fig-{n:02d}" for n in range(8, 19)} | {"t-sne-"}
    assert (folder / "report.html").read_text().count("<img") == len(figures)
    assert len(table(folder, "fig-09")) == 4 * 2 - 1
    assert "remove z, seed 0, diverged. Its model of step 1" in (folder / "report.html").read_text()
    assert [row["pictures"] for row in table(folder, "table-3")][:2] == [
        "real pictures",
        "baseline",
    ]
    results = json.loads((folder / "report.json").read_text())["results"]
    assert float(table(folder, "cycle-loss")[2]["fid"]) == results["l2"]["fid"]["value"]
    assert results["fix-z"]["z_share"]["value"] == 0 < results["hdgan"]["z_share"]["value"]
    assert {row["factor"] for row in table(folder, "factors")} >= {"petal", "place"}


def test_a_finished_study_only_redraws_and_shows_photos_unless_told_not_to(cli, study, tmp_path):
    folder = shutil.copytree(study[0], tmp_path / "study")
    status, out, _ = cli("reproduce", "garden", "--out", folder, "--scale", "smoke", "--json")
    assert (status, len(json.loads(out)["claims"])) == (0, 7)
    before, after = contents(study[0]), contents(folder)
    changed = {name for name in before if before[name] != after[name]}
    sheets = {name for name in before if name.startswith("figures/fig") and "09" not in name}
    assert changed == sheets | {"report.html", "study.json"}


def test_hidden_photos_are_in_no_preview_not_even_an_earlier_commands(study):
    before, after = study[0] / "runs/hdgan-seed0", study[0] / "runs/l1-seed0"
    board = EventAccumulator(str(before / "tensorboard")).Reload().Tags()
    assert (board["images"], list(before.glob("previews/*"))) == ([], [])
    assert "loss/t2i" in board["scalars"]
    previews = list(map(Image.open, after.glob("previews/*")))
    assert previews
    assert all(preview.height < 7 * 128 for preview in previews)  # six rows, and none above them


def test_another_study_or_a_foreign_folder_is_left_alone(study, folder):
    before = contents(study[0])
    with pytest.raises(RunError, match="another scale"):
        diptych.reproduce("garden", study[0], scale="laptop")
    with pytest.raises(RunError, match="not a Diptych study"):
        diptych.reproduce("garden", folder, scale="smoke")
    assert contents(study[0]) == before


def test_a_study_kept_inside_its_data_is_not_part_of_it(study, folder, tmp_path):
    data = shutil.copytree(folder, tmp_path / "data")
    shutil.copytree(study[0], data / "study", ignore=shutil.ignore_patterns("runs", ".*"))
    assert not open_dataset(data).skipped


def test_the_paper_scale_is_the_papers():
    scale = plan.scale_named("Paper")
    assert [round(600 * share) for share in scale.late] == [520, 540, 560, 580, 600]
    assert (len(scale.seeds), scale.samples, scale.size) == (3, 30_000, 64)
    assert not (scale.settings or scale.steps or scale.stages or scale.most_pictures)
    assert len({make_config(e.settings) for e in plan.EXPERIMENTS}) == len(plan.EXPERIMENTS)


def test_results_are_the_mean_of_the_late_points_alone():
    points = [
        {"share": share, "scores": {"fid": fid}, "errors": {"fid": 4.0}}
        for share, fid in [(0.5, 900.0), (0.9, 27.0), (1.0, 33.0)]
    ]
    assert late_results({"paper": points}, (0.9, 1.0)) == {"paper": {"fid": Estimate(30, 5)}}


def test_blur_lowers_detail():
    noise = Image.fromarray(
        np.random.default_rng(0).integers(256, size=(32, 32, 3), dtype=np.uint8)
    )
    assert detail([noise.filter(ImageFilter.GaussianBlur(1))]) < detail([noise]) / 4
    assert detail([Image.new("RGB", (32, 32), "red")]) == 0


@pytest.mark.parametrize(
    ("experiment", "score", "value", "failing"),
    [
        ("paper", "fid", 37, None),
        ("hdgan", "z_share", 0.2, "The baseline ignores z"),
        ("remove-z", "fid", 60, "Fixing or removing z costs the baseline nothing"),
        ("paper", "z_share", 0.2, "Dual inference makes z matter"),
        ("paper", "fid", 39.5, "Dual inference improves FID"),
        ("l1", "detail", 0.95, "l1 and l2 cycles blur"),
        ("l2", "fid", 37, "l1 and l2 cycles score worse"),
        ("paper", "similarity", 0.1, "Text match stays level"),
    ],
)
def test_each_claim_can_hold_and_can_fail(experiment, score, value, failing):
    figures = {
        "hdgan": {"fid": 40, "z_share": 0.01, "similarity": 0.25},
        "fix-z": {"fid": 41},
        "remove-z": {"fid": 30},
        "paper": {"fid": 37, "z_share": 0.6, "similarity": 0.24, "detail": 1.0},
        "l1": {"fid": 80, "detail": 0.5},
        "l2": {"fid": 90, "detail": 0.4},
    }
    figures[experiment][score] = value
    results = {e: {k: Estimate(v, v / 100) for k, v in own.items()} for e, own in figures.items()}
    assert [c.claim for c in judge_claims(results) if not c.held] == [failing] * bool(failing)


def test_wide_errors_decide_nothing_and_noise_is_not_sharpness():
    wide = {"fid": Estimate(40, 9), "z_share": Estimate(0, 0), "similarity": Estimate(0.2, 0.1)}
    results = {e.name: wide | {"detail": Estimate(1, 0)} for e in plan.EXPERIMENTS}
    results["paper"]["detail"], results["fix-z"]["fid"] = Estimate(1.5, 0), Estimate(50, 9)
    verdicts = [claim.held for claim in judge_claims(results)]
    assert (verdicts[1], verdicts[4], verdicts[6]) == (None, False, None)
