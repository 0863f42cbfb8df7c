"""What the tabs share: the model, and the folder of the files that the page may have."""

import hashlib
import io
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from PIL import Image

from diptych.bundled import DEFAULT_MODEL, EXAMPLES
from diptych.data.frames import Frame
from diptych.inference.model import Model, load
from diptych.inference.model_names import CONFIG, WEIGHTS, find_model, shared_name
from diptych.inference.outputs import Output, save_png
from diptych.inference.scaling import scaled
from diptych.inference.sheets import Label
from diptych.io.files import write_bytes
from diptych.io.images import read
from diptych.runtime.errors import DataError, DiptychError, ModelError
from diptych.training.run.folder import RunFolder

_ANY = ("a picture", "another one")
_OFFERED = 24


class Workspace:
    """`name` is anything that `--model` takes, or a run that has yet to save a model. With
    `examples`, the model is not loaded until it is used."""

    def __init__(
        self, name: str, device: str | None, folder: Path, examples: Sequence[str] = ()
    ) -> None:
        path = Path(name).expanduser().resolve()
        self.folder = folder.resolve()
        self.model_folder = (_of_run(path) or find_model(name)).resolve()
        self.local = self.model_folder.is_relative_to(path) or path.parent == self.model_folder
        self.name = str(path) if self.local else name  # so that it holds in any folder
        self.frame = Frame(1, 1)
        """That of the model that was last used. It outlasts the model's folder."""
        self._load = lru_cache(1)(lambda _: load(self.model_folder, device=device))
        run = RunFolder(self.model_folder.parent)
        self.run = run if run.manifest.exists() else None
        later = examples or (self.run and not self.saved_at)
        model = None if later else self._load(self.saved_at)
        self.title = shared_name(self.model_folder).removesuffix("/model")
        self.examples = list(examples) or _examples(run.example_captions(), model)
        """Two prompts to open with."""

    @property
    def saved_at(self) -> int:
        """The time at which the model was last written, or 0 while there is none."""
        try:
            (self.model_folder / CONFIG).stat()  # it is written last
            return (self.model_folder / WEIGHTS).stat().st_mtime_ns
        except OSError:
            return 0

    @property
    def model(self) -> Model:
        """The model. For a run that is still training, it is the latest one."""
        if saved_at := self.saved_at:
            model = self._load(saved_at)
            self.frame = model.frame
            return model
        if self.run and self.run.manifest.exists():
            raise ModelError("The run has not saved this model yet. Pictures appear when it does.")
        raise ModelError(f"{self.name} is gone. Put it back, or train it again.")

    @property
    def offered(self) -> list[str]:
        """The commonest words of the model, while there is one that has a list."""
        with suppress(DiptychError, OSError):
            if words := self.model.words:
                return words.commonest(_OFFERED)
        return []

    def name_for(self, kind: str, identity: bytes, ending: str) -> Path:
        """Where a file goes. Different ones keep apart here, and among the user's downloads."""
        digest = hashlib.sha256(identity + os.fsencode(self.model_folder)).hexdigest()
        return self.folder / f"{kind}-{digest[:10]}{ending}"

    def keep(self, picture: Image.Image) -> Path:
        """A PNG of a result that the page may have."""
        path = self.name_for("picture", picture.tobytes() + repr(picture.info).encode(), ".png")
        if not path.exists():
            save_png(picture, path, durable=False)
        return path

    def plain(self, results: Sequence[Path], scale: int) -> list[Path]:
        """What `--plain --scale` makes of kept results: the one picture, or an atlas and index."""
        if (len(results), scale) == (1, 1):
            return list(results)
        kind = "atlas" if len(results) > 1 else "picture"
        path = self.name_for(kind, repr((*results, scale)).encode(), ".png")
        output = Output(path, len(results), force=True, plain=True)
        files = [path, *filter(None, [output.index])]
        if not files[-1].exists():
            pictures = (scaled(_opened(result), scale, self.frame) for result in results)
            output.write(pictures, self.frame, [Label()], [Label()] * len(results))
        return files

    def file(self, png: bytes, kind: str) -> Path:
        """A file of `png` that the page may have."""
        path = self.name_for(kind, png, ".png")
        if not path.exists():
            write_bytes(path, png)
        return path

    def files[K: str](self, state: object, slots: Iterable[K]) -> dict[K, Path]:
        """A file for each picture that `state` holds in the fields named `slots`."""
        return {slot: self.file(png, slot) for slot in slots if (png := getattr(state, slot))}

    def framed(self, file: str | Path) -> bytes:
        """A PNG of an upload or a result, as the model sees it."""
        png = io.BytesIO()
        Image.fromarray(self._read(file, self.model.frame.read)).save(png, "PNG")
        return png.getvalue()

    def whole(self, file: str) -> Image.Image:
        """An upload at its own size."""
        return self._read(file, partial(read, alpha=True, whole=True))

    def _read[T](self, file: str | Path, reader: Callable[[Path], T]) -> T:
        if not (path := Path(file).resolve()).is_relative_to(self.folder):
            raise DataError("That file was not uploaded here. Drop it in again.")
        try:
            return reader(path)
        except DataError as error:
            raise DataError(str(error).replace(str(path), path.name)) from None

    def command(self, verb: str, *words: object) -> list[str]:
        """The start of a command for this model."""
        model = [] if self.name == DEFAULT_MODEL else [f"--model={self.name}"]
        return ["diptych", verb, *model, *map(str, words)]


def _examples(captions: list[str], model: Model | None) -> list[str]:
    """A run keeps a few of its `captions`, which may be held-out ones. A model alone has none."""
    known = EXAMPLES.get(model.record.data) if model and model.record else None
    prompts = [*captions, *(known or _ANY)]
    if model and model.words:
        readings = zip(prompts, map(model.read_words, prompts), strict=True)
        prompts = [prompt for prompt, found in readings if not (found.refused or found.unknown)]
        prompts += model.words.commonest(2) * 2
    return prompts[:2]


def _opened(file: Path) -> Image.Image:
    with Image.open(file) as picture:
        return picture.copy()


def _of_run(path: Path) -> Path | None:
    """Where the model is or will be, if `path` is a run or one of a run's model folders."""
    run, around = RunFolder(path), RunFolder(path.parent)
    if run.manifest.exists():
        return run.model
    return path if around.manifest.exists() and path in (around.model, around.best) else None
