"""Imports that wait for first use: that keeps torch out of `--help`, and extras optional."""

from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

from diptych.runtime.errors import DiptychError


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


def require_extra(extra: str, *modules: str) -> None:
    """Say how to install `extra` if one of its modules is missing."""
    if missing := [module for module in modules if not find_spec(module)]:
        raise DiptychError(
            f"This needs {missing[0]}, which is not installed. In Diptych's folder, run: "
            f'pip install -e ".[{extra}]"'
        )
