"""Relaxed fits: each set of nonzero columns of a path, refitted without the penalty."""

from dataclasses import replace

import numpy as np

from pyglmnet_compat._families.base import Family
from pyglmnet_compat._fitting.fit_inputs import Relaxation
from pyglmnet_compat._fitting.fit_path import fit_path
from pyglmnet_compat._inputs.options import Settings
from pyglmnet_compat._solver.design import TrainingSplit
from pyglmnet_compat._solver.path import Path
from rcompat._runtime import Ints


def relax_path(
    path: Path, split: TrainingSplit, family: Family, settings: Settings, relaxation: Relaxation, task_status: Ints
) -> tuple[Path, Ints]:
    """Return the refitted path, and the indices in `path` of its points: those with few enough columns."""
    is_nonzero = np.asarray(path.coefficients.any(axis=0))
    max_columns = split.row_count - 3 if relaxation.max_columns is None else relaxation.max_columns
    indices = np.flatnonzero(is_nonzero.sum(axis=0) <= max(max_columns, 0))
    if not len(indices):
        raise ValueError(
            f"Every fit has more than maxp={max_columns} variables, so none can be relaxed. Use larger lambdas."
        )
    relaxed = replace(path.take_points(indices), notes=[])
    lambdas = np.append(path.lambdas, 0.0) if relaxation.follows_path else np.zeros(1)
    refits: dict[bytes, Path] = {}
    for index, is_selected in enumerate(is_nonzero.T[indices]):
        if not is_selected.any():
            continue
        key = is_selected.tobytes()
        if key not in refits:
            excluded = np.delete(np.arange(len(split.moments.means)), path.support[is_selected])
            refit = fit_path(split, family, replace(settings, excluded=excluded, lambdas=lambdas), task_status)
            relaxed.notes += [f"In the relaxed fit of {is_selected.sum()} variables: {note}" for note in refit.notes]
            refits[key] = refit.take_points([-1])
        refit = refits[key]
        relaxed.coefficients[:, :, index] = 0.0
        relaxed.coefficients[:, np.searchsorted(path.support, refit.support), index] = refit.coefficients[:, :, 0]
        relaxed.intercepts[:, index], relaxed.deviance_ratio[index] = refit.intercepts[:, 0], refit.deviance_ratio[0]
    del relaxed.notes[1:]
    return relaxed, indices
