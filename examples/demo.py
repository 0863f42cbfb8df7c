"""Draw the demo sheet, with a block for each bundled model: python examples/demo.py OUT.png"""

import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

import diptych

HERE = Path(__file__).parent
CELL, GAP, LINE = 128, 8, 22
BLOCKS = {
    "flowers-2": ["a sunflower", "a red rose", "a water lily", "an oxeye daisy",
                  "a blue sunflower", "a morning glory"],
    "clothes": ["a red dress", "blue pants", "a white t-shirt", "black shorts", "a pink skirt",
                "a green shirt"],
    "emoji": ["grinning cat", "red apple", "fire", "rocket", "woman astronaut", "pizza"],
}  # fmt: skip
FONT = ImageFont.load_default(13)


def row(sheet, top, title, pictures, labels=()):
    """Draw a row of pictures under a title, and return where the next one begins."""
    pen, width = ImageDraw.Draw(sheet), sheet.width // len(pictures)
    pen.text((GAP, top + 4), title, "black", ImageFont.load_default(15))
    for column, picture in enumerate(pictures):
        picture = picture.convert("RGBA").resize((CELL * picture.width // picture.height, CELL))
        sheet.paste(picture, (column * width + (width - picture.width) // 2, top + 26), picture)
    for column, label in enumerate(labels):
        middle = (column + 0.5) * width, top + CELL + 30
        pen.text(middle, label, "dimgrey", FONT, "ma")
    return top + CELL + 2 * LINE + GAP * (1 + bool(labels))


def main(out):
    sheet, top = Image.new("RGB", (6 * (CELL + 4 * GAP), 2000), "white"), 0
    for name, prompts in BLOCKS.items():
        top = row(sheet, top, f"--model {name}", diptych.load(name).generate(prompts), prompts)
    styles = sorted((HERE / "styles").glob("*.png"))[1:]
    top = row(sheet, top, "A style picture sets the layout", list(map(Image.open, styles))) - LINE
    prompt = "white petals with a yellow centre"
    drawn = diptych.load().generate(prompt, style=styles)
    top = row(sheet, top, f'"{prompt}", in each of those layouts', drawn)
    out.parent.mkdir(parents=True, exist_ok=True)
    sheet.crop((0, 0, sheet.width, top - LINE)).save(out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
