"""The Place tab: subjects are drawn where the user clicks."""

import math
from dataclasses import replace
from typing import Any

import gradio as gr
from PIL import Image, ImageDraw

from diptych.places import SMALLEST, Place
from diptych.studio.results import GridTab, Order
from diptych.studio.tab import Updates

_COUNT, _SIDE = 4, 384


class PlaceTab(GridTab):
    title = "Place"

    def lay_out(self) -> list[Any]:
        with gr.Row():
            with gr.Column(scale=2):
                gr.Markdown("Click to put a subject there. Click a ring's middle to take it away.")
                self.canvas = gr.Image(
                    show_label=False, interactive=False, buttons=[], elem_classes="canvas"
                )
                self.size = gr.Slider(
                    SMALLEST,
                    1,
                    Order.size,
                    step=0.01,
                    label="Size of the latest subject, and the next",
                )
            with gr.Column(scale=3):
                self.prompt = gr.Textbox(self.desk.examples[0], label="Subject", max_lines=1)
                with gr.Row():
                    self.roll = gr.Button("Roll the ground", variant="primary", min_width=140)
                    self.clear = gr.Button("Clear the places", min_width=140)
                self.add_grid()
                details = self.add_details()
        return [self.canvas, *details]

    def connect(self) -> None:
        self.on(self.canvas.select, _clicked)
        self.on(self.size.change, _resized, self.size)
        self.on(self.prompt.change, lambda order, text: replace(order, prompt=text), self.prompt)
        self.on(self.roll.click, lambda order, _: order.rolled())
        self.on(self.clear.click, lambda order, _: replace(order, places=()))

    def start(self) -> Order:
        places = (Place(0.28, 0.3, Order.size), Place(0.7, 0.68, Order.size))
        return Order(self.desk.examples[0], _COUNT, places=places, saved_at=self.desk.saved_at)

    def show(self, state: Order) -> Updates:
        with Image.open(self.chosen(state)) as chosen:
            canvas = chosen.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
        pen = ImageDraw.Draw(canvas)
        for x, y, size in state.places:
            for radius in (size / 2, 0.01):
                box = [_SIDE * edge for edge in (x - radius, y - radius, x + radius, y + radius)]
                pen.ellipse(box, outline="white", width=2)
        return super().show(state) | {self.canvas: self.desk.keep(canvas, "canvas")}


def _clicked(order: Order, click: gr.EventData) -> Order:
    x, y = (round(min(max(pixel / _SIDE, 0), 1), 2) for pixel in click.index)
    apart = tuple(p for p in order.places if math.dist((x, y), p[:2]) > p.size / 4)
    return replace(
        order, places=(*apart, Place(x, y, order.size)) if apart == order.places else apart
    )


def _resized(order: Order, size: float) -> Order:
    latest = [place._replace(size=size) for place in order.places[-1:]]
    return replace(order, size=size, places=(*order.places[:-1], *latest))
