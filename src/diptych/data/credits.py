"""Whose the published data sets are, for model cards."""

import re

_RESEARCH = "The data states no licence: treat it, and models trained on it, as for research."
_REED = "with captions by Reed, Akata, Lee and Schiele (2016)"

OXFORD = f"Oxford-102 flowers (Nilsback and Zisserman, 2008), {_REED}. {_RESEARCH}"
CUB = f"CUB-200-2011 (Wah, Branson, Welinder, Perona and Belongie, 2011), {_REED}. {_RESEARCH}"
COCO = (
    "COCO (Lin et al., 2014) and its captions (Chen et al., 2015). "
    "Each picture has its own licence, which the annotation files give."
)
MNIST = "MNIST (LeCun, Cortes and Burges), coloured by diptych."

PHOTOGRAPHS = (OXFORD, CUB, COCO)
"""The sets whose captions are known to suit a mirrored picture as well."""

_NAMES = {
    r"(^|/)jpg/image_\d{5}": OXFORD,
    r"(^|/)\d{3}\.[A-Z]\w+/\w+_\d{4}_\d+": CUB,
    r"COCO_(train|val)2014_\d{12}": COCO,
}


def by_picture_name(name: str) -> str:
    """The credit of the set of photographs whose pictures are named like this one, or ""."""
    return next((credit for pattern, credit in _NAMES.items() if re.search(pattern, name)), "")
