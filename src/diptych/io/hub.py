"""Files from the Hugging Face Hub. One that is cached is used without touching the network."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from diptych.runtime.errors import ModelError
from diptych.runtime.progress import say

REVISIONS = {
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",  # noqa: E501
    "timm/inception_v3.tv_in1k": "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
}
"""The commit of each frozen model. Never move one: stored models and scores depend on its files."""

_SIGN_IN = "If it is private or gated, get access and run `hf auth login`."
_REFUSALS = {
    401: f"Check the name. {_SIGN_IN}",
    403: f"Access is denied, by the Hub or by a proxy. Check the name. {_SIGN_IN}",
    404: f"There is no such repo or file. Check the name. {_SIGN_IN}",
    429: "There have been too many requests. Try again later.",
}


def fetch(repo: str, name: str, revision: str | None = None) -> Path:
    """The local path of file `name` of `repo`, downloaded if need be."""
    revision = revision or REVISIONS.get(repo)
    return _cached(repo, name, revision) or _download(repo, name, revision, {repo: [name]})


def fetch_all(wanted: Mapping[str, Sequence[str]]) -> None:
    """Put the named files of frozen models in the cache, or say how to get all that are missing."""
    missing = {
        repo: [name for name in names if not _cached(repo, name, REVISIONS[repo])]
        for repo, names in wanted.items()
    }
    for repo, names in missing.items():
        for name in names:
            _download(repo, name, REVISIONS[repo], missing)


def download_command(repo: str, *words: str) -> str:
    """What a user runs to fetch from `repo` by hand."""
    pin = ["--revision", REVISIONS[repo]] if repo in REVISIONS else []
    return " ".join(["hf download", repo, *words, *pin])


def _cached(repo: str, name: str, revision: str | None) -> Path | None:
    path = try_to_load_from_cache(repo, name, revision=revision)
    return Path(path) if isinstance(path, str) else None


def _download(
    repo: str, name: str, revision: str | None, missing: Mapping[str, Sequence[str]]
) -> Path:
    say(f"Downloading {name} of {repo}.")
    try:
        return Path(hf_hub_download(repo, name, revision=revision))
    except Exception as error:  # the client lets the errors of its HTTP library through
        if status := _status(error):
            cause = f"it answered {status}. {_REFUSALS.get(status, 'Try again later.')}"
        else:
            lines = [f"  {download_command(r, *names)}" for r, names in missing.items() if names]
            cause = (
                f"{(str(error).strip() or type(error).__name__).splitlines()[0]}\n"
                "Check the connection. With no network, run this on another machine, and copy its "
                "Hugging Face cache folder (HF_HOME) to this one:\n" + "\n".join(lines)
            )
        raise ModelError(
            f"Cannot download {name} of {repo} from the Hugging Face Hub: {cause}"
        ) from None


def _status(error: BaseException | None) -> int | None:
    """The HTTP status behind an error. The client reports most refusals as a lost connection."""
    if error is None:
        return None
    response = getattr(error, "response", None)
    return getattr(response, "status_code", None) or _status(error.__cause__)
