"""Each metric of one comparison, with what it adds to the protocol."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL import Image

from diptych.data.splits import shuffled
from diptych.inference.model import Model
from diptych.io.images import on_white
from diptych.metrics import distribution
from diptych.metrics.copying import CONTROL_SHARE, measure_copying
from diptych.metrics.estimate import Estimate, mean_of
from diptych.metrics.extractors import CaptionReader, Classifier, Dino, Likeness
from diptych.metrics.features import Features
from diptych.metrics.kid import kernel_distance
from diptych.metrics.picture_sets import PictureSet, StoredPictures
from diptych.metrics.recognition import FOLDS, NEAREST, Kinds, recognised, rows_by_name
from diptych.metrics.similarity import CANDIDATES, DistanceModel, TextMatch
from diptych.networks.base import Codes

FEWEST = 10
"""Pictures on each side. No score means anything with fewer."""

_FEWEST_TO_RECOGNISE, _OWN_CAPTIONS = 5 * NEAREST, 0.8

Scores = dict[str, Estimate]


class Scoring:
    """`drawn` against `real`. `model` is what drew them, if that is known."""

    def __init__(
        self,
        real: StoredPictures,
        drawn: PictureSet,
        model: Model | None,
        classifier: type[Classifier],
        device: torch.device,
    ) -> None:
        self.real, self.drawn, self.model, self.data = real, drawn, model, real.data
        self._classifier, self.device = classifier, device
        self.protocol: dict[str, Any] = {}
        self._methods: dict[str, Callable[[], Scores]] = {
            "fid": lambda: {"fid": distribution.frechet_distance(*self._inception_features)},
            "kid": lambda: {"kid": kernel_distance(*self._inception_features)},
            "is": self._inception_score,
            "precision": lambda: {"precision": self._coverage[0]},
            "recall": lambda: {"recall": self._coverage[1]},
            "reconstruction": self._reconstruction,
            "copying": self._copying,
            "dino": lambda: {"dino": distribution.frechet_distance(*self._dino_features)},
            "kind": self._kind,
            "recognised": self._recognised,
            "is_fitted": self._fitted_inception_score,
            "similarity": lambda: self._text_match("similarity"),
            "retrieval": lambda: self._text_match("retrieval"),
        }

    def score(self, metric: str) -> Scores:
        """The metric, and any figures that it is to be read beside."""
        return self._methods[metric]()

    def obstacle(self, metric: str) -> str | None:
        """Why `metric` cannot be had here, if it cannot."""
        if metric == "reconstruction" and self.model is None:
            return "it needs a model, not a folder of pictures"
        if metric == "reconstruction" and self.model and self.model.lacks(*Codes._fields):
            return f"a {self.model.config.recipe} model does not infer both codes from a picture"
        if metric == "copying" and len(self.data.rows("test")) < FEWEST:
            return f"its control needs {FEWEST} held-out pictures"
        classes = self.real.classes
        if metric in ("is_fitted", "kind") and (None in classes or len(set(classes)) < 2):
            return "it needs real pictures of two classes or more"
        if metric == "kind":
            return self._obstacle_to_kind()
        if metric == "recognised":
            return self._obstacle_to_recognising()
        if metric in ("similarity", "retrieval"):
            if not all(example.captions for example in self.data.examples):
                return "it needs a caption for every real picture"
            if not all(self.drawn.captions):
                return "it needs a caption for every scored picture, beside it or as its PNG prompt"
            if len(set(self.real.captions)) < 2:
                return "it needs different captions"
        return None

    def _obstacle_to_kind(self) -> str | None:
        if sum(count >= FOLDS for count in Counter(self.real.classes).values()) < 2:
            return f"it needs two classes that have {FOLDS} real pictures each in this split"
        if None in self.drawn.classes:
            return (
                "it needs the class of every scored picture, from a folder of that name or from a "
                "caption that only one class of the data has"
            )
        if set(self.drawn.classes).isdisjoint(self.real.classes):
            return "the scored pictures are of other classes than the real ones in this split"
        return None

    def _obstacle_to_recognising(self) -> str | None:
        examples = self.data.examples
        if len(examples) < _FEWEST_TO_RECOGNISE:
            return f"it needs a data set of {_FEWEST_TO_RECOGNISE} pictures or more to choose among"
        different = len({example.captions[0] for example in examples if example.captions})
        if different < _OWN_CAPTIONS * len(examples):
            return (
                f"it needs about one picture for each caption, and these {len(examples):,} "
                f"pictures have {different:,} different ones"
            )
        if not self._rows_by_caption.keys() >= set(self.drawn.captions):
            return "it needs every scored picture to have the caption of a real one"
        return None

    @cached_property
    def _inception(self) -> Classifier:
        extractor = self._classifier(self.device)
        self.protocol["extractor"] = extractor.protocol
        return extractor

    @property
    def _inception_features(self) -> tuple[Features, Features]:
        return self.real.features(self._inception), self.drawn.features(self._inception)

    @cached_property
    def _dino(self) -> Dino:
        extractor = Dino(self.device)
        self.protocol["dino"] = extractor.protocol
        return extractor

    @property
    def _dino_features(self) -> tuple[Features, Features]:
        return self.real.features(self._dino), self.drawn.features(self._dino)

    @cached_property
    def _rows_by_caption(self) -> dict[str, set[int]]:
        return rows_by_name(example.captions for example in self.data.examples)

    def _inception_score(self) -> Scores:
        splits = distribution.inception_splits(len(self.drawn))
        self.protocol["is"] = {"classifier": "the extractor's ImageNet head", "splits": splits}
        drawn = self.drawn.features(self._inception)
        return {"is": distribution.inception_score(drawn, self._inception.logits)}

    def _fitted_inception_score(self) -> Scores:
        from sklearn.linear_model import LogisticRegression

        real, drawn = self._inception_features
        picks = shuffled(np.arange(len(real)))[: distribution.MOST_FOR_COVERAGE]
        head = LogisticRegression(max_iter=500).fit(
            real[picks].read(), np.array(self.real.classes)[picks]
        )

        def logits(features: np.ndarray) -> np.ndarray:
            return np.log(head.predict_proba(features).clip(1e-30))

        self.protocol["is_fitted"] = {
            "classifier": "logistic regression on the extractor's features, fitted to the real "
            "pictures' classes: a stand-in for the paper's fine-tuned Inception",
            "classes": len(head.classes_),
            "splits": distribution.inception_splits(len(drawn)),
        }
        return {"is_fitted": distribution.inception_score(drawn, logits)}

    @cached_property
    def _coverage(self) -> tuple[Estimate, Estimate]:
        self.protocol["precision_recall"] = {
            "neighbours": distribution.NEIGHBOURS,
            "most_pictures_a_side": distribution.MOST_FOR_COVERAGE,
        }
        return distribution.precision_and_recall(*self._inception_features)

    def _kind(self) -> Scores:
        real, drawn = self._dino_features
        kinds = Kinds(real, self.real.classes)
        self.protocol["kind"] = {"classes": len(set(self.real.classes)), "folds": FOLDS}
        return {
            "kind": mean_of(kinds.hits(drawn, self.drawn.classes)),
            "kind_real": mean_of(kinds.real_hits()),
        }

    def _recognised(self) -> Scores:
        everything = StoredPictures(self.data, self.data.rows("all"), "all real pictures")
        wanted = [self._rows_by_caption[caption] for caption in self.drawn.captions]
        hits = recognised(self.drawn.features(self._dino), everything.features(self._dino), wanted)
        self.protocol["recognised"] = {"nearest": NEAREST, "among": len(everything)}
        return {"recognised": mean_of(hits)}

    def _reconstruction(self) -> Scores:
        assert self.model is not None
        errors = []
        for pixels in self.real.batches(64, "Reconstructing"):
            rebuilt = self.model.reconstruct([Image.fromarray(picture) for picture in pixels])
            shown = on_white(np.stack(list(map(self.data.frame.read, rebuilt))))
            errors.append(np.abs(shown.astype(np.float32) - on_white(pixels)).mean((1, 2, 3)) / 255)
        self.protocol["reconstruction"] = "mean absolute error of the real pictures, in [0, 1]"
        return {"reconstruction": mean_of(np.concatenate(errors))}

    def _copying(self) -> Scores:
        likeness = Likeness(self.device)
        training = StoredPictures(self.data, self.data.rows("train"), "training pictures")
        control = np.sort(shuffled(self.data.rows("test"))[:2000])
        held_out = StoredPictures(self.data, control, "held-out pictures")
        drawn, others = (
            [side.features(likeness, mirrored) for mirrored in (False, True)]
            for side in (self.drawn, held_out)
        )
        found = measure_copying(drawn, others, training.features(likeness))
        self.protocol["copying"] = likeness.protocol | {
            "training_pictures": len(training),
            "control_pictures": len(held_out),
            "control_share": CONTROL_SHARE,
        }
        return {
            "copying": found.share,
            "copying_distance": found.distance,
            "copying_distance_real": found.control_distance,
        }

    def _text_match(self, name: str) -> Scores:
        drawn, real = (getattr(match, name) for match in self._matches)
        return {name: drawn, f"{name}_real": real}

    @cached_property
    def _matches(self) -> tuple[TextMatch, TextMatch]:
        """For the drawn pictures, and for real ones that the distance model was not fitted to."""
        judge = DistanceModel(self.data, self._inception, CaptionReader(self.device))
        unseen = np.intersect1d(judge.kept_back, self.real.rows)
        unseen = unseen if len(unseen) >= FEWEST else np.sort(judge.kept_back)[:2000]
        sides = (self.drawn, StoredPictures(self.data, unseen, "real pictures kept back"))
        drawn, real = (judge.judge(side, self.real.captions) for side in sides)
        self.protocol["distance_model"] = judge.protocol | {
            "real_pictures_judged": len(unseen),
            "retrieval_candidates": min(CANDIDATES, len(set(self.real.captions))),
            "similarity_deviation": drawn.deviation,
            "similarity_real_deviation": real.deviation,
        }
        return drawn, real
