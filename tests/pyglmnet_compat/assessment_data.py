"""The inputs of reference_outputs/scripts/assessment.R, and its results."""

import numpy as np

from rcompat import Surv
from tests.reference import load

R = load("assessment")
x, y, w, o, time, status, start, g = (R[key] for key in ("x", "y", "w", "o", "time", "status", "start", "g"))
yb = np.where(y > 0, "yes", "no")
ym = np.where(y > 0.7, "ccc", np.where(y > -0.7, "bb", "a"))
S = Surv(time, status)
s = [0.1, 0.02]
folds = np.tile(np.arange(1, 6), 12)
