"""What the tabs share: the model, and the folder of the files that the page may have."""

import hashlib
from functools import lru_cache
from pathlib import Path

from PIL import Image

from diptych.errors import DataError
from diptych.model_names import WEIGHTS, find_model
from diptych.outputs import save_png
from diptych.pictures import PictureError, decode, read_square
from diptych.pipeline import Model, load
from diptych.storage import write_bytes
from diptych.training.run_folder import RunFolder

_FLOWERS = ("a pink flower with a yellow centre", "a yellow flower with thin petals")
_ANY = ("a picture", "another one")


class Desk:
    """`name` is anything that `--model` takes."""

    def __init__(self, name: str, device: str | None, folder: Path) -> None:
        self.folder, self.model_folder = folder.resolve(), find_model(name).resolve()
        path = Path(name).expanduser().resolve()
        local = self.model_folder.is_relative_to(path) or path.parent == self.model_folder
        self.name = str(path) if local else name  # so that it holds in any folder
        self._load = lru_cache(1)(lambda _: load(self.model_folder, device=device))
        self.run = RunFolder(self.model_folder.parent)
        flowers = self.model.record and self.model.record.data == "oxford102"
        self.examples = [*self.run.example_captions(), *(_FLOWERS if flowers else _ANY)][:2]
        """Prompts to open with. A run keeps a few of its captions, and a model alone has none."""

    @property
    def saved_at(self) -> int:
        """The time at which the model was last written."""
        weights = self.model_folder / WEIGHTS
        return weights.stat().st_mtime_ns if weights.exists() else 0

    @property
    def model(self) -> Model:
        """Of a run that is still training, the latest."""
        return self._load(self.saved_at)

    def name_for(self, kind: str, identity: bytes, ending: str) -> Path:
        """Where a file goes. Different ones keep apart here, and among the user's downloads."""
        return self.folder / f"{kind}-{hashlib.sha256(identity).hexdigest()[:10]}{ending}"

    def keep(self, picture: Image.Image, kind: str) -> Path:
        """A PNG of `picture` that the page may have."""
        path = self.name_for(kind, picture.tobytes() + repr(picture.info).encode(), ".png")
        if not path.exists():
            save_png(picture, path, durable=False)
        return path

    def copy(self, file: Path) -> Path:
        """A copy of `file` that the page may have."""
        content = file.read_bytes()
        path = self.name_for(file.stem, content, file.suffix)
        if not path.exists():
            write_bytes(path, content)
        return path

    def square(self, file: str | Path, kind: str) -> Path:
        """An upload or a result, as the model sees it."""
        path = Path(file).resolve()
        if not path.is_relative_to(self.folder):
            raise DataError("That file was not uploaded here. Drop it in again.")
        try:
            picture = decode(path, at_least=4 * self.model.size)
        except PictureError as error:
            raise DataError(f"Cannot use {path.name} as a picture: {error}.") from None
        return self.keep(Image.fromarray(read_square(picture, self.model.size)), kind)

    def command(self, verb: str, *words: object) -> list[str]:
        """The start of a command for this model."""
        model = [] if self.name == "flowers" else [f"--model={self.name}"]
        return ["diptych", verb, *model, *map(str, words)]
