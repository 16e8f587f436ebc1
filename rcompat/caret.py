"""R's caret package: seeded splits, and tuning of this distribution's models by resampling."""

from rcompat._tuning.control import TrainControl, trainControl
from rcompat._tuning.metrics import postResample, twoClassSummary
from rcompat._tuning.result import Train
from rcompat._tuning.splits import createDataPartition, createFolds, createMultiFolds
from rcompat._tuning.train import train

__all__ = [
    "Train",
    "TrainControl",
    "createDataPartition",
    "createFolds",
    "createMultiFolds",
    "postResample",
    "train",
    "trainControl",
    "twoClassSummary",
]
