"""`diptych.diagnose`: does the style do anything, and is it separate from the content?"""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from diptych.bundled import DEFAULT_MODEL
from diptych.config.base import captioned_as
from diptych.data import DataOptions, Prepared, open_dataset, prepare
from diptych.data.dataset import texts_of
from diptych.data.splits import shuffled
from diptych.experiments import figures, probes
from diptych.experiments.charts import code_maps
from diptych.experiments.cutouts import ENDS, START, clearest_cutout, stage
from diptych.experiments.factors import FactorJudge, colourings_of
from diptych.experiments.report import Report
from diptych.inference.model import Model, as_model
from diptych.inference.sheets import text_label
from diptych.io.files import check_replaceable, write_json
from diptych.metrics.variation import measure_variation, within_captions
from diptych.networks.base import Codes
from diptych.networks.text import distinct_texts
from diptych.runtime.errors import DataError, UsageError
from diptych.runtime.progress import track

_FEWEST, _MOST = 10, 1_000
_GRID = 16
_SIGNATURE = "Diptych diagnosis"
"""Both files of a report hold this, which tells them from files that must not be replaced."""

_LEAK_LIMIT = 0.5
"""The share of the caption that a style may give away before the two count as entangled."""


def diagnose(
    data: str | Path,
    model: Model | str | Path = DEFAULT_MODEL,
    *,
    out: str | Path,
    seed: int = 0,
    options: DataOptions | None = None,
    device: str | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """Write `report.html` and `report.json` into the folder `out`, and return the latter.

    An earlier diagnosis there is replaced. Nothing else is, without `force`.
    """
    folder = Path(out).expanduser()
    if folder.is_file():
        raise UsageError(f"{folder} is a file. Give --out a folder.")
    for name in () if force else ("report.html", "report.json"):
        check_replaceable(folder / name, _SIGNATURE)
    model = as_model(model, device).without_words()  # the data's captions may have any
    prepared = prepare(open_dataset(data, captioned_as(model.config, options)), model.frame)
    prepared.report_skipped()
    if len(prepared.examples) < _FEWEST:
        raise DataError(
            f"{data} has {len(prepared.examples)} usable pictures. A diagnosis needs {_FEWEST}."
        )
    diagnosis = _Diagnosis(model, prepared, seed)
    inferring = (
        [diagnosis.separation, diagnosis.pictures, diagnosis.maps] if diagnosis.codes else []
    )
    parts = [diagnosis.variation, diagnosis.limits, *inferring, diagnosis.factors]
    for part in track(parts, "Diagnosing"):
        part()
    diagnosis.found["report"] = "report.html"
    diagnosis.report.save(folder / "report.html")
    write_json(folder / "report.json", diagnosis.found)
    return diagnosis.found


class _Diagnosis:
    """Each method adds one part to the page, and its numbers to `found`."""

    def __init__(self, model: Model, data: Prepared, seed: int) -> None:
        self.model, self.data, self.seed = model, data, seed
        held_out = shuffled(data.rows("test"))
        self.rows = np.concatenate([held_out, shuffled(data.rows("train"))])[:_MOST]
        self.examples = [data.examples[row] for row in self.rows]
        self.real = [Image.fromarray(pixels) for pixels in data.centre(self.rows)]
        self.texts = [texts_of(example, model.config.text)[0] for example in self.examples]
        self.distinct = distinct_texts(self.texts)[:_GRID]
        self.captions = [figures.Row(text, text_label(text)) for text in self.distinct]
        self.codes = model.known_codes(self.real)
        protocol = {
            "model": model.name,
            "data": data.dataset.name,
            "pictures": len(self.rows),
            "held_out_among_them": min(len(held_out), _MOST),
            "seed": seed,
        }
        self.found: dict[str, Any] = {"kind": _SIGNATURE, "verdicts": [], "protocol": protocol}
        self.report = Report(f"{_SIGNATURE} of {model.name} on {data.dataset.name}")

    def variation(self) -> None:
        moves = measure_variation(self.model, self.distinct, _GRID, self.seed)
        within_caption = within_captions(self.model, self.distinct, "style", self.seed)
        self.found["ignored"] = moves.ignored
        self.found["variation"] = dataclasses.asdict(moves) | {
            "content_within_caption": within_caption,
            "threshold": moves.threshold,
        }
        self.report.section(
            "Does each code matter?",
            f"The standard deviation of a pixel, in levels of 255, over {len(self.distinct)} "
            f"captions × {_GRID} sampled styles. Below {moves.threshold:.1f}, a code is ignored.",
        )
        for warning in moves.warnings():
            self._verdict(warning, good=False)
        if not moves.ignored:
            which = (
                "The style changes" if moves.content is None else "Style and content both change"
            )
            self._verdict(f"{which} the pictures.", good=True)
        self.report.table(
            ["What changes", "Variation"],
            [
                ("Style z alone", moves.style),
                ("Content c alone, from caption to caption", moves.content),
                ("Content c alone, sampled for one caption", within_caption),
                ("Both", moves.both),
            ],
        )
        self.report.figure(
            figures.fixed_codes(self.model, self.captions[:4]), "One code held at a time (Fig 11)."
        )

    def limits(self) -> None:
        if obstacle := self.model.lacks("style", "content"):
            self._verdict(f"{obstacle} The parts that need that code are left out.", good=False)

    def separation(self) -> None:
        contents = self.model.encode_text(self.texts)
        styles = self.model.sample_styles(range(self.seed, self.seed + len(contents)))
        targets = Codes(styles, contents)
        recovered = probes.recovery(self.model, targets, self.model.decode(*targets))
        read = dict.fromkeys(recovered) | {
            name: probes.readable_share(code.numpy(), contents.numpy())
            for name, code in self.codes.items()
        }
        self.found |= {"recovery": recovered, "caption_read_from": read}
        self.report.section(
            "Are the codes separate?",
            f"Shares of variance explained (R²), over {len(self.rows):,} pictures. A good style is "
            "recovered well and gives little of the caption away. It gives some away wherever the "
            "data ties a subject to a layout.",
        )
        if (leak := read["style"]) is not None:
            apart = leak < _LEAK_LIMIT
            state = "is separate from" if apart else "is entangled with"
            self._verdict(
                f"The style {state} the content: {leak:.0%} of the caption can be read "
                f"from it, and the line is at {_LEAK_LIMIT:.0%}.",
                apart,
            )
        self.report.table(
            ["Code", "Recovered from a drawn picture", "Caption read from a real picture's code"],
            [(code, recovered[code], read[code]) for code in ("style", "content")],
        )

    def pictures(self) -> None:
        model, report, texts = self.model, self.report, self.captions[:5]
        report.section("What the codes do", "Content goes by row, and style by column.")
        report.figure(
            figures.style_transfer(model, texts, self.real[:6]), "Style transfer (Figs 16 and 17)."
        )
        if "content" in self.codes:
            sheet = figures.interpolation(model, self.real[0], self.real[1])
            report.figure(sheet, "Between two pictures (Figs 12 to 15).")
        cutout = clearest_cutout(self.real)
        path = [stage(cutout, [(at, at)]) for at in np.linspace(0.25, 0.75, 6).tolist()]
        report.figure(
            figures.style_transfer(model, texts[:3], path),
            "Made-up styles: a subject from the data moves across the frame.",
        )
        report.figure(
            figures.moving_style(
                model, texts[:3], stage(cutout, START), stage(cutout, ENDS["splits"])
            ),
            "Between two made-up styles: one subject becomes two (Fig 18).",
        )

    def maps(self) -> None:
        self.report.section("The two spaces", "Each dot is the inferred code of a real picture.")
        self.report.figure(
            code_maps(self.codes, colourings_of(self.examples)), "t-SNE of the codes."
        )

    def factors(self) -> None:
        if not self.examples[0].factors:
            return
        judge = FactorJudge(self.data)
        swaps = judge.swaps(self.model, self.seed)
        table = {n: row | swaps[n] for n, row in judge.carriers(self.rows, self.codes).items()}
        self.found["factors"] = table
        self.report.section(
            "Known factors",
            "A swap draws one held-out picture's style with another's caption. A network that "
            "learned from the real pictures alone judges the result; its accuracy on held-out "
            "pictures is about the best that a swap can score.",
        )
        header = [name.replace("_", " ") for name in next(iter(table.values()))]
        self.report.table(["factor", *header], [(n, *row.values()) for n, row in table.items()])

    def _verdict(self, text: str, good: bool) -> None:
        self.found["verdicts"].append(text)
        self.report.verdict(text, good)
