"""Each loss reaches the networks that it should, and no others."""

import pytest
import torch
from support import NARROW, TINY

from diptych.data import open_dataset, prepare
from diptych.data.loading.batches import Batches
from diptych.recipes.configs import make_config
from diptych.training.state import weights_of
from diptych.training.trainer import Trainer

DRAWING = {"generator", "style_encoder"}
PAPER_DRAWING = {"conditioning", "generator"}
REACH = {
    "fast": {
        "networks": {
            "adversarial": DRAWING,
            "detail": DRAWING,
            "dual": {*DRAWING, "content_encoder"},
            "cycle_features": DRAWING,
            "cycle_pixels": DRAWING,
            "ground": DRAWING,
            "recovery": DRAWING,
            "text_match": DRAWING,
            "alignment": {"content_encoder", "text_head"},
            "leak": {"style_encoder"},
            "variety": {"style_encoder"},
        },
        "critics": {
            "critic": {"critics.patches"},
            "mismatch_critic": {"critics.patches"},
            "joint_critic": {
                f"critics.{n}" for n in ("patches", "picture_side", "code_side", "joint")
            },
            "detail_critic": {"detail_critic.heads"},
            "leak_reader": {"leak_reader.local", "leak_reader.head"},
        },
    },
    "paper": {
        "text_critic": {
            "image_critic": {"critics.text_critic"},
            "text_critic": {"critics.text_critic"},
        },
        "joint_critic": {"joint_critic": {"critics.joint_critic"}},
        "cycle_critic": {"cycle_critic": {"critics.cycle_critic"}},
        "networks": {
            "t2i": {*PAPER_DRAWING, "encoder"},  # by way of the batch statistics that both share
            "kl": {"conditioning"},
            "dual": {*PAPER_DRAWING, "encoder"},
            "cycle": {*PAPER_DRAWING, "encoder"},
        },
    },
    "detached": {"style_encoder": {"style_encoder": {"style_encoder"}}},
}
"""By recipe, optimiser and term."""


def started(folder, settings):
    config = make_config(settings | {"train.precision": "float32"})
    data = prepare(open_dataset(folder), config.shape.width)
    trainer = Trainer(Batches(data, data.rows("train"), config, torch.device("cpu")))
    trainer.start()
    return trainer


def part(name):
    return ".".join(name.split(".")[:2]).removeprefix("networks.")


@pytest.mark.parametrize("recipe", REACH)
def test_each_term_reaches_its_own_networks(folder, recipe):
    trainer = started(folder, (TINY if recipe == "fast" else NARROW) | {"recipe": recipe})
    names = {weight: name for name, weight in trainer.recipe.named_parameters()}
    found = {}
    for update in trainer.recipe.updates(trainer.batches, 0):
        for optimiser, loss in update.losses.items():
            weights, found[optimiser] = weights_of(trainer.optimisers[optimiser]), {}
            for name, term in update.terms.items():
                if torch.autograd.grad(loss, term, retain_graph=True, allow_unused=True)[0]:
                    slopes = torch.autograd.grad(
                        term, weights, retain_graph=True, materialize_grads=True
                    )
                    reached = (w for w, slope in zip(weights, slopes, strict=True) if slope.any())
                    found[optimiser][name] = {part(names[weight]) for weight in reached}
    assert found == REACH[recipe]


def test_a_step_moves_no_network_by_the_discriminators_losses(folder):
    weights = {f"loss.{name}": float(name == "leak") for name in REACH["fast"]["networks"]}
    trainer = started(folder, TINY | weights)
    networks = trainer.recipe.networks
    before = {name: weight.clone() for name, weight in networks.named_parameters()}
    trainer.step(0)
    moved = {n.split(".")[0] for n, w in networks.named_parameters() if not w.equal(before[n])}
    assert moved == {"style_encoder"}
