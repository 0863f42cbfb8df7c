"""The objectives of `hdgan`, `paper` and `detached`. `docs/paper.md` gives each term's source."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from diptych.data.loading.batches import Batches
from diptych.networks.base import Codes
from diptych.recipes.base import Update
from diptych.recipes.paper import losses
from diptych.recipes.paper.config import DetachedConfig, FamilyConfig, HdganConfig, PaperConfig
from diptych.recipes.paper.discriminators import (
    CycleDiscriminator,
    JointDiscriminator,
    TextDiscriminator,
)
from diptych.recipes.paper.networks import DetachedNetworks, DualNetworks, HdganNetworks
from diptych.recipes.replayable import Replayable

_CAPTIONS_AVERAGED = 4


class _Halving(Replayable[HdganNetworks]):
    """Adam for every network, at a rate that halves every so many epochs, whatever the budget."""

    config: FamilyConfig

    def __init__(self, config: FamilyConfig, networks: HdganNetworks) -> None:
        super().__init__()
        self.config, self.networks, self.optimisers = config, networks, {}

    def rate(self, step: int, epoch: float, progress: float) -> float:
        return 0.5 ** (epoch // self.config.train.halving_epochs)

    def _pace_statistics(self, momentum: float) -> None:
        for layer in self.networks.modules():
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                layer.momentum = momentum

    def _optimise(self, name: str, *modules: nn.Module) -> None:
        weights = [weight for module in modules for weight in module.parameters()]
        self.optimisers[name] = torch.optim.Adam(
            weights, self.config.train.rate, betas=(0.5, 0.999), fused=True
        )


class HdganRecipe(_Halving):
    """The baseline: D_x and D_x,φ, and then G."""

    config: HdganConfig | PaperConfig
    networks: HdganNetworks

    def __init__(
        self, config: HdganConfig | PaperConfig, networks: HdganNetworks, device: torch.device
    ) -> None:
        super().__init__(config, networks)
        discriminator = TextDiscriminator(
            config.networks.width, config.shape.width, networks.text.width
        )
        self.critics = nn.ModuleDict()
        self._add_discriminator("text_critic", discriminator, device)
        self._optimise("networks", *(n for n in networks.children() if n is not networks.text))

    def inputs(self, batches: Batches, step: int) -> tuple[Tensor, Tensor, Tensor, float]:
        """The pictures, the mismatched pictures, each picture's φ, and batch norm's momentum."""
        batch = batches.triplets(step, _CAPTIONS_AVERAGED)
        embeddings = self.networks.text([text for texts in batch.texts for text in texts]).mean()
        embedding = torch.stack([e.mean(0) for e in embeddings.split(list(map(len, batch.texts)))])
        return batch.pictures, batch.wrong, embedding, _momentum(step)

    def learn(
        self, real: Tensor, wrong: Tensor, embedding: Tensor, momentum: float
    ) -> Iterator[Update]:
        self._pace_statistics(momentum)
        sampled, kl = self._sample_codes(embedding)
        fake = self.networks.decode(*sampled)
        yield self._text_critic_update((real, wrong, fake.detach()), embedding)
        terms = {"t2i": losses.t2i(self.critics["text_critic"](fake, embedding)), "kl": kl}
        yield Update({"networks": terms["t2i"] + self.config.loss.kl * kl}, terms)

    def _sample_codes(self, embedding: Tensor) -> tuple[Codes, Tensor]:
        """The (z, c) to draw for each φ, and the KL term of c."""
        networks = self.networks
        condition, noise = networks.conditioning(embedding), self._noise(embedding)
        sampled = Codes(noise.style, networks.sample_content(condition, noise.content))
        return sampled, networks.distribution.kl(condition)

    def _noise(self, rows: Tensor) -> Codes:
        sizes = (self.networks.style_size, self.networks.content_size)
        return Codes(*(torch.randn(len(rows), size, device=rows.device) for size in sizes))

    def _text_critic_update(self, kinds: tuple[Tensor, ...], embedding: Tensor) -> Update:
        """Real, mismatched and drawn pictures pass separately, with their own batch statistics."""
        judged = (self.critics["text_critic"](x, embedding) for x in kinds)
        alone, paired = zip(*judged, strict=True)
        terms = {
            "image_critic": losses.image_critic(*alone),
            "text_critic": losses.text_critic(*paired),
        }
        return Update({"text_critic": terms["image_critic"] + terms["text_critic"]}, terms)

    def _add_discriminator(self, name: str, discriminator: nn.Module, device: torch.device) -> None:
        self.critics[name] = discriminator.to(device).to(memory_format=torch.channels_last)
        self._optimise(name, discriminator)


class PaperRecipe(HdganRecipe):
    """Dual adversarial inference: D_x and D_x,φ, the joint and cycle discriminators, G and E."""

    config: PaperConfig
    networks: DualNetworks

    def __init__(self, config: PaperConfig, networks: DualNetworks, device: torch.device) -> None:
        super().__init__(config, networks, device)
        width, size = config.networks.width, config.shape.width
        spectral = config.loss.critic_norm == "spectral"
        joint = JointDiscriminator(
            width, size, networks.style_size, networks.content_size, spectral
        )
        self._add_discriminator("joint_critic", joint, device)
        if config.loss.cycle_form == "adversarial":
            self._add_discriminator(
                "cycle_critic", CycleDiscriminator(width, size, spectral), device
            )

    def learn(
        self, real: Tensor, wrong: Tensor, embedding: Tensor, momentum: float
    ) -> Iterator[Update]:
        self._pace_statistics(momentum)
        weights = self.config.loss
        joint, form = self.critics["joint_critic"], losses.FORMS[weights.form]
        sampled, kl = self._sample_codes(embedding)
        inferred = self.networks.infer(real, self._noise(real))
        # In one pass, so that the statistics that batch norm keeps suit both kinds of code.
        both = map(torch.cat, zip(sampled, inferred, strict=True))
        fake, rebuilt = self.networks.decode(*both).chunk(2)

        yield self._text_critic_update((real, wrong, fake.detach()), embedding)
        on_real, on_fake = (
            joint(real, _detached(inferred)),
            joint(fake.detach(), _detached(sampled)),
        )
        yield _alone("joint_critic", losses.dual(form, on_real, on_fake))
        if weights.cycle_form == "adversarial":
            pair = self.critics["cycle_critic"]
            scores = pair(real, real), pair(real, rebuilt.detach())
            yield _alone("cycle_critic", losses.cycle_critic(form, *scores))
            cycle = form.as_real(pair(real, rebuilt))
        else:
            cycle = losses.PIXEL_CYCLES[weights.cycle_form](rebuilt, real)

        t2i = losses.t2i(self.critics["text_critic"](fake, embedding))
        dual = losses.dual(form, joint(fake, sampled), joint(real, inferred))
        total = t2i + weights.kl * kl + weights.dual * dual + weights.cycle * cycle
        yield Update({"networks": total}, {"t2i": t2i, "kl": kl, "dual": dual, "cycle": cycle})


class DetachedRecipe(_Halving):
    """S learns to find z in what a finished baseline draws. It never sees a real picture."""

    networks: DetachedNetworks

    def __init__(
        self, config: DetachedConfig, networks: DetachedNetworks, device: torch.device
    ) -> None:
        super().__init__(config, networks)
        networks.generator.eval()
        self._optimise("style_encoder", networks.style_encoder)

    @torch.no_grad()
    def inputs(self, batches: Batches, step: int) -> tuple[Tensor, float]:
        return self.networks.condition(self.networks.text(batches[step].texts)), _momentum(step)

    def learn(self, condition: Tensor, momentum: float) -> Iterator[Update]:
        self._pace_statistics(momentum)
        networks = self.networks
        with torch.no_grad():
            style = torch.randn(len(condition), networks.style_size, device=condition.device)
            drawn = networks.decode(style, networks.sample_content(condition, style.new_zeros(())))
        yield _alone("style_encoder", losses.style_inversion(networks.encode(drawn).style, style))


def _momentum(step: int) -> float:
    """For ten steps, batch norm keeps the plain mean of what it has seen. Its arbitrary start would
    otherwise linger, and a short run's model would draw nothing but grey."""
    return max(1 / (step + 1), 0.1)


def _alone(name: str, loss: Tensor) -> Update:
    return Update({name: loss}, {name: loss})


def _detached(codes: Codes) -> Codes:
    return Codes(codes.style.detach(), codes.content.detach())
