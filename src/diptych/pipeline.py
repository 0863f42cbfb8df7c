"""The loaded model: generate, encode, decode, reconstruct and interpolate."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from diptych.codes_file import read_codes, write_codes
from diptych.config import Config
from diptych.devices import choose_device, true_float32
from diptych.errors import ModelError, UsageError
from diptych.model_folder import TrainingRecord, find_model, read_model
from diptych.networks.base import Codes, Networks
from diptych.networks.tokens import Text
from diptych.pictures import PictureLike, read_square
from diptych.pixels import to_pixels, to_tensor
from diptych.progress import say, track
from diptych.prompts import check_count, check_prompt, check_request
from diptych.tensor_files import fingerprint

Prompts = Text | Sequence[Text]
Pictures = PictureLike | Sequence[PictureLike]
Seeds = int | Sequence[int]
Fix = Literal["style", "content"]

_BATCH = 8
"""Networks always run on this many rows, padded if need be. Kernels round differently for other
batch sizes, and a picture must not depend on its company, even in the last bit."""

_STYLE_NOISE, _CONTENT_NOISE = range(2)  # separate streams of random numbers


def load(model: str | Path = "flowers", *, device: str | None = None) -> "Model":
    """Open a run folder, a model folder, a Hugging Face repo id, or the bundled `flowers`."""
    chosen, folder = choose_device(device), find_model(model)
    networks, config, record = read_model(folder, chosen)
    return Model(networks, config, path=folder, record=record)


def as_model(model: "Model | str | Path", device: str | None) -> "Model":
    """`model`, loaded if it is not yet."""
    return model if isinstance(model, Model) else load(model, device=device)


class Model:
    """Draws pictures from a content and a style, and infers both from pictures.

    Wherever it takes prompts or pictures, it takes one or a list. A picture is a path or a PIL
    image. Each result's `info` says what it was drawn from.
    """

    def __init__(
        self,
        networks: Networks,
        config: Config,
        *,
        path: Path | None = None,
        record: TrainingRecord | None = None,
    ) -> None:
        self.networks, self.config, self.path, self.record = networks, config, path, record
        self.size: int = config.size
        self.device = next(networks.parameters()).device

    @property
    def name(self) -> str:
        """The end of the model's path: enough to tell it from others, and no more."""
        parts = self.path.resolve().parts if self.path else ("unsaved",)
        return "/".join(parts[-2:] if parts[-1] in ("model", "best") else parts[-1:])

    @property
    def fingerprint(self) -> str:
        """A hash of the trained weights."""
        return fingerprint(self.networks.state_dict())

    def lacks(self, *codes: str) -> str | None:
        """Why the model cannot infer `style` or `content` from a picture, or None if it can."""
        code = next((code for code in codes if code in self.networks.lacks), None)
        return (
            code
            and f"This model cannot take the {code} from a picture: {self.networks.lacks[code]}."
        )

    def generate(
        self,
        prompt: Prompts = (),
        *,
        style: Pictures | None = None,
        content: Pictures | None = None,
        n: int = 1,
        seed: int = 0,
        fix: Fix | None = None,
    ) -> list[Image.Image]:
        """Draw `n` pictures for each (content, style) pair, ordered by content, style, sample.

        Args:
            prompt: what to draw.
            style: pictures whose layout to use. Without any, styles are sampled.
            content: pictures to take the content from, after those of the prompts.
            n: samples for each pair. Sample i uses `seed + i`.
            seed: a whole number, 0 or more.
            fix: the code that keeps `seed` for every sample, while the other varies.
        """
        return list(self.stream(prompt, style=style, content=content, n=n, seed=seed, fix=fix))

    def stream(
        self,
        prompt: Prompts = (),
        *,
        style: Pictures | None = None,
        content: Pictures | None = None,
        n: int = 1,
        seed: int = 0,
        fix: Fix | None = None,
    ) -> Iterator[Image.Image]:
        """`generate`, one picture at a time. Bad input is refused before the first is drawn."""
        prompts, styles, contents = _listed(prompt), _listed(style), _listed(content)
        if fix not in (None, "style", "content"):
            raise UsageError(f"fix is {fix!r}. Use style or content.")
        _check_whole("n", n, 1)
        _check_whole("seed", seed, 0)
        check_request(prompts, len(contents), len(styles), n)
        if unread := "".join(self.networks.text.unread(prompt) for prompt in prompts):
            say(f"This model has no words for {unread[:60]!r}, so it cannot draw that.")

        def seeds(code: Fix) -> list[int]:
            return [seed + sample * (fix != code) for sample in range(n)]

        repeated = [prompt for prompt in prompts for _ in range(n)]
        said = self.encode_text(repeated, seeds("content") * len(prompts))
        seen = (
            [self._infer(contents, "content").content.repeat_interleave(n, 0)] if contents else []
        )
        content_codes = torch.cat([said, *seen])
        if styles:
            style_codes = self.encode_style(styles).repeat_interleave(n, 0)
        else:
            style_codes = self.sample_styles(seeds("style"))

        rows = [{"prompt": p} if isinstance(p, str) else {} for p in prompts]
        rows += [_named("content", picture) for picture in contents]
        columns = [_named("style", picture) for picture in styles] or [{}]
        fixed = {"fix": fix, "fixed_seed": seed} if fix else {}
        cells = list(product(range(len(rows)), range(len(columns)), range(n)))
        pictures = self._draw(
            style_codes, content_codes, [(c * n + i, r * n + i) for r, c, i in cells]
        )
        return (
            _noted(picture, rows[r] | columns[c] | {"seed": seed + i} | fixed)
            for picture, (r, c, i) in zip(pictures, cells, strict=True)
        )

    def encode(self, pictures: Pictures) -> Codes:
        """The (N, S) styles and (N, C) contents of pictures, each taken as its centre square."""
        return self._infer(_listed(pictures), *Codes._fields)

    def encode_style(self, pictures: Pictures) -> Tensor:
        """The (N, S) styles alone, which is all that a `detached` model can infer."""
        return self._infer(_listed(pictures), "style").style

    def known_codes(self, pictures: Pictures) -> dict[str, Tensor]:
        """Those codes of `pictures` that the model can infer, by name."""
        known = [code for code in Codes._fields if not self.lacks(code)]
        codes = self._infer(_listed(pictures))._asdict() if known else {}
        return {code: codes[code] for code in known}

    def encode_text(self, prompt: Prompts, seeds: Seeds | None = None) -> Tensor:
        """The (N, C) contents of prompts, for `decode`: the typical ones, or with a seed for each
        prompt, those that `generate` samples."""
        meanings, size = self._read(_listed(prompt)), self.networks.content_size
        seeds = None if seeds is None else _seed_list(seeds)
        if seeds is not None and len(seeds) != len(meanings):
            raise UsageError(f"There are {len(meanings)} prompts, so give as many seeds.")
        noise = (
            torch.zeros(len(meanings), size)
            if seeds is None
            else _noise(seeds, _CONTENT_NOISE, size)
        )
        return self._run(self.networks.sample_content, meanings, noise, empty=noise)

    def sample_styles(self, seeds: Seeds) -> Tensor:
        """The (N, S) styles that `generate` samples for these seeds, for `decode`."""
        noise = _noise(_seed_list(seeds), _STYLE_NOISE, self.networks.style_noise_size)
        nothing = torch.empty(0, self.networks.style_size)
        return self._run(self.networks.sample_style, noise, empty=nothing)

    def decode(self, style: Tensor, content: Tensor) -> list[Image.Image]:
        """Draw from (N, S) styles and (N, C) contents. A single one goes with all the others."""
        style = _code_rows("style", style, self.networks.style_size)
        content = _code_rows("content", content, self.networks.content_size)
        if len(style) != len(content) and 1 not in (len(style), len(content)):
            raise UsageError(
                f"There are {len(style)} styles and {len(content)} contents. "
                "Give the same number of each, or one of either."
            )
        count = len(content) if len(style) == 1 else len(style)
        check_count(count)
        pairs = [(k % len(style), k % len(content)) for k in range(count)]
        return list(self._draw(style, content, pairs))

    def save_codes(self, codes: Codes, path: str | Path, names: Sequence[str] = ()) -> None:
        """Store this model's `codes`, with the names of their pictures if given."""
        write_codes(Path(path), codes, self.fingerprint, names)

    def load_codes(self, path: str | Path) -> Codes:
        """Open codes that this model made."""
        codes, maker = read_codes(Path(path))
        if maker != self.fingerprint:
            raise ModelError(
                f"The codes in {path} are another model's, and would draw other pictures here. "
                "Load the model that made them, or encode the pictures again."
            )
        return codes

    def reconstruct(self, pictures: Pictures) -> list[Image.Image]:
        """Draw each picture again from its own two codes."""
        listed = _listed(pictures)
        return [
            _noted(picture, _named("style", source) | _named("content", source))
            for picture, source in zip(self.decode(*self.encode(listed)), listed, strict=True)
        ]

    def interpolate(
        self,
        source: PictureLike,
        target: PictureLike,
        *,
        prompt: Text | None = None,
        steps: int = 8,
        grid: bool = True,
    ) -> list[Image.Image]:
        """Move from one picture's codes to another's.

        The result is a `steps` × `steps` grid, row by row: content moves down the rows and style
        along them. With `grid=False` it is just the diagonal, where both move together. With a
        `prompt` it is one row: that content is held while the style moves.
        """
        _check_whole("steps", steps, 2)
        grid = grid and prompt is None
        check_count(steps**2 if grid else steps)
        ends = self._infer([source, target], *(Codes._fields if prompt is None else ["style"]))
        shares = torch.linspace(0, 1, steps)[:, None]
        styles, contents = (torch.lerp(code[:1], code[1:], shares) for code in ends)
        if prompt is not None:
            contents = self.encode_text([prompt]).expand(steps, -1)
        cells = [(c, r) for r in range(steps) for c in (range(steps) if grid else [r])]
        notes = _named("source", source) | _named("target", target)
        notes |= {"prompt": prompt} if isinstance(prompt, str) else {}
        return [
            _noted(
                picture,
                notes
                | {"style_mix": c / (steps - 1)}
                | ({"content_mix": r / (steps - 1)} if prompt is None else {}),
            )
            for picture, (c, r) in zip(self._draw(styles, contents, cells), cells, strict=True)
        ]

    def _infer(self, listed: Sequence[PictureLike], *needed: str) -> Codes:
        if obstacle := self.lacks(*needed):
            raise ModelError(obstacle)
        check_count(len(listed))
        sizes = (
            self.networks.style_size,
            0 if self.lacks("content") else self.networks.content_size,
        )
        parts = [torch.empty(0, sum(sizes))]
        # Only files are read in parallel: two threads must not load one lazy PIL image.
        files = not any(isinstance(picture, Image.Image) for picture in listed)
        with ThreadPoolExecutor(None if files else 1) as pool:
            for start in track(range(0, len(listed), _BATCH), "Encoding"):
                squares = pool.map(
                    partial(read_square, size=self.size), listed[start : start + _BATCH]
                )
                batch = to_tensor(np.stack(list(squares)), self.device)
                parts.append(self._run(lambda x: torch.cat(self.networks.encode(x), 1), batch))
        return Codes(*(part.contiguous() for part in torch.cat(parts).split(sizes, 1)))

    @torch.no_grad()
    def _read(self, prompts: Sequence[Text]) -> Tensor:
        """Each prompt is read alone, as padding it to another's length changes its rounding."""
        check_count(len(prompts))
        for prompt in prompts:
            check_prompt(prompt)
        known: dict[object, Tensor] = {}
        rows = []
        for prompt in track(prompts, "Reading prompts"):
            key = prompt if isinstance(prompt, str) else id(prompt)
            if key not in known:
                known[key] = self.networks.read(self.networks.text([prompt])).cpu()
            rows.append(known[key])
        return torch.cat(rows) if rows else torch.empty(0)

    def _draw(
        self, styles: Tensor, contents: Tensor, pairs: Sequence[tuple[int, int]]
    ) -> Iterator[Image.Image]:
        """A picture for each pair of a row of `styles` and a row of `contents`."""
        for start in track(range(0, len(pairs), _BATCH), "Drawing"):
            style_rows, content_rows = map(list, zip(*pairs[start : start + _BATCH], strict=True))
            drawn = self._run(self.networks.decode, styles[style_rows], contents[content_rows])
            yield from map(Image.fromarray, to_pixels(drawn))

    @torch.no_grad()
    def _run(
        self, network: Callable[..., Tensor], *inputs: Tensor, empty: Tensor | None = None
    ) -> Tensor:
        """Apply `network` to rows, `_BATCH` at a time. With no rows, the result is `empty`."""
        if empty is not None and not len(inputs[0]):
            return empty
        outputs = []
        for chunk in zip(*(rows.split(_BATCH) for rows in inputs), strict=True):
            count = len(chunk[0])
            padded = (rows.to(self.device)[torch.arange(_BATCH) % count] for rows in chunk)
            with true_float32(self.device):
                outputs.append(network(*padded)[:count].cpu())
        return torch.cat(outputs)


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    single = isinstance(given, str | os.PathLike | Image.Image) or getattr(given, "ndim", 0) == 1
    return [given] if single else list(given)


