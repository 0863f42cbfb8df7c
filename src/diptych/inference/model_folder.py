"""A model on disk: `config.json`, its weights, its words and a card. See `docs/formats.md`."""

import dataclasses
import json
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from diptych.config import Config
from diptych.config.versions import FORMAT_VERSION, read_document, well_formed
from diptych.data.frames import Frame
from diptych.inference.model_names import (
    CARD,
    CONFIG,
    FINDER,
    HAS_FINDER,
    HAS_WORDS,
    WEIGHTS,
    WORDS,
    find_model,
)
from diptych.inference.words.word_list import WordList, count_words
from diptych.io.files import write_bytes, write_json
from diptych.io.hub import download_command
from diptych.io.tensor_files import read_tensors, write_tensors
from diptych.networks.base import Networks
from diptych.recipes.building import build_networks
from diptych.recipes.configs import stored_config
from diptych.runtime.errors import ModelError, UsageError

_WORDS_ON_CARD = 40


@dataclass(frozen=True, kw_only=True)
class TrainingRecord:
    """How a model came about."""

    data: str
    credit: str
    inherited_credits: list[str]
    """The credits of the data behind the model that it started from, and so on back."""

    command: str
    pictures: int
    """The size of the set that it learned from."""

    steps: int
    pictures_seen: int
    seconds: float
    """Wall time of all the commands that trained it."""

    pictures_per_second: float
    """Real pictures, over the training steps alone."""


def read_model(
    folder: Path, device: torch.device
) -> tuple[Networks, Config, TrainingRecord, WordList | None]:
    """Open a model folder, strictly."""
    document = read_document(folder / CONFIG, "model")
    with well_formed(folder / CONFIG):
        config = stored_config(document["settings"], for_training=False)
        names = (field.name for field in dataclasses.fields(TrainingRecord))
        record = TrainingRecord(**{name: document["training"][name] for name in names})
        frozen = dict(document["frozen"])
    words = WordList.read(folder / WORDS) if document.get(HAS_WORDS) else None
    networks = build_networks(config, device)
    check_frozen(networks, frozen)
    networks.load_state_dict(read_tensors(folder / WEIGHTS, like=networks.state_dict())[0])
    return networks.eval().requires_grad_(False), config, record, words


def has_finder(folder: Path) -> bool:
    """Whether the model in `folder` has one, or should have."""
    return (folder / FINDER).exists() or read_document(folder / CONFIG, "model").get(
        HAS_FINDER, False
    )


def stored_steps(folder: Path) -> int:
    """The step of the model in `folder`, or 0 if it is not whole."""
    try:
        steps = read_document(folder / CONFIG, "model")["training"]["steps"]
    except ModelError, KeyError, TypeError:
        return 0
    return steps if (folder / WEIGHTS).exists() else 0


def check_frozen(networks: Networks, expected: dict[str, Any]) -> None:
    """Refuse pretrained parts other than those that the networks were trained on."""
    for part, found in networks.frozen_parts().items():
        if found != expected.get(part):
            raise ModelError(
                f"The fingerprint of the frozen {part} differs: training used "
                f"{json.dumps(expected.get(part))}, but this machine has {json.dumps(found)}. "
                f"Fetch it again with `{download_command(found['repo'], '--force-download')}`."
            )


def write_model(
    folder: Path, networks: Networks, config: Config, record: TrainingRecord, words: WordList | None
) -> None:
    """Write or update a model folder. The config comes last, so one that has it is whole."""
    write_tensors(folder / WEIGHTS, networks.state_dict())
    _describe(folder, networks, config, record, words)
    document = {
        "format_version": FORMAT_VERSION,
        "settings": dataclasses.asdict(config),
        "frozen": networks.frozen_parts(),
        "training": dataclasses.asdict(record),
        HAS_WORDS: words is not None,
        HAS_FINDER: (folder / FINDER).exists(),
    }
    write_json(folder / CONFIG, document)


def add_words(model: str | Path, captions: Iterable[str]) -> None:
    """Give the model in a folder the word list of the `captions` that it learned from, and write
    its card anew. With no captions, it is left without a list."""
    if isinstance(captions, str):
        raise UsageError("The captions are one string. Give a list of them.")
    folder = find_model(Path(model))
    networks, config, record, earlier = read_model(folder, torch.device("cpu"))
    if config.text.encoder == "precomputed":
        raise ModelError("This model reads embeddings, not text, so it can have no word list.")
    words = count_words(captions, earlier.inherited if earlier else ())
    _describe(folder, networks, config, record, words)
    document = json.loads((folder / CONFIG).read_bytes())
    write_json(folder / CONFIG, document | {HAS_WORDS: words is not None})
    if not words:
        (folder / WORDS).unlink(missing_ok=True)


def _describe(
    folder: Path, networks: Networks, config: Config, record: TrainingRecord, words: WordList | None
) -> None:
    if words:
        words.write(folder / WORDS)
    write_bytes(folder / CARD, _card(networks, config, record, words).encode())


def _words_section(words: WordList) -> str:
    """A word has no character that Markdown or HTML would act on."""
    commonest = textwrap.fill(", ".join(words.commonest(_WORDS_ON_CARD)), break_on_hyphens=False)
    return f"""## Words

It learned {len(words.counts):,} words, which `{WORDS}` lists. The commonest are:

{commonest}

"""


def _card(
    networks: Networks, config: Config, record: TrainingRecord, words: WordList | None
) -> str:
    frozen = ", ".join(f"`{p['repo']}`" for p in networks.frozen_parts().values() if p["repo"])
    needs = f"These frozen parts are fetched from the Hugging Face Hub on first use: {frozen}."
    style = "" if "style" in networks.lacks else " --style photo.jpg"
    use = f'diptych generate "your prompt" --model THIS_FOLDER{style} --out sheet.png'
    if config.text.encoder == "precomputed":
        use = "diptych generate --embeddings captions.npy --model THIS_FOLDER --out sheet.png"
    layout = "and it takes no style picture" if not style else "and a style picture sets the layout"
    frame = Frame.of(config)
    kind = "transparent " * frame.alpha + ("pixel art" if frame.pixel_art else "pictures")
    credit = record.credit or "The pictures' source and licence are not recorded."
    for inherited in record.inherited_credits:
        credit += f"\n\nBy way of the model that it started from, it also learned from: {inherited}"
    return f"""---
library_name: diptych
pipeline_tag: text-to-image
---

# A Diptych model

It draws {frame.width}×{frame.height} {kind}. A sentence sets what is drawn,
{layout}.

    {use}

{_words_section(words) if words else ""}## Training

    {record.command}

It took {record.steps:,} steps of the `{config.recipe}` recipe over {record.pictures:,} pictures,
in {record.seconds / 60:.1f} minutes.
{needs if frozen else "It needs no pretrained parts."}

## Data

{credit}

## Limits

It knows only the subjects and the words of its training set. Whatever it draws is something
from that set. It can reproduce its training pictures' look, above all if they are few.
"""
