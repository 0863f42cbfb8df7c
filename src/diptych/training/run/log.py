"""Every logged number and preview, in `log.jsonl` and for TensorBoard.

Events are written at once. TensorBoard's own writers use a thread, where a full disk would end in
a traceback.
"""

import io
import json
import os
import time
from typing import Any

from PIL import Image
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from diptych.inference.outputs import save_png
from diptych.io.files import atomic
from diptych.training.run.folder import RunFolder


def remove_previews(run: RunFolder) -> None:
    """Delete a run's previews, also those for TensorBoard. The numbers stay."""
    from tensorboard.backend.event_processing.event_file_loader import RawEventFileLoader

    for preview in run.previews.glob("step-*.png"):
        preview.unlink()
    for path in list(run.tensorboard.glob("events.out.tfevents.*")):
        with atomic(path) as partial, partial.open("wb") as file:
            for record in RawEventFileLoader(str(path)).Load():
                if not any(v.HasField("image") for v in Event.FromString(record).summary.value):
                    RecordWriter(file).write(record)


class Log:
    """The log of a run that goes on from `step`, when the file was `size` bytes long."""

    def __init__(self, run: RunFolder, step: int, size: int) -> None:
        self.run = run
        run.tensorboard.mkdir(exist_ok=True)
        self._events = run.tensorboard / f"events.out.tfevents.{time.time_ns()}"
        self._event(file_version="brain.Event:2")
        # Steps after the checkpoint are about to be taken again, so both logs forget them.
        self._event(step=step + 1, session_log={"status": "START"})
        run.log.touch()
        os.truncate(run.log, min(size, self.size))

    @property
    def size(self) -> int:
        return self.run.log.stat().st_size

    def numbers(self, step: int, values: dict[str, float]) -> None:
        with self.run.log.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"step": step} | values) + "\n")
        scalars = [{"tag": name, "simple_value": value} for name, value in values.items()]
        self._event(step=step, summary={"value": scalars})

    def preview(self, step: int, sheet: Image.Image) -> None:
        save_png(sheet, self.run.previews / f"step-{step:07d}.png")
        small, encoded = sheet.reduce(2), io.BytesIO()  # for 64 px pictures, their own size
        small.save(encoded, "PNG", compress_level=1)
        image = {"width": small.width, "height": small.height, "colorspace": 3}
        value = {"tag": "preview", "image": image | {"encoded_image_string": encoded.getvalue()}}
        self._event(step=step, summary={"value": [value]})

    def _event(self, **fields: Any) -> None:
        with self._events.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
