"""Teach a model of species to draw each in any colour. Only its text head changes.

    python models/teach_colours.py MODEL OXFORD_102 OUT

After long training, the head takes "a blue sunflower" for a sunflower, as no caption ever said
otherwise. Here the model's own drawings are recoloured, and the head learns to ask for those. The
captions of the data keep the contents that they had.
"""

import argparse
import copy
import random
import shutil
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

import diptych
from diptych.data import open_dataset
from diptych.data.formats.text import with_article
from diptych.data.published.oxford import species_by_class
from diptych.data.tree import Tree
from diptych.editing.photo import Photo
from diptych.editing.selecting import Selection
from diptych.inference.model_names import WEIGHTS
from diptych.io.image_tensors import to_tensor
from diptych.io.tensor_files import write_tensors
from diptych.recipes.fast.layers import thumbnail
from diptych.recipes.fast.losses import root_mean_square
from diptych.runtime.progress import track

COLOURS = ("red", "orange", "yellow", "blue", "purple", "pink", "white")
WORDINGS = (
    "a {colour} {name}",
    "a {colour} {name}",
    "{colour} {name}",
    "a {name} with {colour} petals",
    "this {name} has petals that are {colour}",
    "this {name} is {colour} in color",
)
DRAWINGS, STEPS, BATCH, KEPT, RATE = 3, 700, 12, 64, 6e-4


def examples_of(model, names):
    """For some drawings of each species in each colour: name, colour, style and picture."""
    editor = model.editor
    for name in track(names, "Recolouring"):
        content = model.encode_text(with_article(name))
        styles = model.sample_styles(range(DRAWINGS), content=content)
        for style, drawn in zip(styles, model.decode(styles, content), strict=True):
            selection = Selection(Photo(drawn, model.device, patches=100), lambda: editor.finder)
            for colour in COLOURS:
                picture = editor.apply(selection, editor.request(colour, None, None))
                if picture.info["subject"]:
                    yield name, colour, style, np.array(picture)


def teach(model, examples, captions):
    networks = model.networks
    head, before = networks.text_head.requires_grad_(True), copy.deepcopy(networks.text_head)
    optimiser = torch.optim.Adam(head.parameters(), RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    for _ in track(range(STEPS), "Teaching"):
        species, colours, styles, pictures = zip(*random.sample(examples, BATCH), strict=True)
        pairs = zip(species, colours, strict=True)
        prompts = [random.choice(WORDINGS).format(name=n, colour=c) for n, c in pairs]
        content = head(networks.text(prompts))
        drawn = networks.features(networks.generator(torch.stack(styles), content))
        usual = networks.text(random.sample(captions, KEPT) + list(map(with_article, species)))
        with torch.no_grad():
            wanted = networks.features(to_tensor(np.stack(pictures), model.device))
            kept = before(usual)
        maps = sum(root_mean_square(a - b) for a, b in zip(drawn[1:], wanted[1:], strict=True))
        colour = root_mean_square(thumbnail(drawn.pictures - wanted.pictures))
        # Near its species' content, a prompt still finds that species' styles.
        near = F.mse_loss(content, kept[KEPT:])
        (maps / 3 + 2 * colour + 0.08 * near + 3 * F.mse_loss(head(usual), kept)).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for argument in ("model", "data", "out"):
        parser.add_argument(argument, type=Path)
    given = parser.parse_args()
    random.seed(0)
    loaded = diptych.load(given.model, device="cpu")
    learned = [example for example in open_dataset(given.data).examples if example.split == "train"]
    by_class = species_by_class(Tree(given.data))
    known = sorted({by_class[example.label] for example in learned})
    texts = [caption for example in learned for caption in example.captions]
    teach(loaded, list(examples_of(loaded, known)), texts)
    shutil.copytree(loaded.path, given.out)
    write_tensors(given.out / WEIGHTS, loaded.networks.state_dict())
