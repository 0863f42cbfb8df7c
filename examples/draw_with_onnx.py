"""Draw a picture from an exported model, with no PyTorch and no Diptych.

pip install onnxruntime tokenizers pillow
python draw_with_onnx.py FOLDER "a red flower" style.jpg out.png
"""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from tokenizers import Tokenizer

try:
    import onnxruntime
except ModuleNotFoundError:
    sys.exit("This needs ONNX Runtime, which has no build for Python 3.15 yet. Install it on 3.14.")

if len(sys.argv) != 5:
    sys.exit(__doc__)
folder, prompt, style_file, out = Path(sys.argv[1]), *sys.argv[2:]
sizes = json.loads((folder / "diptych.json").read_text())


def run(graph, output, **inputs):
    return onnxruntime.InferenceSession(folder / f"{graph}.onnx").run([output], inputs)[0]


tokens = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(prompt)
ids, mask = np.array([tokens.ids]), np.array([tokens.attention_mask])
# These are the numbers that `diptych generate --seed 0` draws.
noise = np.random.default_rng([1, 0]).standard_normal((1, sizes["content_size"]), np.float32)
content = run("text_encoder", "content", ids=ids, mask=mask, noise=noise)

photo = ImageOps.exif_transpose(Image.open(style_file)).convert("RGBA")
if sizes["channels"] == 3:
    photo = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo).convert("RGB")
width, height = sizes["width"], sizes["height"]
if sizes["crop"]:
    across = min(photo.width, photo.height * width // height)
    down = min(photo.height, photo.width * height // width)
    left, top = (photo.width - across) // 2, (photo.height - down) // 2
    photo = photo.crop((left, top, left + across, top + down))
pixels = np.asarray(photo.resize((width, height)), np.float32).transpose(2, 0, 1)[None] / 127.5 - 1
style = run("picture_encoder", "style", picture=pixels)

picture = run("generator", "picture", style=style, content=content)[0].transpose(1, 2, 0)
Image.fromarray(((picture + 1) * 127.5).round().astype(np.uint8)).save(out)
