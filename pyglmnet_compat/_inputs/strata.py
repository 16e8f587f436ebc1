"""The strata of a Cox model.

A `Surv` holds them as a Categorical. Its categories are text, unless the user's strata were plain numbers or
logicals, which R prints as "strata=1".
"""

from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import Surv
from rcompat._formula import Evaluator, Terms
from rcompat._inputs import DataTable, Factor, as_column, as_factor
from rcompat._output import r_function


@r_function("stratifySurv", matched=False)
def stratifySurv(y: Surv, strata: Any = None) -> Surv:
    """Attach strata to survival times, so that a Cox model has a baseline hazard for each. R's `stratifySurv`.

    Parameters
    ----------
    y : Surv
        It is not changed.
    strata : (n,) labels
        By default all rows are in one stratum.

    Returns
    -------
    Surv
        Selecting its rows keeps their strata.

    Examples
    --------
    >>> from pyglmnet_compat import glmnet, stratifySurv
    >>> from rcompat import Surv, data
    >>> cars = data("mtcars")
    >>> y = stratifySurv(Surv(cars["qsec"], cars["vs"]), cars["am"])
    >>> glmnet(cars[["wt", "hp"]], y, family="cox").beta.shape[0]
    2
    """
    if not isinstance(y, Surv):
        raise TypeError(f"y must be Surv(time, status) or Surv(start, stop, status), not a {type(y).__name__}.")
    strata = np.ones(len(y)) if strata is None else strata
    factor, column = as_factor(strata, "strata", len(y), y.index), as_column(strata, "strata")
    is_text = isinstance(column, Factor) and column.kind != "logical"
    return y.with_strata(pd.Categorical.from_codes(factor.codes, factor.levels if is_text else factor.labels))


def evaluate_strata(formula: str, table: DataTable) -> Any:
    """Return each row's stratum under a formula's `strata()` terms, as a Categorical. None if it has no such term."""
    terms, evaluator = Terms.parse(formula, table.names), Evaluator(table)
    factors = [
        evaluator.evaluate_variable(name, node) for name, node in terms.variables.items() if node.is_call_to("strata")
    ]
    if not factors:
        return None
    cells, codes = np.unique(np.column_stack([factor.codes for factor in factors]), axis=0, return_inverse=True)
    is_complete = (cells >= 0).all(axis=1)
    names = [
        ", ".join(factor.levels[k] for factor, k in zip(factors, cell, strict=True)) for cell in cells[is_complete]
    ]
    return pd.Categorical.from_codes(np.where(is_complete, np.cumsum(is_complete) - 1, -1)[codes.ravel()], names)
