"""The Runs tab: the previews and curves of the run that the model belongs to."""

from typing import Any

import gradio as gr
import pandas as pd

from diptych.studio.desk import Desk
from diptych.studio.tab import QUIETLY
from diptych.training.log import read_curves

_SECONDS, _POINTS, _PREVIEWS = 3, 150, 24


def add_runs_tab(desk: Desk, tab: gr.Tab) -> None:
    run = desk.run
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
            score = gr.Image(show_label=False, interactive=False, buttons=[])
            term = gr.Dropdown([], label="Loss", filterable=False)
            curve = gr.LinePlot(x="step", y="value", height=220)

    def refresh(before: Any, chosen: str | None) -> Any:
        previews = sorted(run.previews.glob("step-*.png"))
        now = previews[-1:], run.log.exists() and run.log.stat().st_size, chosen
        if now == before:
            return gr.skip()
        curves = read_curves(run, _POINTS)
        terms = [name.removeprefix("loss/") for name in curves if name.startswith("loss/")]
        chosen = chosen or next(iter(terms), None)
        updates = {
            shown: (*now[:2], chosen),
            status: f"Step {max((points[-1][0] for points in curves.values()), default=0):,}",
            term: gr.update(choices=terms, value=chosen),
            curve: pd.DataFrame(curves.get(f"loss/{chosen}", []), columns=["step", "value"]),
            score: desk.copy(run.curve) if run.curve.exists() else None,
        }
        if previews and (not before or before[0] != previews[-1:]):
            some = previews[:: -(-len(previews) // _PREVIEWS)]
            updates[latest] = desk.copy(previews[-1])
            updates[earlier] = [(desk.copy(preview), preview.stem) for preview in some]
        return updates

    outputs = [shown, status, latest, earlier, score, term, curve]
    triggers = [tab.select, term.input, gr.Timer(_SECONDS).tick]
    gr.on(triggers, refresh, [shown, term], outputs, **QUIETLY)
