"""`export_web`: the page, the runtime and a model, in one folder."""

from pathlib import Path
from typing import Any

from diptych.bundled import EXAMPLES
from diptych.data.captions.vocabulary import COLOURS
from diptych.export.source import as_folder, describe, on_the_cpu
from diptych.export.web.folder import check_free, write_site
from diptych.export.web.packages import package_files
from diptych.inference.model import Model
from diptych.inference.prompts import check_prompt
from diptych.inference.words.reading import Reader
from diptych.runtime import limits
from diptych.runtime.errors import ModelError
from diptych.runtime.lazy import require_extra

_STATIC = Path(__file__).parent / "static"
_OFFERED = 24  # words


def export_web(
    model: Model | str | Path, folder: str | Path, *, prompt: str | None = None, force: bool = False
) -> list[Path]:
    """Write a static site that draws in the visitor's browser, and return its files' paths.

    The page opens with `prompt`, or else with one of words that the model knows. An earlier
    export in `folder` is replaced. Nothing else is, without `force`.
    """
    require_extra("onnx", "onnx", "onnxscript")
    from diptych.export.web.model_files import model_files

    folder, files = as_folder(folder, "--web"), _static_files()
    if not force:
        check_free(folder, files)  # before the slow part, too
    model = on_the_cpu(model)
    if model.config.encoder == "precomputed":
        raise ModelError(
            "This model reads embeddings, not text, so a page could take no prompt. Use --onnx."
        )
    described = describe(model) | _for_the_page(model, prompt)
    files |= package_files() | model_files(model)
    if not force:
        check_free(folder, files)
    return write_site(folder, files, described)


def _static_files() -> dict[str, bytes]:
    paths = sorted(path for path in _STATIC.rglob("[!.]*") if path.is_file())
    return {path.relative_to(_STATIC).as_posix(): path.read_bytes() for path in paths}


def _for_the_page(model: Model, prompt: str | None) -> dict[str, Any]:
    offered = model.words.commonest(_OFFERED) if model.words else []
    if prompt is None:
        prompt = _opening(model, offered)
    elif model.words:
        Reader(model.words, model.networks.text, model.config.encoder).check([prompt])
    else:
        check_prompt(prompt)
    credits = [model.record.credit, *model.record.inherited_credits] if model.record else [""]
    return {
        "name": model.name.removesuffix("/model"),
        "prompt": prompt,
        "offered": offered,
        "credits": [
            credits[0] or "its source and licence are not recorded.",
            *credits[1:],
        ],
        "pretrained": [p["repo"] for p in model.networks.frozen_parts().values() if p["repo"]],
        "longest_prompt": limits.TEXT_CHARACTERS,
        "largest_picture": limits.UPLOAD_BYTES,
    }


def _opening(model: Model, offered: list[str]) -> str:
    """Not a caption, which may be private."""
    for example in EXAMPLES.get(model.record.data, ()) if model.record else ():
        if not model.read_words(example).unknown:
            return example
    colours = [word for word in offered[1:] if COLOURS.fullmatch(word) and "tone" not in word]
    return " ".join([*colours[:1], *offered[:1]])
