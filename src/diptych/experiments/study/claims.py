"""The paper's claims, each with the rule that decides whether a study bears it out."""

import math
from typing import NamedTuple

from diptych.experiments.study.results import Results
from diptych.metrics.estimate import Estimate

_IGNORED, _MATTERS = 0.1, 0.25  # z's share of the variance within a caption
_LEVEL = 0.1  # a relative difference that counts as none


class Claim(NamedTuple):
    claim: str
    held: bool | None
    """None where the data does not allow the test."""

    rule: str
    evidence: str


def judge_claims(results: Results) -> list[Claim]:
    """Each claim as it came out."""
    base, paper = results["hdgan"], results["paper"]
    share, paper_share = base["z_share"].value, paper["z_share"].value
    fid = {name: scores["fid"] for name, scores in results.items() if "fid" in scores}
    detail = {name: results[name]["detail"].value for name in ("paper", "l1", "l2")}

    def fids(*names: str) -> str:
        return "FID " + ", ".join(f"{n} {fid[n].value:.1f} ± {fid[n].error:.1f}" for n in names)

    return [
        Claim(
            "The baseline ignores z",
            share < _IGNORED,
            f"z gives under {_IGNORED:.0%} of the variance within a caption",
            f"z gives {share:.0%}",
        ),
        Claim(
            "Fixing or removing z costs the baseline nothing",
            all(
                fid[n] <= fid["hdgan"] or _level(fid[n], fid["hdgan"])
                for n in ("fix-z", "remove-z")
            ),
            f"neither FID is higher by both {_LEVEL:.0%} and two standard errors",
            fids("hdgan", "fix-z", "remove-z"),
        ),
        Claim(
            "Dual inference makes z matter",
            paper_share >= max(_MATTERS, share + _IGNORED),
            f"z gives {_MATTERS:.0%} or more, and the baseline's share plus {_IGNORED:.0%}",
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
            max(detail["l1"], detail["l2"]) < (1 - _LEVEL) * detail["paper"],
            f"samples of both have {_LEVEL:.0%} less detail than the adversarial cycle's",
            "detail " + ", ".join(f"{name} {value:.2f}" for name, value in detail.items()),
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
    rule = f"similarity is within {_LEVEL:.0%} or two standard errors of the baseline's"
    if base is None or paper is None:
        return Claim(claim, None, rule, "it needs different captions, in words")
    both = f"hdgan {base.value:.3f} ± {base.error:.3f}, paper {paper.value:.3f} ± {paper.error:.3f}"
    return Claim(claim, _level(paper, base), rule, f"similarity {both}")


def _above(one: Estimate, other: Estimate) -> bool:
    return one.value - other.value > 2 * math.hypot(one.error, other.error)


def _level(one: Estimate, base: Estimate) -> bool:
    close = abs(one.value - base.value) <= _LEVEL * abs(base.value)
    return close or not (_above(one, base) or _above(base, one))
