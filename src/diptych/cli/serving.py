"""`diptych studio` and `export`, which each need an extra."""

import signal
import time
from contextlib import suppress
from pathlib import Path

from click import IntRange, command, option

import diptych
from diptych.cli.shared import device_option, force_option, json_option, model_option, path, report
from diptych.runtime.lazy import require_extra


@command()
@model_option
@option("--port", type=IntRange(1, 65535), default=7860, help="By default 7860.")
@device_option
@json_option
def studio(model: str, port: int, device: str | None, as_json: bool) -> None:
    """Create, place and blend in the browser, and watch a run."""
    require_extra("studio", "gradio")
    from diptych.studio.server import serving

    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):  # so that its files are still deleted
        signal.signal(getattr(signal, name), signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(model, port, device) as address:
        report(as_json, {"url": address}, f"Open {address} in a browser. Ctrl-C stops the studio.")
        while True:
            time.sleep(60)


@command()
@model_option
@option("--onnx", "folder", type=path, required=True, metavar="FOLDER", help="For the graphs.")
@force_option
@json_option
def export(model: str, folder: Path, force: bool, as_json: bool) -> None:
    """Write a model as ONNX graphs, which run without PyTorch."""
    files = [str(file) for file in diptych.export_onnx(model, folder, force=force)]
    report(as_json, {"files": files}, *(f"Wrote {file}" for file in files))
