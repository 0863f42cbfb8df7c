"""What the tabs share: the model, and the folder of the files that the page may have."""

import hashlib
from functools import lru_cache
from pathlib import Path

from PIL import Image

from diptych.errors import DataError
from diptych.model_folder import WEIGHTS, find_model
from diptych.outputs import save_png
from diptych.pictures import read_square
from diptych.pipeline import Model, load
from diptych.storage import write_bytes

_EXAMPLES = {
    "oxford102": ("a pink flower with a yellow centre", "a yellow flower with thin petals"),
    "garden": ("round pink petals around a yellow centre", "thin blue petals, a white centre"),
    "mnist-cb": ("the digit seven", "the digit three"),
}
"""By the data that a model learned from. A model does not keep its captions."""


class Desk:
    """`name` is the model as the user gave it."""

    def __init__(self, name: str, device: str | None, folder: Path) -> None:
        self.name, self.folder, self.model_folder = name, folder.resolve(), find_model(name)
        self._load = lru_cache(1)(lambda _: load(self.model_folder, device=device))
        record = self.model.record
        self.examples = _EXAMPLES.get(record.data if record else "", ("a picture", "another one"))

    @property
    def saved_at(self) -> int:
        """The second in which the model was last written."""
        weights = self.model_folder / WEIGHTS
        return int(weights.stat().st_mtime) if weights.exists() else 0

    @property
    def model(self) -> Model:
        """Of a run that is still training, the latest."""
        return self._load(self.saved_at)

    def keep(self, picture: Image.Image, kind: str) -> Path:
        """A PNG of `picture` that the page may have. Its name follows from what it holds."""
        digest = hashlib.sha256(picture.tobytes() + repr(picture.info).encode()).hexdigest()
        path = self.folder / f"{kind}-{digest[:10]}.png"
        if not path.exists():
            save_png(picture, path, durable=False)
        return path

    def copy(self, file: Path) -> Path:
        """A copy of `file` that the page may have."""
        path = self.folder / file.name
        write_bytes(path, file.read_bytes())
        return path

    def square(self, file: str | Path, kind: str) -> Path:
        """An upload or a result, as the model sees it."""
        path = Path(file).resolve()
        if not path.is_relative_to(self.folder):
            raise DataError("That file was not uploaded here. Drop it in again.")
        try:
            return self.keep(Image.fromarray(read_square(path, self.model.size)), kind)
        except DataError as error:
            raise DataError(str(error).replace(str(path), path.name)) from None

    def command(self, verb: str, *words: object) -> list[str]:
        """The start of a command for this model."""
        model = [] if self.name == "flowers" else [f"--model={self.name}"]
        return ["diptych", verb, *model, *map(str, words)]
