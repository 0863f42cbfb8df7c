"""One HTML page that needs no other file. All text that goes in stays text."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from PIL import Image

from diptych.storage import write_bytes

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
    """A page built from top to bottom."""

    def __init__(self, title: str) -> None:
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

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Fractional numbers get two decimals, and None a dash."""
        lines = ["".join(f"<th>{escape(name)}</th>" for name in header)]
        for row in rows:
            cells = ("–" if c is None else f"{c:.2f}" if isinstance(c, float) else c for c in row)
            lines.append("".join(f"<td>{escape(str(cell))}</td>" for cell in cells))
        self._parts.append(f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>")

    def figure(self, picture: Image.Image, caption: str) -> None:
        encoded = io.BytesIO()
        picture.save(encoded, "PNG", compress_level=3)
        source = "data:image/png;base64," + base64.b64encode(encoded.getvalue()).decode()
        self._parts.append(
            f'<figure><img src="{source}" alt="{escape(caption)}">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )

    def save(self, path: Path) -> None:
        write_bytes(path, "\n".join([*self._parts, "</body></html>\n"]).encode(errors="replace"))
