"""The Runs tab: the state, previews and curves of the run that the model belongs to."""

from pathlib import Path
from typing import Any

import gradio as gr
import pandas as pd

from diptych.studio import markup
from diptych.studio.tab import POLL_SECONDS, QUIETLY, Updates
from diptych.studio.workspace import Workspace
from diptych.training.run.folder import RunFolder
from diptych.training.run.status import Curve, RunState, read_curves, state_of

_POINTS, _PREVIEWS = 150, 24
_STATES = {
    "training": "is training",
    "stopped": "has stopped",
    "finished": "has finished",
    "gone": "is gone: its folder was moved or deleted",
}


def add_runs_tab(workspace: Workspace, tab: gr.Tab) -> None:
    if workspace.run:
        _RunsTab(workspace, workspace.run, tab)
    else:
        gr.Markdown(
            "This model is not part of a run. To watch one, even while it trains, open the "
            "studio with `diptych studio --model RUN`."
        )


class _RunsTab:
    def __init__(self, workspace: Workspace, run: RunFolder, tab: gr.Tab) -> None:
        self.workspace, self.run = workspace, run
        self.status, self.shown = gr.HTML(apply_default_css=False), gr.State({})
        fixed: Any = {"interactive": False, "buttons": []}
        with gr.Row():
            with gr.Column(scale=3):
                self.latest = gr.Image(
                    label="The latest preview", interactive=False, buttons=["fullscreen"]
                )
                self.earlier = gr.Gallery(label="Earlier", columns=6, **fixed)
            with gr.Column(scale=2):
                self.name = gr.Dropdown([], label="Curve", filterable=False)
                self.plot = gr.LinePlot(x="step", y="value", height=220, elem_classes="curve")
                self.score = gr.Image(label="Validation", **fixed)
        pictures = [self.latest, self.earlier, self.score]
        outputs = [self.shown, self.status, self.name, self.plot, *pictures]
        triggers = [tab.select, self.name.input, gr.Timer(POLL_SECONDS).tick]
        gr.on(triggers, self._refresh, [self.shown, self.name], outputs, **QUIETLY)

    def _refresh(self, before: dict[str, Any], name: str | None) -> Updates:
        """Only what has changed is read."""
        run, now, updates = self.run, dict(before), Updates()
        try:
            state, previews = state_of(run), sorted(run.previews.glob("step-*.png"))
            now["log"] = state, name, _stamps(run.log)
            now["pictures"] = _stamps(run.curve, *previews[-1:])
            if now["log"] != before.get("log"):
                curves = read_curves(run, _POINTS)
                # Until the user picks one, it is the first curve of the latest phase.
                now["usual"] = min(curves, key=lambda n: curves[n].unit != "step", default="")
                picked = name if name in curves and name != before.get("usual") else now["usual"]
                menu = gr.update(choices=list(curves))
                updates[self.name] = menu if picked == name else menu | {"value": picked or None}
                updates |= self._curves(state, curves, picked)
            if now["pictures"] != before.get("pictures"):
                updates |= self._pictures(previews)
        except OSError:  # a file went while it was read, and the next look will show that
            return gr.skip()
        return updates | {self.shown: now}

    def _curves(self, state: RunState, curves: dict[str, Curve], name: str) -> Updates:
        unit, points = curves.get(name, Curve("step", []))
        steps = [curve.points[-1][0] for curve in curves.values() if curve.unit == "step"]
        where = f", at step {max(steps):,}" if steps else ", before its first step"
        status = f"The run “{self.run.path.name}” {_STATES[state]}{where * (state != 'gone')}."
        return {
            self.status: markup.note(status, "state"),
            self.plot: gr.update(
                value=pd.DataFrame(points, columns=["step", "value"]) if points else None,
                x_title=unit.replace("_", " "),
            ),
        }

    def _pictures(self, previews: list[Path]) -> Updates:
        def copy(file: Path) -> Path:
            return self.workspace.file(file.read_bytes(), file.stem)

        some = previews[:: -(len(previews) // _PREVIEWS + 1)]
        return {
            self.latest: copy(previews[-1]) if previews else None,
            self.earlier: [(copy(preview), preview.stem) for preview in some],
            self.score: copy(self.run.curve) if self.run.curve.exists() else None,
        }


def _stamps(*files: Path) -> list[tuple[Path, int, int]]:
    found = ((file, file.stat()) for file in files if file.exists())
    return [(file, stat.st_mtime_ns, stat.st_size) for file, stat in found]
