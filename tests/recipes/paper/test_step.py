"""One step of the paper's recipes: its order, its reach, its schedule and its batches."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from support import NARROW

from diptych.data import credits, open_dataset, prepare
from diptych.data.loading.batches import Batches
from diptych.io.image_tensors import to_pixels
from diptych.recipes.configs import make_config
from diptych.recipes.paper import losses as paper_losses
from diptych.training.budget import Budget, default_budget
from diptych.training.text_pretraining import ClassSampler
from diptych.training.trainer import Trainer

CPU = torch.device("cpu")
GENERATING = {"networks.conditioning", "networks.generator"}


@pytest.fixture(scope="module")
def data(folder):
    return prepare(open_dataset(folder), 32)


def labelled(data, classes, **fields):
    examples = (replace(e, label=str(i % classes), **fields) for i, e in enumerate(data.examples))
    return replace(data, examples=tuple(examples))


def make_trainer(data, recipe, **settings):
    config = make_config(NARROW | {"recipe": recipe, "train.precision": "float32"} | settings)
    trainer = Trainer(Batches(data, data.rows("train"), config, CPU))
    trainer.start()
    return trainer


def moved_by_each_update(trainer, step):
    """The networks whose weights change, for each update of a step."""
    moves, apply = [], trainer._apply

    def watching(update):
        before = {name: weight.clone() for name, weight in trainer.recipe.named_parameters()}
        apply(update)
        weights = trainer.recipe.named_parameters()
        moves.append({".".join(n.split(".")[:2]) for n, w in weights if not w.equal(before[n])})

    trainer._apply = watching
    step()
    return moves


@pytest.mark.parametrize(
    ("recipe", "settings", "critics", "last"),
    [
        ("paper", {}, ["text", "joint", "cycle"], {*GENERATING, "networks.encoder"}),
        ("paper", {"loss.cycle_form": "l2"}, ["text", "joint"], {*GENERATING, "networks.encoder"}),
        (
            "paper",
            {"loss.form": "squares", "loss.critic_norm": "batch"},
            ["text", "joint", "cycle"],
            {*GENERATING, "networks.encoder"},
        ),
        ("hdgan", {}, ["text"], GENERATING),
        ("detached", {}, [], {"networks.style_encoder"}),
    ],
)
def test_each_update_changes_its_own_networks_in_the_papers_order(
    data, recipe, settings, critics, last
):
    trainer = make_trainer(data, recipe, **settings)
    expected = [{f"critics.{name}_critic"} for name in critics] + [last]
    assert moved_by_each_update(trainer, lambda: trainer.step(0)) == expected
    assert all(weight.grad is None for weight in trainer.recipe.parameters())


def test_a_text_step_changes_the_text_encoder_alone(data):
    trainer = make_trainer(data, "paper")
    assert moved_by_each_update(trainer, trainer.text_step) == [{"networks.text"}]


def test_the_generator_faces_the_critics_as_they_are_after_their_updates(data):
    learned, held = make_trainer(data, "paper"), make_trainer(data, "paper")
    held._apply = lambda update: None
    after, before = learned.step(0), held.step(0)
    assert all(after[term] == before[term] for term in ("text_critic", "joint_critic", "kl"))
    assert all(after[term] != before[term] for term in ("t2i", "dual", "cycle"))


@pytest.mark.parametrize("form", ["adversarial", "l1", "l2"])
def test_the_objective_is_t2i_dual_cycle_and_four_times_the_kl(data, form):
    trainer = make_trainer(data, "paper", **{"loss.cycle_form": form})
    *_, last = trainer.recipe.updates(trainer.batches, 0)
    terms = last.terms
    total = terms["t2i"] + terms["dual"] + terms["cycle"] + 4 * terms["kl"]
    assert last.losses["networks"].item() == pytest.approx(total.item())


def test_the_joint_critic_takes_inferred_codes_as_real_and_the_generator_the_reverse(
    data, monkeypatch
):
    trainer, sides = make_trainer(data, "paper"), []
    real = trainer.batches.triplets(0, 4).pictures
    joint = trainer.recipe.critics["joint_critic"]
    monkeypatch.setattr(joint, "forward", lambda pictures, codes: pictures.equal(real))
    monkeypatch.setattr(
        paper_losses, "dual", lambda form, *pair: sides.append(pair) or torch.zeros(())
    )
    list(trainer.recipe.updates(trainer.batches, 0))
    assert sides == [(True, False), (False, True)]


def test_adam_starts_at_the_papers_rate_and_halves_every_100_epochs(data):
    trainer = make_trainer(data, "paper")
    count = len(trainer.batches.rows)
    for epoch, rate in [(0, 2e-4), (99, 2e-4), (100, 1e-4), (250, 5e-5), (599, 2e-4 / 32)]:
        trainer.steps = -(-epoch * count // trainer.config.train.batch)
        trainer.step(0.999)  # the budget has no say
        groups = [adam.param_groups[0] for adam in trainer.recipe.optimisers.values()]
        assert [(g["lr"], g["betas"], g["weight_decay"]) for g in groups] == [
            (rate, (0.5, 0.999), 0)
        ] * 4


def test_the_papers_epochs_and_cocos_exceptions(data):
    coco, config = replace(data.dataset, credit=credits.COCO), make_config({"recipe": "paper"})
    assert default_budget(config, data.dataset) == Budget("epochs", 600)
    assert default_budget(config, coco) == Budget("epochs", 200)
    for dataset, centred in [(data.dataset, False), (coco, True)]:
        batches = make_trainer(replace(data, dataset=dataset), "hdgan").batches
        centres = data.centre(batches._of_step(0)[0])
        assert np.array_equal(to_pixels(batches.triplets(0, 4).pictures), centres) == centred


def test_the_saved_weights_are_not_averaged(data):
    trainer = make_trainer(data, "hdgan")
    trainer.step(0), trainer.step(0)
    live = trainer.recipe.networks.state_dict()
    assert all(t.equal(live[name]) for name, t in trainer.calibrated_ema(8).state_dict().items())


@pytest.mark.parametrize("classes", [1, 2, 5])
def test_a_mismatched_picture_is_another_one_of_another_class(data, classes):
    batches = make_trainer(labelled(data, classes), "hdgan").batches
    rows = np.repeat(batches.rows, 200)
    others = batches._others(rows, np.random.default_rng(0))
    assert set(others) == set(batches.rows)
    assert (rows != others).all()
    assert classes == 1 or (rows % classes != others % classes).all()


@pytest.mark.parametrize(("captions", "taken"), [("abcdef", 4), ("abc", 3)])
def test_the_embedding_is_the_mean_of_four_different_captions(data, captions, taken):
    trainer = make_trainer(labelled(data, 1, captions=tuple(captions)), "hdgan")
    batch = trainer.batches.triplets(0, 4)
    assert {len(set(texts)) for texts in batch.texts} == {taken}
    each = trainer.recipe.networks.text(batch.texts[1]).mean()
    assert torch.allclose(trainer.recipe.inputs(trainer.batches, 0)[2][1], each.mean(0), atol=1e-6)


def test_the_text_encoder_follows_reeds_batches_and_schedule(data):
    classes = labelled(data, 11)
    sampler = ClassSampler(classes, classes.rows("all"))
    assert sorted(sampler.rows(np.random.default_rng(0)) % 11) == list(range(11))
    assert sampler.steps == 200 * 11
    trainer = make_trainer(classes, "hdgan")
    trainer.text_steps = 2 * 11
    trainer.text_step()
    assert trainer.optimisers["text"].param_groups[0]["lr"] == pytest.approx(7e-4 * 0.98**2)


def test_the_text_encoder_learns_to_pick_out_pictures(data):
    trainer = make_trainer(data, "hdgan")
    losses = [trainer.text_step()["joint_embedding"].item() for _ in range(120)]
    assert np.mean(losses[-10:]) < np.mean(losses[:3]) / 2


@pytest.mark.parametrize(("size", "precision"), [(64, "bfloat16"), (128, "auto"), (256, "auto")])
def test_every_size_takes_a_step(folder, size, precision):
    settings = {"size": size, "train.precision": precision, "train.batch": 2}
    trainer = make_trainer(prepare(open_dataset(folder), size), "paper", **settings)
    assert all(term.isfinite() for term in trainer.step(0).values())
    codes = trainer.ema.encode(trainer.batches[0].pictures)
    assert trainer.ema.decode(*codes).shape == (2, 3, size, size)
