"""The paper's claims, each with the rule that decides whether a study bears it out."""

import math
from typing import NamedTuple

from diptych.experiments.study.plan import TITLES
from diptych.experiments.study.results import Results
from diptych.metrics.estimate import Estimate

_IGNORED, _MATTERS = 0.1, 0.25  # z's share of the variance within a caption
_LEVEL = 0.1  # a relative difference that counts as none


class Claim(NamedTuple):
    claim: str
    held: bool | None
    """None where the data does not allow the test, or the errors are too wide to tell."""

    rule: str
    evidence: str


def judge_claims(results: Results) -> list[Claim]:
    """Each claim as it came out."""
    base, paper = results["hdgan"], results["paper"]
    share, paper_share = base["z_share"].value, paper["z_share"].value
    fid = {name: scores["fid"] for name, scores in results.items() if "fid" in scores}
    detail = {name: results[name]["detail"].value for name in ("paper", "l1", "l2")}

    costless = [
        fid[name].value <= fid["hdgan"].value or _level(fid[name], fid["hdgan"])
        for name in ("fix-z", "remove-z")
    ]

    def fids(*names: str) -> str:
        return "FID " + ", ".join(
            f"{TITLES[n]} {fid[n].value:.1f} ± {fid[n].error:.1f}" for n in names
        )

    return [
        Claim(
            "The baseline ignores z",
            share < _IGNORED,
            f"z gives under {_IGNORED:.0%} of the variance within a caption",
            f"z gives {share:.0%}",
        ),
        Claim(
            "Fixing or removing z costs the baseline nothing",
            False if False in costless else None if None in costless else True,
            f"neither FID is over {_LEVEL:.0%} higher",
            fids("hdgan", "fix-z", "remove-z"),
        ),
        Claim(
            "Dual inference makes z matter",
            paper_share >= max(_MATTERS, share + _IGNORED),
            f"z gives {_MATTERS:.0%} or more, and {100 * _IGNORED:.0f} points over the baseline",
            f"z gives {paper_share:.0%}, against {share:.0%}",
        ),
        Claim(
            "Dual inference improves FID",
            _above(fid["hdgan"], fid["paper"]),
            "FID is lower than the baseline's by two standard errors",
            fids("hdgan", "paper"),
        ),
        Claim(
            "l1 and l2 cycles blur",
            max(detail["l1"], detail["l2"]) < (1 - _LEVEL) * min(detail["paper"], 1),
            f"both have {_LEVEL:.0%} less detail than the paper's and real pictures",
            "detail " + ", ".join(f"{TITLES[name]} {value:.2f}" for name, value in detail.items()),
        ),
        Claim(
            "l1 and l2 cycles score worse",
            all(_above(fid[name], fid["paper"]) for name in ("l1", "l2")),
            "both FIDs are higher by two standard errors",
            fids("paper", "l1", "l2"),
        ),
        _text_match(base.get("similarity"), paper.get("similarity")),
    ]


def _text_match(base: Estimate | None, paper: Estimate | None) -> Claim:
    claim = "Text match stays level"
    rule = f"similarity is within {_LEVEL:.0%} of the baseline's"
    if base is None or paper is None:
        return Claim(claim, None, rule, "it needs different captions, in words")
    both = (
        f"baseline {base.value:.3f} ± {base.error:.3f}, paper {paper.value:.3f} ± {paper.error:.3f}"
    )
    return Claim(claim, _level(paper, base), rule, f"similarity {both}")


def _above(one: Estimate, other: Estimate) -> bool:
    return one.value - other.value > 2 * math.hypot(one.error, other.error)


def _level(one: Estimate, base: Estimate) -> bool | None:
    """Undecided if the error is above the gap allowed, or a larger gap is within two errors."""
    gap, allowed = abs(one.value - base.value), _LEVEL * abs(base.value)
    error = math.hypot(one.error, base.error)
    if gap <= allowed:
        return True if error <= allowed else None
    return False if gap > 2 * error else None
