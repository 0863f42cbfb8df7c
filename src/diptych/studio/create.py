"""The Create tab: a grid from a prompt and a style."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr

from diptych import limits
from diptych.pipeline import Fix
from diptych.studio.results import GridTab, Order
from diptych.studio.tab import Updates, picture_slot, sentence

_COUNT = 8
_CODES: tuple[Fix, Fix] = ("style", "content")


class CreateTab(GridTab):
    """A code that comes from a picture is locked, and unlocking it lets the picture go."""

    title = "Create"

    def lay_out(self) -> list[Any]:
        self.slots, self.locks = {}, {}
        with gr.Row():
            with gr.Column(scale=2):
                self.prompt = gr.Textbox(self.desk.examples[0], label="Prompt", max_lines=1)
                self.roll = gr.Button("Roll", variant="primary")
                with gr.Row():
                    for code in _CODES:
                        with gr.Column(min_width=140):
                            self.slots[code] = picture_slot(f"{code.title()} picture")
                            self.locks[code] = gr.Checkbox(label=f"Lock {code}")
                self.variety = gr.Slider(0, limits.VARIETY, 1, step=0.05, label="Variety")
            with gr.Column(scale=3):
                self.add_grid()
                with gr.Row():
                    self.uses = {c: gr.Button(f"Use as {c}", min_width=140) for c in _CODES}
                details = self.add_details()
        return [*details, *self.slots.values(), *self.locks.values()]

    def connect(self) -> None:
        for trigger in (self.prompt.change, self.prompt.submit):
            self.on(trigger, _prompted, self.prompt)
        self.on(self.roll.click, lambda order, _: order.rolled())
        self.on(self.variety.change, lambda order, v: replace(order, variety=v), self.variety)
        for code in _CODES:
            self._connect(code)

    def start(self) -> Order:
        return Order(self.desk.examples[0], _COUNT, saved_at=self.desk.saved_at)

    def show(self, state: Order) -> Updates:
        return (
            super().show(state)
            | {self.slots[code]: getattr(state, code) for code in _CODES}
            | {self.locks[code]: code in state.locked for code in _CODES}
            | {self.note: sentence(self.desk.model.unread(state.prompt))}
        )

    def _connect(self, code: Fix) -> None:
        def take(order: Order, file: str | Path) -> Order:
            return _locking(order, code, True, self.desk.square(file, code))

        slot, lock = self.slots[code], self.locks[code]
        self.on(slot.upload, lambda order, upload: take(order, upload["path"]), slot)
        self.on(self.uses[code].click, lambda order, _: take(order, self.chosen(order)))
        self.on(slot.clear, lambda order, _: _locking(order, code, False))
        self.on(lock.input, lambda order, locked: _locking(order, code, locked), lock)


def _prompted(order: Order, prompt: str) -> Order:
    return replace(_locking(order, "content", False) if order.content else order, prompt=prompt)


def _locking(order: Order, code: Fix, on: bool, picture: Path | None = None) -> Order:
    """The grid starts anew from the chosen picture. With both codes locked, that is all of it."""
    locked = order.locked | {code} if on else order.locked - {code}
    pictures: Any = {code: picture}
    return replace(
        order.single(), locked=locked, count=1 if len(locked) > 1 else _COUNT, **pictures
    )
