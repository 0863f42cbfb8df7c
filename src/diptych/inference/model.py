"""The loaded model: generate, encode, decode, reconstruct and interpolate."""

import copy
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from PIL import Image
from torch import Tensor

from diptych.bundled import DEFAULT_MODEL
from diptych.config import Config
from diptych.data.dataset import Text
from diptych.data.frames import Frame
from diptych.editing.points import Points
from diptych.inference.arguments import (
    Seeds,
    check_whole,
    check_within,
    code_rows,
    listed,
    seed_list,
)
from diptych.inference.codes_file import read_codes, write_codes
from diptych.inference.generation import Fix, Generation, named
from diptych.inference.model_folder import TrainingRecord, read_model
from diptych.inference.model_names import find_model, shared_name
from diptych.inference.outputs import save_results
from diptych.inference.positions import Places, read_places
from diptych.inference.prompts import check_count, check_prompt
from diptych.inference.runner import CONTENT_NOISE, STYLE_NOISE, Runner, noise
from diptych.inference.scaling import check_scale, scaled
from diptych.inference.variations import contents_near, styles_near
from diptych.inference.words.reading import Reader, Reading
from diptych.inference.words.word_list import WordList
from diptych.io.images import PictureLike
from diptych.io.tensor_files import fingerprint
from diptych.networks.base import Codes, Networks
from diptych.networks.tokens import Tokenised
from diptych.runtime import limits
from diptych.runtime.devices import choose_device
from diptych.runtime.errors import ModelError, UsageError
from diptych.runtime.progress import say

if TYPE_CHECKING:
    from diptych.inference.editor import Editor
    from diptych.inference.placement import Placer

Prompts = Text | Sequence[Text]
Pictures = PictureLike | Sequence[PictureLike]
_Mix = tuple[float, float]  # how far the style and the content are from source to target


def load(model: str | Path = DEFAULT_MODEL, *, device: str | None = None) -> Model:
    """Open a run folder, a model folder, a Hugging Face repo id, or a bundled model by name."""
    chosen, folder = choose_device(device), find_model(model)
    networks, config, record, words = read_model(folder, chosen)
    return Model(networks, config, path=folder, record=record, words=words)


