"""R's random stream, and the samples and folds that are drawn from it."""

from rcompat._random.distributions import rnorm
from rcompat._random.folds import Folds, read_folds, select_min_and_1se

__all__ = ["Folds", "read_folds", "rnorm", "select_min_and_1se"]
