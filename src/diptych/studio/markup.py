"""The HTML of the page's own parts. All text is escaped here."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from urllib.parse import quote

from diptych.data.frames import Frame
from diptych.editing.points import Point
from diptych.inference.positions import Place
from diptych.io.images import SUFFIXES


def note(text: str | None, kind: str = "warning", button: str = "") -> str:
    """A message, if there is any. `kind` is its class in `page.css`."""
    role = "status" if kind in ("remark", "state", "hint", "waiting") else "alert"
    offer = f" <button>{escape(button)}</button>" if button else ""
    return f'<p class="note {kind}" role="{role}">{escape(text)}{offer}</p>' if text else ""


def words(offered: Sequence[str]) -> str:
    """Buttons, each of which adds its word to the prompt."""
    buttons = "".join(f"<button data-word>{escape(word)}</button>" for word in offered)
    label = "Words that the model learned"
    return f'<div class="words" role="group" aria-label="{label}">{buttons}</div>' * bool(offered)


def slot(label: str, picture: Path | None, frame: Frame) -> str:
    """Where a picture is dropped."""
    inside = _image(picture, label) if picture else "Drop a picture here, or click to choose one"
    remove = f'<button aria-label="Empty {escape(label)}">×</button>' if picture else ""
    return f"<div {_framed('slot', frame)}>{_file_input(label, inside)}{remove}</div>"


def drop(label: str, name: str) -> str:
    """A low slot, which shows only the `name` of its file."""
    inside = escape(name) or "Drop a photo here, or click to choose one"
    return f'<div class="slot low">{_file_input(label, inside)}</div>'


def _file_input(label: str, inside: str) -> str:
    accepted = ",".join(["image/*", *SUFFIXES])
    return (
        f'<label><input type="file" accept="{accepted}" aria-label="{escape(label)}">{inside}'
        f"</label><span>{escape(label)}</span>"
    )


def grid(pictures: Sequence[Path], chosen: int, frame: Frame) -> str:
    cells = (
        f'<button value="{index}" aria-pressed="{str(index == chosen).lower()}">'
        f"{_image(picture, f'Picture {index + 1}')}</button>"
        for index, picture in enumerate(pictures)
    )
    return f"<div {_framed('grid', frame)}>{''.join(cells)}</div>"


def canvas(picture: Path | None, places: Sequence[Place], frame: Frame) -> str:
    """A picture to click on, with a ring for each place."""
    shorter = min(frame.shape) / frame.width
    rings = "".join(
        f'<i style="left: {x:.1%}; top: {y:.1%}; width: {size * shorter:.1%}"></i>'
        for x, y, size, _ in places
    )
    ground = _image(picture, "") if picture else ""
    return f'<button {_framed("canvas", frame)} aria-label="Places">{rings}{ground}</button>'


def pointed(photo: Path, at: Sequence[Point], not_at: Sequence[Point], frame: Frame) -> str:
    """A photo to click on, with a mark for each point."""
    marks = "".join(
        f'<b class="{kind}" style="left: {x:.1%}; top: {y:.1%}">{sign}</b>'
        for kind, sign, points in (("on", "+", at), ("off", "−", not_at))
        for x, y in points
    )
    button = f'<button {_framed("canvas", frame)} aria-label="Points">'
    return _captioned(f"{button}{marks}{_image(photo, 'Before')}</button>", "Before, with its mask")


def after(result: Path, frame: Frame) -> str:
    return _captioned(f"<div {_framed('after', frame)}>{_image(result, 'After')}</div>", "After")


def _captioned(inside: str, caption: str) -> str:
    return f"<figure>{inside}<figcaption>{escape(caption)}</figcaption></figure>"


def figures(pictures: dict[str, Path], frame: Frame) -> str:
    """Side by side, by caption."""
    cells = (_captioned(_image(file, caption), caption) for caption, file in pictures.items())
    return f"<div {_framed('figures', frame)}>{''.join(cells)}</div>"


def _framed(kind: str, frame: Frame) -> str:
    """The attributes that give the pictures within an element the model's form."""
    kinds = kind + " clear" * frame.alpha + " pixels" * frame.pixel_art
    return f'class="{kinds}" style="--shape: {frame.width / frame.height}"'


def _image(file: Path, text: str) -> str:
    return f'<img src="/gradio_api/file={quote(file.as_posix())}" alt="{escape(text)}">'
