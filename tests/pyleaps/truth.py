"""Least squares and brute force, independent of the code under test."""

import itertools

import numpy as np


def fit_least_squares(x, y, weights=None, intercept=True):
    """The coefficients and the residual sum of squares."""
    root = np.ones(len(y)) if weights is None else np.sqrt(np.asarray(weights, dtype=float))
    columns = np.column_stack([np.ones(len(y))] * intercept + [np.asarray(x, dtype=float), y]) * root[:, None]
    factor = np.linalg.qr(columns, mode="r")
    size = columns.shape[1] - 1
    return np.linalg.solve(factor[:size, :size], factor[:size, size]), np.sum(factor[size:, size] ** 2)


def compute_best_rss(x, y, size, nbest=1, weights=None, intercept=True, force_in=(), force_out=()):
    """The least RSS of the subsets of `size` independent columns. Forced columns count from 0."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    free = [column for column in range(x.shape[1]) if column not in (*force_in, *force_out)]
    subsets = [
        [x.shape[1] + 1] * intercept + [*force_in, *chosen, x.shape[1]]
        for chosen in itertools.combinations(free, size - len(force_in))
    ]
    table = np.column_stack([x, y, np.ones(len(y))]) * (1 if weights is None else np.sqrt(weights)[:, None])
    table = np.vstack([np.linalg.qr(table, mode="r"), np.zeros((size + 2, table.shape[1]))])
    stacked = table[:, subsets].transpose(1, 0, 2)
    diagonals = np.abs(np.linalg.qr(stacked, mode="r").diagonal(axis1=1, axis2=2))
    independent = (diagonals > 1e-11 * np.linalg.norm(stacked, axis=1))[:, :-1].all(axis=1)
    return np.sort(diagonals[independent, -1] ** 2)[:nbest]
