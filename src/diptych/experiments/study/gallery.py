"""A study's pictures: Fig 8, Figs 10 to 18, and the maps of the codes."""

from PIL import Image

from diptych.experiments import figures
from diptych.experiments.charts import code_maps
from diptych.experiments.cutouts import ENDS, START, clearest_cutout, stage
from diptych.experiments.factors import colourings_of
from diptych.experiments.report import Report
from diptych.experiments.study.measures import Measurer
from diptych.experiments.study.plan import TITLES
from diptych.inference.model import Model
from diptych.inference.sheets import Label, make_sheet, text_label
from diptych.networks.text import key_of

_ENCODERS = ("bernoulli", "paper", "fast")
"""The paper draws Figs 12 to 18 with the first. The others are there to compare with."""


class Gallery:
    """`models` are by experiment. With `hide_photos`, `fast` redraws every real picture shown."""

    def __init__(
        self, report: Report, models: dict[str, Model], measurer: Measurer, hide_photos: bool
    ) -> None:
        self.report, self.models, self.measurer = report, models, measurer
        self.real, self.hide_photos = measurer.real, hide_photos
        keys = list(map(key_of, measurer.texts(models["paper"])))
        self.places = [keys.index(key) for key in list(dict.fromkeys(keys))[:8]]

    def samples(self) -> None:
        """Fig 8."""
        real = (
            "reconstruction, by fast, of its real picture" if self.hide_photos else "real picture"
        )
        self.report.section(
            "Samples", f"Captions come in a fixed order. Beside each is the {real}."
        )
        names = ("hdgan", "fix-z", "remove-z", "paper", "fast")
        self._compare("fig-08", "Fig 8. Two samples each, with and without z.", 2, *names)

    def comparisons(self) -> None:
        """Figs 10 to 18, and the maps."""
        self.report.section("Cycle losses, and the part of each code", "Each row is one caption.")
        self._compare(
            "fig-10", "Fig 10. Three samples for each cycle loss.", 3, "paper", "l1", "l2"
        )
        for name in ("hdgan", "paper"):
            sheet = figures.fixed_codes(self.models[name], self._rows(name, slice(4)))
            self._add(sheet, "fig-11", "Fig 11. One code held at a time", name)
        self._interpolations()
        self._transfers()
        self._maps()

    def _compare(self, file: str, caption: str, samples: int, *names: str) -> None:
        rows = [self._rows(name, slice(5)) for name in names]
        pictures = [
            picture
            for index, same_caption in enumerate(zip(*rows, strict=True))
            for name, row in zip(names, same_caption, strict=True)
            for picture in self.models[name].generate([row.text], n=samples, seed=samples * index)
        ]
        columns = [Label(TITLES[name]) for name in names for _ in range(samples)]
        sheet = make_sheet(pictures, [row.label for row in rows[0]], columns)
        self.report.figure(sheet, caption, file)

    def _interpolations(self) -> None:
        self.report.section("Between two pictures", "ĉ moves down the rows, and ẑ along them.")
        cases = [(pair, _ENCODERS[0]) for pair in range(4)] + [(0, n) for n in _ENCODERS[1:]]
        for pair, name in cases:
            source, target = self.real[2 * pair : 2 * pair + 2]
            sheet = figures.interpolation(self.models[name], source, target, self._shown)
            self._add(
                sheet, f"fig-{12 + pair}", f"Fig {12 + pair}. Interpolating pair {pair + 1}", name
            )

    def _transfers(self) -> None:
        self.report.section(
            "Style transfer", "A row takes c from a caption, and a column ẑ from a picture."
        )
        cases = [(0, name) for name in (*_ENCODERS, "detached")] + [(1, _ENCODERS[0])]
        for half, name in cases:
            rows = self._rows(name, slice(half, None, 2) if len(self.places) > 1 else slice(1))
            styles = self.real[::-1][half::2][:6]
            sheet = figures.style_transfer(self.models[name], rows, styles, self._shown)
            self._add(
                sheet, f"fig-{16 + half}", f"Fig {16 + half}. Style transfer, set {half + 1}", name
            )
        cutout = clearest_cutout(self.real)
        start = stage(cutout, START)
        for name in _ENCODERS:
            for change, places in ENDS.items():
                rows, end = self._rows(name, slice(3)), stage(cutout, places)
                sheet = figures.moving_style(self.models[name], rows, start, end, self._shown)
                self._add(sheet, f"fig-18-{change}", f"Fig 18. A made-up subject {change}", name)

    def _maps(self) -> None:
        self.report.section("The two spaces", "Each dot is the inferred code of a real picture.")
        examples = [self.measurer.data.examples[row] for row in self.measurer.rows]
        for name in _ENCODERS:
            chart = code_maps(
                self.models[name].encode(self.real)._asdict(), colourings_of(examples)
            )
            self._add(chart, "t-sne", "t-SNE of both codes", name)

    def _rows(self, name: str, picks: slice) -> list[figures.Row]:
        """Captions as that model takes them, each labelled with its words and its real picture."""
        texts, words = (self.measurer.texts(self.models[n]) for n in (name, "fast"))
        return [
            figures.Row(texts[at], Label(text_label(words[at]).text, self._shown(self.real[at])))
            for at in self.places[picks]
        ]

    def _shown(self, picture: Image.Image) -> Image.Image:
        return self.models["fast"].reconstruct(picture)[0] if self.hide_photos else picture

    def _add(self, picture: Image.Image, file: str, caption: str, name: str) -> None:
        self.report.figure(picture, f"{caption}: {TITLES[name]}.", f"{file}-{name}")
