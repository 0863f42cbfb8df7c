"""One HTML page that needs no other file. All text that goes in stays text."""

import base64
import csv
import io
from collections.abc import Sequence
from html import escape
from pathlib import Path

from PIL import Image

from diptych.io.files import write_bytes
from diptych.metrics.estimate import Estimate

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 68rem; margin: 2rem auto; padding: 0 1rem; }
img { max-width: 100%; }
figure { margin: 1.5rem 0; }
figcaption { color: #555; }
table { border-collapse: collapse; display: block; overflow-x: auto; }
th, td { border-bottom: 1px solid #ddd; padding: 0.3rem 1.5rem 0.3rem 0; text-align: left; }
.good, .bad { border-left: 4px solid; padding: 0.5rem 1rem; }
.good { border-color: #2a7d4f; background: #eef8f1; }
.bad { border-color: #b3261e; background: #fcefee; }
"""


class Report:
    """A page built from top to bottom. Named tables and figures also go into `folder`, as files."""

    def __init__(self, title: str, folder: Path | None = None) -> None:
        self._folder = folder
        self._parts = [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(title)}</title><style>{_STYLE}</style></head><body>",
            f"<h1>{escape(title)}</h1>",
        ]

    def section(self, heading: str, text: str) -> None:
        self._parts.append(f"<h2>{escape(heading)}</h2><p>{escape(text)}</p>")

    def verdict(self, text: str, good: bool) -> None:
        self._parts.append(f'<p class="{"good" if good else "bad"}">{escape(text)}</p>')

    def table(
        self, header: Sequence[str], rows: Sequence[Sequence[object]], name: str = ""
    ) -> None:
        """The page rounds numbers and shows None as a dash. The CSV file keeps every digit."""
        lines = ["".join(f"<th>{escape(title)}</th>" for title in header)]
        lines += ["".join(f"<td>{escape(_shown(cell))}</td>" for cell in row) for row in rows]
        self._parts.append(f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>")
        if self._folder and name:
            write_bytes(self._folder / "tables" / f"{name}.csv", _csv(header, rows).encode())

    def figure(self, picture: Image.Image, caption: str, name: str = "") -> None:
        encoded = io.BytesIO()
        picture.save(encoded, "PNG", compress_level=3)
        if self._folder and name:
            write_bytes(self._folder / "figures" / f"{name}.png", encoded.getvalue())
        source = "data:image/png;base64," + base64.b64encode(encoded.getvalue()).decode()
        self._parts.append(
            f'<figure><img src="{source}" alt="{escape(caption)}">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )

    def save(self, path: Path) -> None:
        write_bytes(path, "\n".join([*self._parts, "</body></html>\n"]).encode(errors="replace"))


def _shown(cell: object) -> str:
    if isinstance(cell, Estimate):
        digits = 1 if abs(cell.value) >= 10 else 2 if abs(cell.value) >= 1 else 3
        return " ± ".join(f"{number:.{digits}f}" for number in (cell if cell.error else cell[:1]))
    return "–" if cell is None else f"{cell:.2f}" if isinstance(cell, float) else str(cell)


def _csv(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """A column of estimates becomes two: the values, and their errors."""
    columns: dict[str, Sequence[object]] = {}
    for title, cells in zip(header, zip(*rows, strict=True), strict=True):
        columns[title] = [c.value if isinstance(c, Estimate) else c for c in cells]
        errors = [c.error or None if isinstance(c, Estimate) else None for c in cells]
        columns |= {f"{title} error": errors} if any(errors) else {}
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()
