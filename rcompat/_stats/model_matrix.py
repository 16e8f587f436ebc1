"""R's `model.matrix`."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from rcompat._inputs import build_model_frame
from rcompat._output.call import r_function
from rcompat._output.labels import make_label_index
from rcompat._stats.model import ModelFit


@r_function("model.matrix")
def model_matrix(
    object: str | ModelFit, data: Any = None, contrasts_arg: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """The design matrix of a formula, with R's columns, order and names.

    Parameters
    ----------
    object : str, or a fit from `lm`, `glm` or `coxph`
        An R formula, such as "mpg ~ ." or "~ poly(wt, 2) * factor(cyl)". It is never run as Python.
    data : data frame of n rows
        A pandas, Polars or Arrow frame, or a dict of columns. A fit brings its own.
    contrasts_arg : dict, optional
        As `contrasts` in `lm`.

    Returns
    -------
    DataFrame of shape (complete rows, columns)
        The first column is "(Intercept)" unless the formula removes it, so R's `[, -1]` is `.iloc[:, 1:]`. Rows
        with a missing value in any variable of the formula are dropped. The rest keep their pandas labels, or are
        labelled by position. Unused levels of a Categorical give columns of zeros, as in R.

    Examples
    --------
    >>> from rcompat import data, model_matrix
    >>> model_matrix("mpg ~ wt + factor(cyl)", data("mtcars")).columns.tolist()
    ['(Intercept)', 'wt', 'factor(cyl)6', 'factor(cyl)8']
    """
    if isinstance(object, ModelFit):
        if data is not None or contrasts_arg is not None:
            raise TypeError("A fit brings its own data and contrasts. For others, pass fit.formula.")
        matrix, rows = object._build_model_matrix(), object._rows
    else:
        frame = build_model_frame(object, data, contrasts=contrasts_arg)
        matrix, rows = frame.build_matrix(frame.terms, frame.terms.intercept)[0], frame.rows
    index = rows if matrix.index is None else matrix.index
    return pd.DataFrame(matrix.values, index=index, columns=make_label_index(matrix.names or []), copy=False)
