"""The `fast` recipe's objective. `docs/method.md` explains each term."""

from collections.abc import Iterator, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.func import functional_call

from diptych.data.loading.batches import Batches
from diptych.networks.base import Codes
from diptych.networks.tokens import Tokens
from diptych.recipes.base import Update
from diptych.recipes.fast import losses
from diptych.recipes.fast.config import FastConfig
from diptych.recipes.fast.discriminators import DetailDiscriminator, Discriminators, LeakReader
from diptych.recipes.fast.encoders import FeatureMaps
from diptych.recipes.fast.enlarged import EnlargedDiscriminator
from diptych.recipes.fast.layers import thumbnail
from diptych.recipes.fast.muon import MuonAdam, adam_group, groups
from diptych.recipes.fast.networks import FastNetworks
from diptych.recipes.fast.palette import palette_of
from diptych.recipes.fast.start import load_start
from diptych.recipes.replayable import Replayable
from diptych.runtime.devices import skip_graph_check
from diptych.runtime.graphs import Input, has_graphs
from diptych.runtime.progress import track

_WARM_UP_STEPS = 30
_DECAY_SHARE = 0.3
_RECENT_CONTENTS = 256
_REFIT_EVERY = 16
_ALIGN_BATCH, _ALIGN_BATCHES, _ALIGN_TOKENS = 64, 24, 200_000
_ALIGN_RATE = 2e-3
_MOST_DROPOUT = 2 / 3


