"""Names that are imported on first use, which keeps torch out of `--help` and of usage errors."""

from collections.abc import Callable, Mapping
from importlib import import_module
from pkgutil import resolve_name
from typing import Any


def lazy_names(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A `__getattr__` for `package`, which finds each name in the module that `homes` gives."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(homes[name]), name)

    return find


def deferred(name: str) -> Callable[..., Any]:
    """The class or function `module:name`, which is imported when it is first called."""
    return lambda *arguments: resolve_name(name)(*arguments)
