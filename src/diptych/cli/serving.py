"""`diptych studio` and `export`, which each need an extra."""

import shlex
import signal
import time
from contextlib import suppress
from pathlib import Path

from click import IntRange, command, option

import diptych
from diptych.cli.shared import device_option, force_option, json_option, model_option, path, report
from diptych.runtime.errors import UsageError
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
@option("--web", type=path, metavar="FOLDER", help="For a site that draws in the browser.")
@option("--onnx", type=path, metavar="FOLDER", help="For graphs that run without PyTorch.")
@option("--prompt", metavar="TEXT", help="What the site draws when it opens.")
@force_option
@json_option
def export(
    model: str, web: Path | None, onnx: Path | None, prompt: str | None, force: bool, as_json: bool
) -> None:
    """Write a model as a web page, or as ONNX graphs."""
    if web and not onnx:
        files = diptych.export_web(model, web, prompt=prompt, force=force)
        megabytes = sum(file.stat().st_size for file in files) / 1e6
        lines = [
            f"Wrote a site of {megabytes:.1f} MB to {web}. Put that folder on any static host.",
            "To try it here, run this and open http://127.0.0.1:8000",
            f"  python -m http.server --bind 127.0.0.1 --directory {shlex.quote(str(web))}",
        ]
    elif onnx and not web:
        if prompt is not None:
            raise UsageError("--prompt is for a site. Leave it out, or use --web.")
        files = diptych.export_onnx(model, onnx, force=force)
        lines = [f"Wrote {file}" for file in files]
    else:
        raise UsageError("Give either --web FOLDER or --onnx FOLDER.")
    report(as_json, {"files": list(map(str, files))}, *lines)