class FastRecipe(Replayable[FastNetworks]):
    """Half of each drawn batch rebuilds real pictures. A quarter gives real styles other captions,
    and a quarter gives sampled styles other captions."""

    recent_styles: Tensor
    recent_contents: Tensor
    recent_subjects: Tensor | None
    """For each of the recent styles, what its picture and its caption have as their content."""

    def __init__(self, config: FastConfig, networks: FastNetworks, device: torch.device) -> None:
        super().__init__()
        self.config, self.networks = config, networks
        # Checkpoints hold the discriminators under these names.
        self.critics = Discriminators(config.networks, networks.frame, networks.style_size)
        self.detail_critic = DetailDiscriminator(config.networks)
        self.leak_reader = LeakReader(config.networks, networks.style_size)
        enlarges = config.loss.enlarged or config.loss.cycle_enlarged
        self.enlarged_critic = EnlargedDiscriminator(config, device) if enlarges else None
        self.register_buffer("recent_styles", torch.zeros_like(networks.prior.styles))
        subjects = networks.prior.contents
        self.register_buffer("recent_subjects", None if subjects is None else subjects.clone())
        self.register_buffer(
            "recent_contents", torch.randn(_RECENT_CONTENTS, networks.content_size)
        )
        self.to(device).to(memory_format=torch.channels_last)

        rates = config.train
        g_rate, e_rate, d_rate = rates.generator_rate, rates.encoder_rate, rates.discriminator_rate
        heads = [networks.content_encoder, networks.text_head]
        discriminators = [self.critics, self.detail_critic]
        discriminators += [self.enlarged_critic] if self.enlarged_critic else []
        self.optimisers = {
            "critics": MuonAdam(
                *groups(discriminators, (d_rate, 0.0), (d_rate, 0.0), "discriminator"),
                adam_group([self.leak_reader], d_rate, 0.0),
            ),
            "networks": MuonAdam(
                *groups([networks.generator], (g_rate, 0.8), (g_rate / 2, 0.5), "generator"),
                *groups([networks.style_encoder], (e_rate, 0.9), (e_rate / 2, 0.5), "encoder"),
                adam_group(heads, e_rate / 2, 0.5),
            ),
        }

    def rate(self, step: int, epoch: float, progress: float) -> float:
        return min((step + 1) / _WARM_UP_STEPS, 1.0) * min((1 - progress) / _DECAY_SHARE, 1.0)

    def start(self, batches: Batches) -> None:
        """Standardise the frozen features, or take the pretrained start. Then align captions with
        pictures, so that the content means something before the style claims its share."""
        networks, steps = self.networks, self.config.train.align_steps
        samples, tokens = [], []
        for index in range(max(1, min(_ALIGN_BATCHES, steps // 4))):
            samples.append(batches.sample(_ALIGN_BATCH, index))
            tokens.append(networks.text(samples[-1].texts))
            if sum(batch.mask.numel() for batch in tokens) > _ALIGN_TOKENS:
                break  # long captions would fill the memory
        count, maps = len(samples), [networks.frozen_maps(sample.pictures) for sample in samples]
        networks.fit_scales(maps[:4], tokens[:4])
        if self.config.train.start == "pretrained":
            with torch.autocast(batches.device.type, enabled=False):
                load_start(self, networks, self.config)

        real = [networks.features(s.pictures, m) for s, m in zip(samples, maps, strict=True)]
        heads = MuonAdam(
            adam_group([networks.content_encoder, networks.text_head], _ALIGN_RATE, 0.9)
        )
        skip_graph_check(heads)
        for step in track(range(steps), "Matching captions with pictures"):
            heads.param_groups[0]["lr"] = _ALIGN_RATE * min(1, 2 - 2 * step / steps)
            text_content = self._text_content(tokens[step % count], batches.text_augmentation)
            image_content = networks.content_encoder(real[step % count])
            losses.alignment(image_content, text_content, batches.text_augmentation).backward()
            heads.step()
            heads.zero_grad()

    def inputs(self, batches: Batches, step: int) -> tuple[Input, ...]:
        batch = batches[step]
        tokens = self.networks.text(batch.texts)
        if has_graphs(batches.device):
            tokens = _padded(tokens)
        # Early on the encoder changes fast, so the older half of a run's styles is stale.
        fresh = min((step // 2 + 1) * len(batch.pictures), len(self.recent_styles))
        refit = 0 if step % _REFIT_EVERY else fresh
        return batch.pictures, *tokens, batches.text_augmentation, refit

    def learn(
        self, pictures: Tensor, words: Tensor, mask: Tensor, strength: float, refit: int
    ) -> Iterator[Update]:
        networks = self.networks
        real = networks.features(pictures)
        text_content = self._text_content(Tokens(words, mask), strength)
        style = networks.style_scale(networks.style_encoder(real), measure=True)
        inferred = Codes(style, networks.content_encoder(real))
        self._remember(inferred, text_content, refit)

        codes, captions = _mix(networks, inferred, text_content.detach())
        noisy = self._with_noise(codes)
        drawn = networks.generator(*noisy)
        fake = networks.features(drawn)
        real_codes, fake_codes = torch.cat(self._with_noise(inferred), 1), torch.cat(noisy, 1)
        on_real, on_fake = self.critics(real, real_codes), self.critics(fake, fake_codes.detach())
        real_detail, fake_detail = (
            self.detail_critic(networks.features(_close_ups(each))) for each in (pictures, drawn)
        )
        real_scores, fake_scores = on_real.given(text_content.detach()), on_fake.given(captions)
        guess = self.leak_reader(style)

        discriminator_terms = {
            "critic": losses.hinge(real_scores, fake_scores),
            "detail_critic": losses.hinge(real_detail, fake_detail),
            "mismatch_critic": losses.mismatch(on_real.given, text_content.detach()),
            "joint_critic": losses.hinge(on_real.joint, on_fake.joint),
            "leak_reader": F.mse_loss(guess, text_content.detach()),
        }
        terms = self._cycles(real, fake, Codes(codes.style.detach(), captions)) | {
            "adversarial": -fake_scores.mean(),
            "detail": -fake_detail.mean(),
            "dual": losses.hinge(on_fake.joint, on_real.joint),
            "alignment": losses.alignment(inferred.content, text_content, strength),
            "leak": F.mse_loss(guess, text_content.detach().mean(0).expand_as(guess)),
            "variety": _sameness(*style.split(networks.style_scale.sizes, 1)),
        }
        if critic := self.enlarged_critic:
            rows = critic.rows(len(pictures))
            of_real, of_fake = critic.maps(real.pictures[rows], fake.pictures[rows])
            large_real = critic(of_real, text_content[rows].detach())
            large_fake = critic(of_fake, captions[rows])
            discriminator_terms["enlarged_critic"] = losses.hinge(large_real, large_fake)
            terms["enlarged"] = -large_fake.mean()
            terms["cycle_enlarged"] = _rebuilding_errors(of_fake, of_real).mean()
        total = torch.stack([getattr(self.config.loss, n) * t for n, t in terms.items()]).sum()
        discriminator_total = torch.stack(list(discriminator_terms.values())).sum()
        yield Update(
            {"critics": discriminator_total, "networks": total}, terms | discriminator_terms
        )

    def calibrate(self, ema: FastNetworks, batches: Batches, count: int) -> None:
        batch = batches.sample(count)
        real = ema.features(batch.pictures)
        style = ema.style_scale(ema.style_encoder(real), measure=True)
        text_content = ema.condition(ema.text(batch.texts))
        codes, _ = _mix(ema, Codes(style, ema.content_encoder(real)), text_content)
        ema.generator.train()(*self._with_noise(codes))
        ema.generator.eval()
        if ema.palette:
            ema.palette.colours.copy_(palette_of(batches.data.pictures))

    def _text_content(self, tokens: Tokens, strength: float) -> Tensor:
        return self.networks.text_head(tokens, _MOST_DROPOUT * strength)

    def _cycles(self, real: FeatureMaps, fake: FeatureMaps, wanted: Codes) -> dict[str, Tensor]:
        """Picture to codes to picture, and codes to picture to codes."""
        networks, swaps = self.networks, _swaps(len(real.pictures))
        errors = _rebuilding_errors(fake, real)
        pixels = errors[0]
        style_back = networks.style_scale(_held_fixed(networks.style_encoder, fake))
        content_back = _held_fixed(networks.content_encoder, fake)
        captions = torch.cat([wanted.content, self.recent_contents])
        thumbnails = (thumbnail(side.pictures[swaps]) for side in (fake, real))
        # The more exact the pixels must be, the more of the subject's shape the style takes up.
        gain = losses.precision_gain(pixels)
        return {
            "cycle_pixels": gain * pixels,
            "cycle_features": errors[1:].mean(),
            "ground": losses.least_change(*thumbnails),
            "recovery": F.mse_loss(style_back, wanted.style),
            "text_match": gain * losses.info_nce(content_back, captions),
        }

    def _with_noise(self, codes: Codes) -> Codes:
        style = codes.style + self.config.networks.style_noise * torch.randn_like(codes.style)
        return Codes(
            style, self.networks.sample_content(codes.content, torch.randn_like(codes.content))
        )

    @torch.no_grad()
    def _remember(self, inferred: Codes, text_content: Tensor, refit: int) -> None:
        """Add to the recent codes, and fit the prior to the latest `refit` styles, if any."""
        for recent, new in (
            (self.recent_styles, inferred.style),
            (self.recent_contents, text_content),
            (self.recent_subjects, inferred.content + text_content),
        ):
            if recent is not None:
                recent.copy_(torch.cat([new, recent])[: len(recent)])
        if refit:
            with torch.autocast(text_content.device.type, enabled=False):
                self.networks.prior.fit(self.recent_styles[:refit], self.recent_subjects)


def _padded(tokens: Tokens) -> Tokens:
    """With room for a power of two of tokens, so that a few graphs serve all batches."""
    length = tokens.mask.shape[1]
    more = (1 << (length - 1).bit_length()) - length
    return Tokens(F.pad(tokens.features, (0, 0, 0, more)), F.pad(tokens.mask, (0, more)))


def _swaps(count: int) -> slice:
    """Where a batch's swaps lie: after its reconstructions, and before its samples."""
    return slice(count // 2, count - count // 4)


def _mix(networks: FastNetworks, inferred: Codes, text_content: Tensor) -> tuple[Codes, Tensor]:
    """The codes to draw from, and the content of the caption that each picture must fit."""
    swaps = _swaps(len(text_content))
    half, samples = swaps.start, len(text_content) - swaps.stop
    with torch.no_grad():
        noise = torch.randn(max(samples, 1), networks.style_noise_size, device=text_content.device)
        others = torch.cat([inferred.style[swaps], networks.sample_style(noise)[:samples]])
    captions = torch.cat([text_content[:half], text_content.roll(1, 0)[half:]])
    content = torch.cat([inferred.content[:half].detach(), captions[half:]])
    return Codes(torch.cat([inferred.style[:half], others]), content), captions


def _close_ups(pictures: Tensor) -> Tensor:
    """A random square of half the shorter side, or 64 px, from each picture in the second half."""
    count, side = len(pictures) // 2, min(min(pictures.shape[2:]) // 2, 64)
    rows, columns = (
        torch.randint(length - side + 1, (count, 1), device=pictures.device)
        + torch.arange(side, device=pictures.device)
        for length in pictures.shape[2:]
    )
    which = torch.arange(-count, 0, device=pictures.device)[:, None, None]
    squares = pictures.permute(0, 2, 3, 1)[which, rows[:, :, None], columns[:, None]]
    return squares.permute(0, 3, 1, 2)


def _sameness(layouts: Tensor, overalls: Tensor) -> Tensor:
    """Acts only once the styles of a batch crowd into a few directions, as when all they tell is
    the background's colour. The floors lie above what photographs reach unaided."""
    layout, overall = map(losses.mean_square_cosine, (layouts, overalls))
    return layout.clamp(min=0.08) + overall.clamp(min=0.15)


def _rebuilding_errors(fake: Sequence[Tensor], real: Sequence[Tensor]) -> Tensor:
    """For each pair of maps, how far the reconstructions are from their pictures."""
    count = _swaps(len(real[0])).start
    gaps = (_first_gaps(f, r, count) for f, r in zip(fake, real, strict=True))
    return torch.stack([losses.root_mean_square(each) for each in gaps])


def _first_gaps(fake: Tensor, real: Tensor, count: int) -> Tensor:
    """fake − real for the first `count`. Sliced channels last, so that the gradient lies so too."""
    return (fake.permute(0, 2, 3, 1)[:count] - real.permute(0, 2, 3, 1)[:count]).float()


def _held_fixed(encoder: nn.Module, features: FeatureMaps) -> Tensor:
    """An encoder's output, with gradients for the pictures but none for its weights."""
    weights = {name: weight.detach() for name, weight in encoder.named_parameters()}
    return functional_call(encoder, weights, (features,))
