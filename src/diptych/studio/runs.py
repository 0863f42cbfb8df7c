"""The Runs tab: the previews and curves of the run that the model belongs to."""

from typing import Any

import gradio as gr
import pandas as pd

from diptych.studio.desk import Desk
from diptych.studio.tab import QUIETLY
from diptych.training.log import read_curves
from diptych.training.run_folder import RunFolder

_SECONDS, _POINTS, _PREVIEWS = 3, 150, 24


def add_runs_tab(desk: Desk, tab: gr.Tab) -> None:
    run = RunFolder(desk.model_folder.parent)
    if not run.manifest.exists():
        gr.Markdown(
            "This model is not part of a run. To watch one, even while it trains, open the "
            "studio with `diptych studio --model RUN`."
        )
        return
    status, shown = gr.Markdown(), gr.State()
    with gr.Row():
        with gr.Column(scale=3):
            latest = gr.Image(label="The latest preview", interactive=False, buttons=["fullscreen"])
            earlier = gr.Gallery(label="Earlier", columns=6, interactive=False, buttons=[])
        with gr.Column(scale=2):
            score = gr.LinePlot(
                x="step", y="value", title="Validation KID", y_title="lower is better"
            )
            losses = gr.LinePlot(x="step", y="value", color="name", title="Losses")

    def refresh(before: Any) -> Any:
        previews = sorted(run.previews.glob("step-*.png"))
        now = previews[-1:], run.log.exists() and run.log.stat().st_size
        if now == before:
            return gr.skip()
        curves = pd.DataFrame(read_curves(run, _POINTS), columns=["name", "step", "value"])
        terms = curves[curves.name.str.startswith("loss/")]
        updates = {
            shown: now,
            status: f"Step {int(curves.step.max()) if len(curves) else 0:,}",
            score: curves[curves.name == "validation/kid"],
            losses: terms.assign(name=terms.name.str.removeprefix("loss/")),
        }
        if previews and (not before or before[0] != previews[-1:]):
            some = previews[:: -(-len(previews) // _PREVIEWS)]
            updates[latest] = desk.copy(previews[-1])
            updates[earlier] = [(desk.copy(preview), preview.stem) for preview in some]
        return updates

    outputs = [shown, status, latest, earlier, score, losses]
    gr.on([tab.select, gr.Timer(_SECONDS).tick], refresh, shown, outputs, **QUIETLY)