def _check_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, int | np.integer) or value < least:
        raise UsageError(f"{name} is {value!r}. Use a whole number of {least} or more.")


def _seed_list(seeds: Seeds) -> list[int]:
    listed = [seeds] if isinstance(seeds, int | np.integer) else list(seeds)
    for seed in listed:
        _check_whole("seed", seed, 0)
    return listed


def _code_rows(name: str, code: Tensor, size: int) -> Tensor:
    if isinstance(code, str):
        raise UsageError(f"The {name} is text, not a code. Use encode or encode_text on it first.")
    rows = torch.atleast_2d(torch.as_tensor(code, dtype=torch.float32))
    if rows.ndim != 2 or rows.shape[1] != size or not rows.isfinite().all():
        raise UsageError(
            f"The {name} has shape {list(rows.shape)}, but this model takes [N, {size}] finite "
            "numbers. Use codes that the same model made."
        )
    return rows


def _noise(seeds: Sequence[int], stream: int, size: int) -> Tensor:
    """(N, size) standard normal noise, each row from its own seed, the same on every device."""
    rows = [
        np.random.default_rng([stream, seed]).standard_normal(size, np.float32) for seed in seeds
    ]
    return torch.from_numpy(np.array(rows, np.float32).reshape(-1, size))


def _named(role: str, picture: PictureLike) -> dict[str, Any]:
    return {} if isinstance(picture, Image.Image) else {role: os.fspath(picture)}


def _noted(picture: Image.Image, notes: dict[str, Any]) -> Image.Image:
    picture.info.update(notes.items())
    return picture
