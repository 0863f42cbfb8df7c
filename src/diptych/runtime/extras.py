"""The parts that a plain install leaves out."""

from importlib.util import find_spec

from diptych.runtime.errors import DiptychError


def require_extra(extra: str, *modules: str) -> None:
    """Say how to install `extra` if one of its modules is missing."""
    if missing := [module for module in modules if not find_spec(module)]:
        raise DiptychError(
            f"This needs {missing[0]}, which is not installed. In Diptych's folder, run: "
            f'pip install -e ".[{extra}]"'
        )
