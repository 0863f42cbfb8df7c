"""What `--model` takes: a path, a bundled model's name or a Hub repo id."""

import difflib
import re
from pathlib import Path

from diptych.bundled import BUNDLED
from diptych.config.versions import RUN_MANIFEST, read_document
from diptych.io.hub import fetch
from diptych.runtime.errors import ModelError

CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"
WORDS, HAS_WORDS = "words.json", "word_list"
"""The word list's file, and the config's key that says whether the model has one."""
FINDER, HAS_FINDER = "finder.safetensors", "finder"
"""The same for what finds the subject of a photo."""

_HUB = "hf://"
_REPO = re.compile(r"\w[\w.-]*/[\w.-]+")
_USUAL_FOLDERS = re.compile(r"(run|model|out|output|result|checkpoint|experiment)s?", re.IGNORECASE)
_CHOICES = f"Give a run folder, a model folder, a Hugging Face repo id, or {', '.join(BUNDLED)}."


def find_model(name: str | Path) -> Path:
    """The model folder that `name` stands for. A likely slip in a path never goes to the Hub."""
    if isinstance(name, str) and name.startswith(_HUB) and _REPO.fullmatch(name, len(_HUB)):
        return _from_hub(name.removeprefix(_HUB))
    path = Path(name).expanduser()
    if folder := _model_at(path):
        return folder
    if isinstance(name, str) and name in BUNDLED:
        return BUNDLED[name]
    if path.exists():
        raise ModelError(f"{name} holds no model: it has no {CONFIG}. {_CHOICES}")
    meant = _nearest_model(path)
    step = f"Did you mean {meant}?" if meant else _CHOICES
    if isinstance(name, Path) or not _REPO.fullmatch(name):
        raise ModelError(f"There is no model at {name}. {step}")
    if meant or _USUAL_FOLDERS.fullmatch(path.parent.name) or path.parent.exists():
        raise ModelError(
            f"There is no model at {name}. {step} For a repo of that name, write {_HUB}{name}"
        )
    try:
        return _from_hub(name)
    except ModelError as error:
        raise ModelError(f"There is no folder {name}. {_CHOICES}\n{error}") from None


def shared_name(folder: Path) -> str:
    """A name for a model's folder that tells it from others, and nothing about this machine."""
    folder = folder.resolve()
    if folder.parent.name == "snapshots" and folder.parents[1].name.startswith("models--"):
        return folder.parents[1].name.removeprefix("models--").replace("--", "/")
    in_run = (folder.parent / RUN_MANIFEST).exists()
    return f"{folder.parent.name}/{folder.name}" if in_run else folder.name


def _model_at(path: Path) -> Path | None:
    if path.name in (CONFIG, WEIGHTS) and path.is_file():
        return path.parent
    folders = (path / "model", path)
    return next((f for f in folders if (f / CONFIG).is_file() or (f / WEIGHTS).is_file()), None)


def _nearest_model(path: Path) -> Path | None:
    """A model whose path is like `path` in its last two parts."""
    homes = _alike(path.parent) if path.parent.name else [path.parent]
    candidates = (like for home in homes for like in _alike(home / path.name))
    return next(filter(_model_at, candidates), None)


def _alike(path: Path) -> list[Path]:
    """What lies beside `path` and has a name like it, the nearest first."""
    beside = {entry.name.casefold(): entry for entry in path.parent.glob("*")}
    return [beside[name] for name in difflib.get_close_matches(path.name.casefold(), beside)]


def _from_hub(repo: str) -> Path:
    folder = fetch(repo, CONFIG).parent
    document = read_document(folder / CONFIG, "model")  # first, as another kind may be huge
    optional = {WORDS: HAS_WORDS, FINDER: HAS_FINDER}
    for name in (WEIGHTS, *(name for name, key in optional.items() if document.get(key))):
        fetch(repo, name, revision=folder.name)
    return folder
