"""Data for the benchmarks. Each public function returns the variables that a benchmark's code may use."""

import numpy as np
import pandas as pd
from scipy import sparse, special

from rcompat import data, rnorm, sample, set_seed


def simulate_dense(row_count, column_count, correlation=0.3, signal_to_noise=3.0, order="C", autoregressive=False):
    """Simulate equicorrelated or AR(1) predictors, of which 15 are in the model."""
    set_seed(1)
    x = rnorm(row_count * column_count).reshape(column_count, row_count).T
    if autoregressive:
        for column in range(1, column_count):
            x[:, column] = correlation * x[:, column - 1] + np.sqrt(1 - correlation**2) * x[:, column]
    else:
        x = np.sqrt(1 - correlation) * x + np.sqrt(correlation) * rnorm(row_count)[:, None]
    active_count = min(15, column_count)
    signal = x[:, sample(range(column_count), active_count)] @ rnorm(active_count)
    signal /= signal.std(ddof=1)
    y = signal + rnorm(row_count) / np.sqrt(signal_to_noise)
    return {"x": np.asarray(x, order=order), **_simulate_responses(signal, y)}


def simulate_centered(row_count, column_count):
    """Return `simulate_dense` with centred columns, on which R's Cox path is the correct one."""
    variables = simulate_dense(row_count, column_count)
    return variables | {"x": variables["x"] - variables["x"].mean(axis=0)}


def simulate_sparse(row_count, column_count, density):
    """Simulate sparse predictors, of which at most 300 are in the model."""
    generator = np.random.default_rng(1)
    x = sparse.random_array(
        (row_count, column_count), density=density, format="csc", rng=generator, data_sampler=generator.standard_normal
    )
    signal = x[:, :300] @ generator.standard_normal(min(column_count, 300))
    return {"x": x, **_simulate_responses(signal / signal.std(), signal + generator.standard_normal(row_count))}


def simulate_frame(row_count, column_count, response="y"):
    """Return `simulate_dense` as one data frame, with the chosen response as its column y."""
    variables = simulate_dense(row_count, column_count)
    return {"frame": pd.DataFrame(variables["x"]).add_prefix("X").assign(y=variables[response])}


def simulate_trial(row_count, column_count, decimals=None):
    """Return `simulate_dense` as one data frame with survival times, which tie if rounded to `decimals`."""
    variables = simulate_dense(row_count, column_count)
    time = variables["time"] if decimals is None else variables["time"].round(decimals)
    return {"frame": pd.DataFrame(variables["x"]).add_prefix("X").assign(time=time, status=variables["status"])}


def simulate_groups(row_count, column_count, group_size):
    groups = [column // group_size + 1.0 for column in range(column_count)]
    return simulate_dense(row_count, column_count) | {"group": groups}


def load_dataset(name):
    return {name: data(name).dropna()}


def load_mtcars():
    frame = data("mtcars")
    return {"mtcars": frame, "x": frame.iloc[:, 1:], "y": frame["mpg"].to_numpy(), "binary": frame["am"].to_numpy()}


def _simulate_responses(signal, y):
    generator, row_count = np.random.default_rng(2), len(y)
    return {
        "y": y,
        "binary": generator.binomial(1, special.expit(2 * signal)).astype(float),
        "counts": generator.poisson(np.exp(signal / 2)).astype(float),
        "classes": np.searchsorted(np.quantile(y, [0.25, 0.5, 0.75]), y).astype(float),
        "amounts": generator.gamma(3, np.exp(signal / 2) / 3),
        "ys": y[:, None] * [1, 0.5, -1] + generator.standard_normal((row_count, 3)),
        "time": generator.exponential(np.exp(-signal)),
        "status": generator.binomial(1, 0.7, row_count).astype(float),
        "w": generator.uniform(0.2, 2, row_count),
    }


def simulate_hourly_counts(row_count):
    """Return a frame of counts y with factors of 12, 24 and 4 levels, an indicator and six numeric columns."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((row_count, 6))).add_prefix("X").assign(workday=rng.integers(2, size=row_count))
    eta = 3 + frame["X0"] - 0.3 * frame["X1"]
    for name, level_count in {"month": 12, "hour": 24, "weather": 4}.items():
        codes = rng.integers(level_count, size=row_count)
        frame[name] = pd.Categorical.from_codes(codes, [f"{name}{code}" for code in range(level_count)])
        eta += rng.normal(scale=level_count / 24, size=level_count)[codes]
    return {"frame": frame.assign(y=rng.poisson(np.exp(eta)))}
