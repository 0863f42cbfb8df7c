"""The paper's objective: its losses by hand, its order of updates, its schedule and its batches."""

import numpy as np
import pytest
import torch
from support import NARROW

from diptych.data import open_dataset, prepare
from diptych.settings import make_config
from diptych.training import paper_losses as losses
from diptych.training.batches import Batches
from diptych.training.learner import Learner
from diptych.training.text_lesson import Syllabus, joint_embedding

CPU = torch.device("cpu")
