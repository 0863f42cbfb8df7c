"""Files from the Hugging Face Hub. One that is cached is used without touching the network."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from diptych.errors import ModelError
from diptych.progress import say


def fetch(repo: str, name: str) -> Path:
    """The local path of file `name` of `repo`, downloaded if need be."""
    fetch_all({repo: [name]})
    return Path(str(try_to_load_from_cache(repo, name)))


def fetch_all(wanted: Mapping[str, Sequence[str]]) -> None:
    """Put the named files of each repo in the cache, or say how to get all that are missing."""
    missing = {
        repo: [name for name in names if not isinstance(try_to_load_from_cache(repo, name), str)]
        for repo, names in wanted.items()
    }
    for repo, name in ((repo, name) for repo, names in missing.items() for name in names):
        say(f"Downloading {name} of {repo}.")
        try:
            hf_hub_download(repo, name)
        except Exception as error:  # the client lets the errors of its HTTP library through
            cause = (str(error).strip() or type(error).__name__).splitlines()[0]
            lines = [
                f"  hf download {r} {' '.join(names)}" for r, names in missing.items() if names
            ]
            raise ModelError(
                f"Cannot download {name} of {repo} from the Hugging Face Hub: {cause}\n"
                "Check the name and the connection. With no network, run this on another machine, "
                "and copy its Hugging Face cache folder (HF_HOME) to this one:\n" + "\n".join(lines)
            ) from None
