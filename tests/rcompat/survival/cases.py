"""The data and models of reference_outputs/scripts/survival.R, and simulated trials."""

import numpy as np
import pandas as pd

from rcompat.survival import coxph
from tests.reference import load

R = load("survival")
lung, heart, veteran = R["lung"], R["heart"], R["veteran"]

# Each model's data, and a function that fits it.
MODELS = {
    "factors": (lung, lambda: coxph("Surv(time, status) ~ age + ecog + wt.loss", lung, na_action="na.exclude")),
    "weighted": (lung, lambda: coxph("Surv(month, status) ~ age + ecog + strata(sex)", lung, weights="count")),
    "robust": (lung, lambda: coxph("Surv(month, status) ~ age + sex", lung, weights="share")),
    "offset": (
        lung,
        lambda: coxph("Surv(month, status) ~ sex + ph.karno + offset(age / 30)", lung, weights="count", ties="breslow"),
    ),
    "interaction": (lung, lambda: coxph("Surv(time, status) ~ age * strata(sex)", lung)),
    "intervals": (
        heart,
        lambda: coxph("Surv(start, stop, event) ~ age + surgery + transplant", heart, weights="count"),
    ),
    "single": (veteran, lambda: coxph("Surv(time, status) ~ karno", veteran, subset="trt == 1")),
}


def format_all(*results):
    """Return what printing each of `results` shows."""
    return "".join(f"{result}\n" for result in results)


def simulate_trial(seed, row_count=40):
    """Simulate rows with tied times, late entry, two centers and fractional weights."""
    generator = np.random.default_rng(seed)
    trial = pd.DataFrame(generator.standard_normal((row_count, 3)), columns=["a", "b", "c"])
    stop = np.ceil(4 * generator.exponential(np.exp(-trial["a"] / 2)))
    return trial.assign(
        start=np.floor(stop * generator.random(row_count) * 0.6),
        stop=stop,
        status=generator.random(row_count) < 0.75,
        center=generator.integers(2, size=row_count),
        weight=generator.uniform(0.5, 2, row_count),
    )
