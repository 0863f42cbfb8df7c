"""Prompts, as typed or as read from a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from diptych.runtime import limits
from diptych.runtime.errors import UsageError

if TYPE_CHECKING:
    import numpy as np

STRENGTH = 0.5
"""How far variations go, unless the caller says."""


def check_prompt(prompt: object) -> None:
    """Refuse a prompt that says nothing, is too long, or is not Unicode."""
    if not isinstance(prompt, str):
        return  # a precomputed embedding, which the text encoder checks
    if len(prompt) > limits.TEXT_CHARACTERS:
        raise UsageError(
            f"A prompt has {len(prompt):,} characters, and the limit is "
            f"{limits.TEXT_CHARACTERS:,}. Shorten the one that starts {prompt[:40]!r}."
        )
    if not any(character.isprintable() and not character.isspace() for character in prompt):
        raise UsageError('A prompt is empty. Say what to draw, as in "a red flower".')
    try:
        prompt.encode()
    except UnicodeEncodeError:
        raise UsageError(f"The prompt {prompt!a} is not UTF-8 text. Type it again.") from None


def read_prompts(path: Path) -> list[str]:
    """The prompts in a file: one a line, with blank lines passed over."""
    prompts: list[str] = []
    try:
        with path.open(encoding="utf-8-sig") as file:
            # A line over the limit arrives cut, but still over it, and is refused.
            while line := file.readline(2 * limits.TEXT_CHARACTERS):
                if prompt := line.strip():
                    check_prompt(prompt)
                    prompts.append(prompt)
                    check_count(len(prompts))
    except FileNotFoundError:
        raise UsageError(
            f"There is no file {path}. --prompts takes a file; a prompt itself needs no option."
        ) from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if not prompts:
        raise UsageError(f"{path} holds no prompts. Write one on each line.")
    return prompts


def read_embeddings(path: Path) -> list[np.ndarray]:
    """The precomputed embeddings in a NumPy file: one, or one a row."""
    import numpy as np

    try:
        rows = np.atleast_2d(np.lib.format.open_memmap(path, "r"))
    except ValueError as error:
        raise UsageError(f"{path} is not an array of numbers ({error}). Use numpy.save.") from None
    if rows.ndim != 2 or not rows.size or rows.dtype.kind not in "fiu":
        raise UsageError(
            f"{path} holds {rows.dtype} of shape {list(rows.shape)}. Save one embedding a row."
        )
    check_count(len(rows))
    return list(np.array(rows, np.float32))


def check_request(
    prompts: Sequence[object],
    contents: int,
    styles: int,
    n: int,
    likes: int = 0,
    strength: float | None = None,
) -> int:
    """The number of pictures that `generate` draws from so many inputs, if it can."""
    if not (prompts or contents or likes):
        raise UsageError(
            "There is nothing to draw. Give a prompt, a content picture, or a picture to vary "
            "with --like."
        )
    if likes and styles:
        raise UsageError(
            "--like and --style both give the layout. Keep --like to vary it, or --style to "
            "follow it."
        )
    if strength is not None and not likes:
        raise UsageError(
            "--strength says how far variations go, but there is no picture to vary. Add "
            "--like PICTURE, or use --variety for what is sampled."
        )
    count = max(len(prompts) + contents, 1) * max(styles + likes, 1) * n
    check_count(count)
    for prompt in prompts:
        check_prompt(prompt)
    return count


def check_count(pictures: int) -> None:
    """Refuse a call for more pictures than the limit."""
    if pictures > limits.PICTURES_PER_CALL:
        raise UsageError(
            f"That is {pictures:,} pictures, and the limit for one call is "
            f"{limits.PICTURES_PER_CALL:,}. Ask for them in several calls."
        )
