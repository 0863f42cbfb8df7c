"""Every logged number and preview, in `log.jsonl` and for TensorBoard."""

import json
import os

import numpy as np
from PIL import Image
from torch.utils.tensorboard import SummaryWriter

from diptych.outputs import save_png
from diptych.training.run_folder import RunFolder


class Log:
    """The log of a run that goes on from `step`, when the file was `size` bytes long."""

    def __init__(self, run: RunFolder, step: int, size: int) -> None:
        self.run = run
        run.log.touch()
        # Steps after the checkpoint are about to be taken again.
        os.truncate(run.log, min(size, self.size))
        self.board = SummaryWriter(str(run.tensorboard), purge_step=step + 1 if step else None)

    @property
    def size(self) -> int:
        return self.run.log.stat().st_size

    def numbers(self, step: int, values: dict[str, float]) -> None:
        with self.run.log.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"step": step} | values) + "\n")
        for name, value in values.items():
            self.board.add_scalar(name, value, step)

    def preview(self, step: int, sheet: Image.Image) -> None:
        save_png(sheet, self.run.previews / f"step-{step:07d}.png")
        # At half size, which for 64 px pictures is their own.
        self.board.add_image("preview", np.array(sheet.reduce(2)), step, dataformats="HWC")
        self.board.flush()

    def close(self) -> None:
        self.board.close()
