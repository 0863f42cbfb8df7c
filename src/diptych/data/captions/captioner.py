"""Captions from a vision-language model. Each is noted as it comes, so a stopped job goes on."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from PIL import Image

from diptych.data.dataset import Example
from diptych.data.formats.text import real_captions
from diptych.data.sources import FileSource
from diptych.io import files, images
from diptych.io.locks import locked
from diptych.runtime.errors import ModelError, is_out_of_memory
from diptych.runtime.progress import say, track

SUGGESTED = "HuggingFaceTB/SmolVLM-256M-Instruct"

_REQUEST = "Describe the main subject in one short sentence, with its colours."
_HINT = "This picture is filed under: {}. "
_SIDE, _MOST_TOKENS = 512, 48
_PREAMBLE = re.compile(
    r"^(?:(?:in )?(?:the|this) (?:image|picture|photo)\w*,? (?:shows|depicts|features|displays"
    r"|contains|is of|is|we can see|i can see|there (?:is|are))|the main subject(?: \w+){0,3} is"
    r"|this is) ",
    re.IGNORECASE,
)


def described(examples: Sequence[Example], repo: str, device: str | None) -> dict[str, str]:
    """What the model of `repo` writes for each picture file, by name. It may write nothing."""
    model = str(Path(repo).resolve()) if Path(repo).is_dir() else repo
    folder = files.cache_folder() / "captions" / files.cache_key(model, _REQUEST)
    keys = {e.name: files.cache_key(_path(e), e.source.stamp(), e.made_from) for e in examples}
    with locked(folder, f"captioning with {repo}"):
        journal = folder / "journal.jsonl"
        done = dict(_notes(journal))
        left = [example for example in examples if keys[example.name] not in done]
        if 0 < len(left) < len(examples):
            say(f"Going on after {len(examples) - len(left):,} of {len(examples):,} pictures.")
        if left:
            describe = _load(repo, device)
            with journal.open("a", encoding="utf-8", buffering=1) as file:
                file.write("\n")  # a kill may have left half a line
                for example in track(left, "Captioning", len(left)):
                    key = keys[example.name]
                    done[key] = _caption(example, describe)
                    file.write(json.dumps([key, done[key]]) + "\n")
    return {name: done[key] for name, key in keys.items()}


def _notes(journal: Path) -> Iterator[tuple[str, str]]:
    for line in journal.read_bytes().splitlines() if journal.exists() else ():
        with suppress(ValueError, TypeError):
            key, caption = json.loads(line)
            yield key, caption


def _path(example: Example) -> str:
    assert isinstance(example.source, FileSource)
    return example.source.path


def _caption(example: Example, describe: Callable[[Image.Image, str], str]) -> str:
    """The first sentence of the answer, without an opening such as "The image shows"."""
    try:
        picture = images.decode(_path(example), _SIDE)
    except images.PictureError:  # it has changed since it was prepared
        return ""
    picture.thumbnail((_SIDE, _SIDE))
    answer = describe(picture, _HINT.format(example.made_from) * bool(example.made_from) + _REQUEST)
    sentence = re.split(r"(?<=\w\w)[.!](?:\s|$)|\n", answer.strip())[0]
    return "".join(real_captions([_PREAMBLE.sub("", sentence)]))


def _load(repo: str, device: str | None) -> Callable[[Image.Image, str], str]:
    """A call that answers a request about a picture. No code of the repo's is run."""
    import torch
    from transformers import AutoModelForImageTextToText, AutoProcessor, logging

    from diptych.runtime.devices import choose_device

    hardware = choose_device(device)
    logging.set_verbosity_error()
    say(f"Loading {repo}.")
    try:
        model = AutoModelForImageTextToText.from_pretrained(
            repo,
            trust_remote_code=False,
            use_safetensors=True,
            dtype=torch.float32 if hardware.type == "cpu" else "auto",
        ).to(hardware)
        processor = AutoProcessor.from_pretrained(repo, trust_remote_code=False)
    except Exception as error:  # transformers and the Hub's client raise many kinds
        raise _unusable(repo, error) from None
    if hasattr(getattr(processor, "image_processor", None), "do_image_splitting"):
        processor.image_processor.do_image_splitting = False  # tiles would take many times as long

    def describe(picture: Image.Image, request: str) -> str:
        content = [{"type": "image"}, {"type": "text", "text": request}]
        try:
            text = None
            if processor.chat_template:  # a plain captioner, such as BLIP, takes no request
                chat = [{"role": "user", "content": content}]
                text = processor.apply_chat_template(chat, add_generation_prompt=True)
            inputs = processor(images=[picture], text=text, return_tensors="pt")
            inputs = inputs.to(hardware, dtype=model.dtype)
            tokens = model.generate(**inputs, max_new_tokens=_MOST_TOKENS, do_sample=False)[0]
        except Exception as error:
            raise _unusable(repo, error) from None
        asked = inputs["input_ids"].shape[1] if text and not model.config.is_encoder_decoder else 0
        return processor.decode(tokens[asked:], skip_special_tokens=True)

    return describe


def _unusable(repo: str, error: Exception) -> Exception:
    if is_out_of_memory(error):
        return error
    cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
    if "trust_remote_code" in str(error):
        cause = "it needs to run code of its own, which Diptych does not allow"
    elif "Unrecognized configuration class" in cause:
        cause = "it is not a model that describes pictures"
    return ModelError(
        f"Cannot caption with {repo}: {cause}.\nCheck the name and the connection. Give the Hub "
        f"repo or the folder of a vision-language model for transformers, such as {SUGGESTED}."
    )
