"""The Runs tab: the state, previews and curves of the run that the model belongs to."""

from pathlib import Path
from typing import Any

import gradio as gr

from diptych.studio import markup
from diptych.studio.plot import plot
from diptych.studio.tab import POLL_SECONDS, QUIETLY, Updates
from diptych.studio.workspace import Workspace
from diptych.training.run.folder import RunFolder
from diptych.training.run.status import RunState, read_curves, state_of

_POINTS, _PREVIEWS = 150, 24
_STATES = {
    "training": "is training",
    "stopped": "has stopped",
    "finished": "has finished",
    "gone": "is gone: its folder was moved or deleted",
}
# The pick is kept in the page, where no answer can undo it, and goes with every request.
_MENU_SCRIPT = """
element.addEventListener("change", ({ target }) => {
  window.pickedCurve = target.value;
  trigger("input");
});
watch("value", () => element.querySelectorAll("select").forEach(e => e.value = e.dataset.shown));
"""
_WITH_PICK = "(shown, _) => [shown, window.pickedCurve ?? '']"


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
                self.plot = gr.HTML(js_on_load=_MENU_SCRIPT, apply_default_css=False)
                self.score = gr.Image(label="Validation", **fixed)
        pictures = [self.latest, self.earlier, self.score]
        outputs = [self.shown, self.status, self.plot, *pictures]
        triggers = [tab.select, self.plot.input, gr.Timer(POLL_SECONDS).tick]
        inputs = [self.shown, gr.Textbox(visible=False)]
        gr.on(triggers, self._refresh, inputs, outputs, js=_WITH_PICK, **QUIETLY)

    def _refresh(self, before: dict[str, Any], picked: str) -> Updates:
        """Only what has changed is read."""
        run, now, updates = self.run, dict(before), Updates()
        try:
            state, previews = state_of(run), sorted(run.previews.glob("step-*.png"))
            now["log"] = state, picked, _stamps(run.log)
            now["pictures"] = _stamps(run.curve, *previews[-1:])
            if now["log"] != before.get("log"):
                updates |= self._curves(state, picked)
            if now["pictures"] != before.get("pictures"):
                updates |= self._pictures(previews)
        except OSError:  # a file went while it was read, and the next look will show that
            return gr.skip()
        return updates | {self.shown: now}

    def _curves(self, state: RunState, picked: str) -> Updates:
        """Until the user picks a curve, it is the first of the latest phase."""
        curves = read_curves(self.run, _POINTS)
        usual = min(curves, key=lambda name: curves[name].unit != "step", default="")
        steps = [curve.points[-1][0] for curve in curves.values() if curve.unit == "step"]
        where = f", at step {max(steps):,}" if steps else ", before its first step"
        status = f"The run “{self.run.path.name}” {_STATES[state]}{where * (state != 'gone')}."
        return {
            self.status: markup.note(status, "state"),
            self.plot: plot(curves, picked if picked in curves else usual),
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