def as_model(model: Model | str | Path, device: str | None) -> Model:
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
        words: WordList | None = None,
    ) -> None:
        self.networks, self.config, self.path, self.record = networks, config, path, record
        self.words = words
        """Those that it learned, if it has a list of them."""
        self._reader = Reader(words, networks.text, config.encoder) if words else None
        self.frame = Frame.of(config)
        """The `width` and `height` of its pictures, and whether they have `alpha`."""
        self.size = max(self.frame.shape)
        """Their longer side."""
        self._runner = Runner(networks, self.frame)
        self.device = self._runner.device

    @property
    def name(self) -> str:
        """Its repo id or the end of its path: enough to tell it from others, and no more."""
        return shared_name(self.path) if self.path else "unsaved"

    @property
    def fingerprint(self) -> str:
        """A hash of the trained weights."""
        return fingerprint(self.networks.state_dict())

    def lacks(self, *codes: str) -> str | None:
        """Why the model cannot infer `style` or `content` from a picture, or None if it can."""
        for code in codes:
            if reason := self.networks.lacks.get(code):
                return f"This model cannot take the {code} from a picture: {reason}."
        return None

    def unread(self, prompt: Prompts) -> str | None:
        """A sentence on what the model cannot read of these prompts, or None if it reads all."""
        return _unread(self._runner.tokenise(listed(prompt)))

    def read_words(self, prompt: Prompts) -> Reading:
        """What the model makes of these prompts' words. It neither refuses nor prints."""
        return self._reader.read(listed(prompt)) if self._reader else Reading(listed(prompt))

    def without_words(self) -> Model:
        """This model without its word list, so that it draws every prompt as it is written."""
        model = copy.copy(self)
        model.words = model._reader = None
        for helper in ("editor", "_placer"):  # which belong to this model
            vars(model).pop(helper, None)
        return model

    def generate(
        self,
        prompt: Prompts = (),
        *,
        style: Pictures | None = None,
        content: Pictures | None = None,
        n: int = 1,
        seed: int = 0,
        fix: Fix | None = None,
        style_seed: int | None = None,
        style_prompt: Text | None = None,
        variety: float = 1.0,
        place: Places | None = None,
        like: Pictures | None = None,
        strength: float | None = None,
        scale: int = 1,
    ) -> list[Image.Image]:
        """Draw `n` pictures for each (content, style) pair, ordered by content, style, sample.

        Args:
            prompt: what to draw.
            style: pictures whose layout to use. Without any, styles are sampled.
            content: pictures to take the content from, after those of the prompts.
            n: samples for each pair. Sample i uses `seed + i`.
            seed: a whole number, 0 or more.
            fix: the code that keeps `seed` for every sample, while the other varies.
            style_seed: where the sampled styles start, if not at `seed`.
            style_prompt: what the sampled styles should suit, if not each picture's own content.
            variety: from 0 to 2, the factor on all that is sampled. Less gives plainer pictures.
            place: one (x, y, size) or a list, in shares of the width, the height and the shorter
                side. Subjects are drawn there, and the style gives only the ground. A fourth item
                is a prompt for that place alone.
            like: pictures to draw variations of, in place of `style`. Without a prompt or a
                `content`, they give the content too.
            strength: from 0 to 1, how far the variations go. It is 0.5 by default.
            scale: how many times to enlarge the results.
        """
        pictures = self.stream(
            prompt,
            style=style,
            content=content,
            n=n,
            seed=seed,
            fix=fix,
            style_seed=style_seed,
            style_prompt=style_prompt,
            variety=variety,
            place=place,
            like=like,
            strength=strength,
            scale=scale,
        )
        return list(pictures)

    def stream(
        self,
        prompt: Prompts = (),
        *,
        style: Pictures | None = None,
        content: Pictures | None = None,
        n: int = 1,
        seed: int = 0,
        fix: Fix | None = None,
        style_seed: int | None = None,
        style_prompt: Text | None = None,
        variety: float = 1.0,
        place: Places | None = None,
        like: Pictures | None = None,
        strength: float | None = None,
        scale: int = 1,
    ) -> Iterator[Image.Image]:
        """`generate`, one picture at a time. Bad input is refused before the first is drawn."""
        inputs = listed(prompt), listed(content), listed(style), listed(like)
        places = read_places(place)
        call = Generation(
            *inputs, strength, n, seed, fix, style_seed, style_prompt, variety, places
        )
        check_scale(scale, self.frame)
        reading = self._checked(call.prompts + call.place_prompts, call.style_prompt)
        tokenised = self._runner.tokenise(reading.prompts[: len(call.prompts)])
        codes = self._codes_for(call, tokenised)
        remarks = [_unread(tokenised), call.sameness(self.frame.alpha)]
        remarks += [call.misfit(self._suits_styles(call))]
        for remark in filter(None, [*reading.remarks, *remarks]):
            say(remark)
        pairs, notes = zip(*call.cells(self._suits_rows(call)), strict=True)
        if places:
            pictures = self._placer.draw(codes, pairs, call.content_seeds, places, variety)
        else:
            pictures = self._runner.draw(*codes, pairs)
        return map(partial(self._finished, scale), pictures, notes, strict=True)

    def edit(
        self,
        pictures: Pictures,
        prompt: str,
        *,
        at: Points | None = None,
        not_at: Points | None = None,
        mask: PictureLike | None = None,
        strength: float = 1.0,
    ) -> list[Image.Image]:
        """Give the subject of each photo the prompt's colours, at the photo's own size.

        A photo with no subject that the model knows comes back as it is, with a false
        `info["subject"]`.

        Args:
            pictures: the photos.
            prompt: names the colours, as in "white petals with a red centre".
            at: one (x, y) or a list, in shares of the width and the height: points on the subject.
            not_at: points that are not on it.
            mask: a picture that is white, or opaque, where the subject is.
            strength: from 0 to 1, how far the colours go.
        """
        if not isinstance(prompt, str):
            raise UsageError("The prompt is not text. Give the photos first, and then one prompt.")
        editor = self.editor
        return editor.results(listed(pictures), editor.request(prompt, at, not_at, mask, strength))

    def cutout(
        self, pictures: Pictures, *, at: Points | None = None, not_at: Points | None = None
    ) -> list[Image.Image]:
        """The subject of each photo as RGBA, at the photo's own size. All else is as in `edit`."""
        return self.editor.results(listed(pictures), self.editor.request(None, at, not_at))

    @cached_property
    def editor(self) -> Editor:
        """The steps of `edit` and `cutout`, for callers that keep a photo between calls."""
        from diptych.inference.editor import Editor  # SciPy is slow to import

        return Editor(self)

    def save(
        self,
        pictures: Image.Image | Sequence[Image.Image],
        out: str | Path,
        *,
        plain: bool = False,
        columns: int | None = None,
        force: bool = False,
    ) -> None:
        """Write this model's pictures as `--out` does: to a sheet, a GIF or a folder. A `plain`
        sheet is the one picture itself, or an atlas with its JSON. By default it has one row."""
        save_results(listed(pictures), self.frame, Path(out), plain, columns, force)

    def encode(self, pictures: Pictures) -> Codes:
        """The (N, S) styles and (N, C) contents of pictures, each read as `frame` says."""
        return self._infer(listed(pictures), *Codes._fields)

    def encode_style(self, pictures: Pictures) -> Tensor:
        """The (N, S) styles alone, which is all that a `detached` model can infer."""
        return self._infer(listed(pictures), "style").style

    def known_codes(self, pictures: Pictures) -> dict[str, Tensor]:
        """Those codes of `pictures` that the model can infer, by name."""
        known = [code for code in Codes._fields if not self.lacks(code)]
        codes = self._infer(listed(pictures))._asdict() if known else {}
        return {code: codes[code] for code in known}

    def encode_text(
        self, prompt: Prompts, seeds: Seeds | None = None, variety: float = 1.0
    ) -> Tensor:
        """The (N, C) contents of prompts, for `decode`: the typical ones, or with a seed for each
        prompt, those that `generate` samples."""
        prompts = listed(prompt)
        check_count(len(prompts))
        for text in prompts:
            check_prompt(text)
        conditions = self._conditions(self._runner.tokenise(self.read_words(prompts).prompts))
        return self._sample_contents(conditions, seeds, variety)

    def sample_styles(
        self, seeds: Seeds, variety: float = 1.0, content: Tensor | None = None
    ) -> Tensor:
        """The (N, S) styles of these seeds, for `decode`. With a typical `content`, or one for each
        seed, they are those that `generate` samples to suit it."""
        check_within("variety", variety, limits.VARIETY)
        networks = self.networks
        drawn = noise(seed_list(seeds), STYLE_NOISE, networks.style_noise_size)
        if not len(drawn):
            return torch.empty(0, networks.style_size)
        if content is None:
            return self._runner.run(partial(networks.sample_style, variety=float(variety)), drawn)
        content = code_rows("content", content, networks.content_size)
        if len(content) not in (1, len(drawn)):
            raise UsageError(f"There are {len(drawn)} seeds, so give as many contents, or one.")
        sample = partial(networks.suitable_style, variety=float(variety))
        return self._runner.run(sample, drawn, content.expand(len(drawn), -1))

    def place(self, style: Tensor, place: Places) -> Tensor:
        """(N, S) styles that keep the grounds of `style`, and have their subjects at `place`."""
        style, places = code_rows("style", style, self.networks.style_size), read_places(place)
        return self.encode_style(self._placer.sketch(style, places)) if places else style

    def decode(self, style: Tensor, content: Tensor) -> list[Image.Image]:
        """Draw from (N, S) styles and (N, C) contents. A single one goes with all the others."""
        style = code_rows("style", style, self.networks.style_size)
        content = code_rows("content", content, self.networks.content_size)
        if len(style) != len(content) and 1 not in (len(style), len(content)):
            raise UsageError(
                f"There are {len(style)} styles and {len(content)} contents. "
                "Give the same number of each, or one of either."
            )
        count = len(content) if len(style) == 1 else len(style)
        check_count(count)
        pairs = [(k % len(style), k % len(content)) for k in range(count)]
        return list(self._runner.draw(style, content, pairs))

    def save_codes(
        self, codes: Codes, path: str | Path, names: Sequence[str] = (), *, force: bool = False
    ) -> None:
        """Store this model's `codes`, with the file names of their pictures if given."""
        write_codes(Path(path), codes, self.fingerprint, names, force)

    def load_codes(self, path: str | Path) -> Codes:
        """Open codes that this model made."""
        codes, maker = read_codes(Path(path))
        if maker != self.fingerprint:
            raise ModelError(
                f"The codes in {path} are another model's, and would draw other pictures here. "
                "Load the model that made them, or encode the pictures again."
            )
        return codes

    def reconstruct(self, pictures: Pictures, *, scale: int = 1) -> list[Image.Image]:
        """Draw each picture again from its own two codes."""
        check_scale(scale, self.frame)
        sources = listed(pictures)
        return [
            self._finished(scale, picture, named("style", source) | named("content", source))
            for picture, source in zip(self.decode(*self.encode(sources)), sources, strict=True)
        ]

    def interpolate(
        self,
        source: PictureLike,
        target: PictureLike,
        *,
        prompt: Text | None = None,
        steps: int = 8,
        grid: bool = True,
        scale: int = 1,
    ) -> list[Image.Image]:
        """Move from one picture's codes to another's.

        The result is a `steps` × `steps` grid, row by row: content moves down the rows and style
        along them. With `grid=False` it is just the diagonal, where both move together. With a
        `prompt` it is one row: that content is held while the style moves.
        """
        check_whole("steps", steps, 2)
        grid = grid and prompt is None
        check_count(steps**2 if grid else steps)
        shares = [step / (steps - 1) for step in range(steps)]
        mixes = [
            (style, content) for content in shares for style in (shares if grid else [content])
        ]
        return self._between(source, target, mixes, prompt, scale)

    def blend(
        self,
        source: PictureLike,
        target: PictureLike,
        *,
        style: float = 0.5,
        content: float = 0.5,
        scale: int = 1,
    ) -> Image.Image:
        """One picture between two, with each code that share of the way from source to target."""
        check_within("style", style, 1)
        check_within("content", content, 1)
        return self._between(source, target, [(style, content)], None, scale)[0]

    def _between(
        self,
        source: PictureLike,
        target: PictureLike,
        mixes: list[_Mix],
        prompt: Text | None,
        scale: int,
    ) -> list[Image.Image]:
        """A picture for each of the `mixes`. A `prompt` holds the content still."""
        check_scale(scale, self.frame)
        moving = Codes._fields if prompt is None else ["style"]
        for remark in self._checked([] if prompt is None else [prompt]).remarks:
            say(remark)
        ends = self._infer([source, target], *moving)
        if prompt is not None:
            ends = ends._replace(content=self.encode_text([prompt]).expand(2, -1))
        notes = named("source", source) | named("target", target)
        notes |= {"prompt": prompt} if isinstance(prompt, str) else {}
        shares = torch.tensor(mixes, dtype=torch.float32).split(1, 1)
        codes = (code[:1].lerp(code[1:], share) for code, share in zip(ends, shares, strict=True))
        names = [f"{code}_mix" for code in moving]
        return [
            self._finished(scale, picture, notes | dict(zip(names, mix, strict=False)))
            for picture, mix in zip(self.decode(*codes), mixes, strict=True)
        ]

    def _checked(self, prompts: list[Text], style_prompt: Text | None = None) -> Reading:
        """`read_words`, for prompts that are to be drawn."""
        return self._reader.check(prompts, style_prompt) if self._reader else Reading(prompts)

    def _suits_styles(self, call: Generation) -> bool:
        """Whether styles can suit contents, and need to. One that gives only a ground need not."""
        return self.networks.suits_styles and (self.frame.alpha or not call.places)

    def _suits_rows(self, call: Generation) -> bool:
        """Whether each prompt or content picture gets sampled styles of its own."""
        return self._suits_styles(call) and call.picks_styles and call.fix != "style"

    def _codes_for(self, call: Generation, prompts: Sequence[Tokenised]) -> Codes:
        """`n` contents for each row of what `call` draws, and `n` styles for each column or row."""
        n, near = call.n, (call.strength, call.variety)
        conditions = self._conditions(prompts).repeat_interleave(n, 0)
        contents = self._sample_contents(
            conditions, call.content_seeds * len(prompts), call.variety
        )
        inferred = contents[:0]
        if call.contents:
            inferred = self._infer(call.contents, "content").content.repeat_interleave(n, 0)
            contents = torch.cat([contents, inferred])
        if call.styles:
            return Codes(self.encode_style(call.styles).repeat_interleave(n, 0), contents)
        if call.likes:
            own = self._infer(call.likes, "style", *["content"] * call.own_contents)
            styles = styles_near(self._runner, own, call.style_seeds, *near)
            if call.own_contents:
                contents = contents_near(self._runner, own.content, call.content_seeds, *near)
        elif self._suits_rows(call):
            typical = torch.cat([self._sample_contents(conditions, None, 0), inferred])
            styles = self.sample_styles(
                call.style_seeds * (len(typical) // n), call.variety, typical
            )
        else:
            suited = None if call.style_prompt is None else self.encode_text([call.style_prompt])
            styles = self.sample_styles(call.style_seeds, call.variety, suited)
        return Codes(styles, contents)

    def _finished(self, scale: int, picture: Image.Image, notes: dict[str, Any]) -> Image.Image:
        picture.info.update(notes.items())
        return scaled(picture, scale, self.frame)

    def _conditions(self, prompts: Sequence[Tokenised]) -> Tensor:
        return self._runner.condition(prompts) if prompts else torch.empty(0)

    def _sample_contents(self, conditions: Tensor, seeds: Seeds | None, variety: float) -> Tensor:
        check_within("variety", variety, limits.VARIETY)
        drawn = torch.zeros(len(conditions), self.networks.content_size)
        if seeds is not None:
            drawn = variety * noise(seed_list(seeds), CONTENT_NOISE, self.networks.content_size)
        if len(drawn) != len(conditions):
            raise UsageError(f"There are {len(conditions)} prompts, so give as many seeds.")
        if not len(drawn):
            return drawn
        return self._runner.run(self.networks.sample_content, conditions, drawn)

    def _infer(self, pictures: Sequence[PictureLike], *needed: str) -> Codes:
        if obstacle := self.lacks(*needed):
            raise ModelError(obstacle)
        check_count(len(pictures))
        return self._runner.infer(pictures)

    @cached_property
    def _placer(self) -> Placer:
        from diptych.inference.placement import Placer  # SciPy is slow to import

        return Placer(self, self._runner)


def _unread(prompts: Sequence[Tokenised]) -> str | None:
    part = "".join(prompt.unread for prompt in prompts)[:60]
    return f"This model has no words for {part!r}, so it cannot draw that." if part else None
