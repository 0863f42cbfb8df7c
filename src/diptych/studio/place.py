"""The Place tab: subjects are drawn where the user clicks."""

import math
from dataclasses import replace
from typing import Any

import gradio as gr
from PIL import Image, ImageDraw

from diptych.places import SMALLEST, Place
from diptych.studio.results import Order, Results
from diptych.studio.tab import Tab, Updates

_COUNT, _SIDE, _USUAL_SIZE = 4, 384, 0.4


class PlaceTab(Tab[Order]):
    title = "Place"

    def lay_out(self) -> list[Any]:
        with gr.Row():
            with gr.Column(scale=2):
                gr.Markdown("Click to put a subject there. Click a ring's middle to take it away.")
                self.canvas = gr.Image(
                    show_label=False, interactive=False, buttons=[], elem_classes="canvas"
                )
                self.size = gr.Slider(
                    SMALLEST, 1, _USUAL_SIZE, step=0.01, label="Size of the latest subject"
                )
            with gr.Column(scale=3):
                self.prompt = gr.Textbox(self.desk.examples[0], label="Subject", max_lines=1)
                with gr.Row():
                    self.roll = gr.Button("Roll the ground", variant="primary", min_width=140)
                    self.clear = gr.Button("Clear the places", min_width=140)
                self.results = Results(self.desk)
                details = self.results.add_details()
        return [self.canvas, *details]

    def connect(self) -> None:
        self.on(self.canvas.select, _clicked)
        self.on(self.size.change, _resized, self.size)
        self.on(self.prompt.change, lambda order, text: replace(order, prompt=text), self.prompt)
        self.on(self.roll.click, lambda order, _: order.rolled())
        self.on(self.clear.click, lambda order, _: replace(order, places=()))
        self.on(self.results.grid.select, lambda order, click: order.choosing(click.index))

    def start(self) -> Order:
        places = (Place(0.28, 0.3, _USUAL_SIZE), Place(0.7, 0.68, _USUAL_SIZE))
        return Order(self.desk.examples[0], _COUNT, places=places)

    def show(self, state: Order) -> Updates:
        with Image.open(self.results.chosen(state)) as chosen:
            canvas = chosen.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
        pen = ImageDraw.Draw(canvas)
        for x, y, size in state.places:
            for radius in (size / 2, 0.01):
                box = [_SIDE * edge for edge in (x - radius, y - radius, x + radius, y + radius)]
                pen.ellipse(box, outline="white", width=2)
        return self.results.show(state) | {self.canvas: self.desk.keep(canvas, "canvas")}


def _clicked(order: Order, click: gr.EventData) -> Order:
    x, y = (round(min(max(pixel / _SIDE, 0), 1), 2) for pixel in click.index)
    apart = tuple(p for p in order.places if math.dist((x, y), p[:2]) > p.size / 4)
    size = order.places[-1].size if order.places else _USUAL_SIZE
    return replace(order, places=(*apart, Place(x, y, size)) if apart == order.places else apart)


def _resized(order: Order, size: float) -> Order:
    latest = [place._replace(size=size) for place in order.places[-1:]]
    return replace(order, places=(*order.places[:-1], *latest))
