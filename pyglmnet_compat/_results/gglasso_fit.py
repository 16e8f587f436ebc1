"""The results of `gglasso` and `cv_gglasso`."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyglmnet_compat._results.cv_fit import CvResult
from pyglmnet_compat._results.glmnet_fit import decode_class_labels, read_new_rows
from pyglmnet_compat._results.labels import (
    interpolate_at,
    label_rows,
    make_coefficient_index,
    make_coefficient_table,
    make_lambda_labels,
)
from pyglmnet_compat._solver.path import Path
from pyglmnet_compat._solver.predict import compute_linear_predictors
from rcompat._inputs import Coding
from rcompat._output import Call, format_matrix, r_function, signif
from rcompat._runtime import Floats, Ints, match_arg, public_result
from rcompat._stats import format_call_heading, get_print_digits


@public_result("pyglmnet_compat", renamed={"path": "_path", "coding": "_coding", "class_labels": "_class_labels"})
@dataclass(eq=False, repr=False)
class GglassoFit:
    """A group-lasso path, with the fields of R's gglasso object.

    Attributes
    ----------
    lambda_, b0 : (m,) arrays
        The fitted lambdas, decreasing, and the intercepts.
    beta : (p, m) SciPy sparse array
        The coefficients.
    df : (m,) array
        The number of nonzero coefficients (not groups).
    group : (p,) array
        Each column's label; with a formula, the number of its term from 1.
    dim, npasses, jerr, loss, call
        As in R.
    dropped : int array
        The positions, from 0, of the rows that a formula dropped for missing values.

    Examples
    --------
    >>> from pyglmnet_compat import gglasso
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> gglasso("mpg ~ factor(cyl) + wt", data=cars).group.tolist()
    [1, 1, 2]
    """

    _path: Path
    loss: str
    _coding: Coding
    group: Any  # each column's label
    _class_labels: Any
    dropped: Ints
    call: Call | None = None

    @property
    def lambda_(self) -> Floats:
        """The fitted lambdas, decreasing."""
        return self._path.lambdas

    @property
    def b0(self) -> Floats:
        """The intercept at each lambda."""
        return self._path.intercepts[0]

    @property
    def beta(self) -> Any:
        """The coefficients as a sparse array, columns x lambdas."""
        return self._path.to_sparse(0, self._coding.column_count)

    @property
    def df(self) -> Ints:
        """The number of nonzero coefficients at each lambda."""
        return self._path.count_nonzero()

    @property
    def dim(self) -> tuple[int, int]:
        """The shape of `beta`."""
        return self._coding.column_count, len(self._path.lambdas)

    @property
    def npasses(self) -> int:
        """The number of descent passes over the whole path."""
        return self._path.pass_count

    @property
    def jerr(self) -> int:
        """R's code for a path that was cut short, or 0."""
        return self._path.error_code

    @r_function("coef")
    def coef(self, s: Any = None) -> Any:
        """Coefficients at the lambdas `s`, by default all: a Series for one, or else a DataFrame."""
        path, labels = self._interpolate_with_labels(s)
        return make_coefficient_table(path, 0, self._coefficient_names, labels, with_intercept=True)

    @r_function("predict")
    def predict(self, newx: Any = None, s: Any = None, type: str = "class", *, newdata: Any = None) -> Any:
        """Predict new rows at the lambdas `s`. R's `predict.gglasso`.

        Parameters
        ----------
        newx, newdata
            The new rows: a matrix, or after a formula a data frame.
        s : float or sequence, optional
            Lambdas; by default all the fitted ones. Between those, coefficients are interpolated.
        type : {"class", "link"}
            For a logistic fit, labels or linear predictors. Least squares always gives fitted values.

        Returns
        -------
        One value per row for one `s`, or else rows x lambdas; pandas if the new rows are.
        """
        returns_labels = match_arg(type, "type", ["class", "link"]) == "class" and self.loss == "logit"
        (path, labels), (x, _) = self._interpolate_with_labels(s), read_new_rows(self._coding, newx, newdata)
        link = compute_linear_predictors(x.values, path)
        values = (
            decode_class_labels(self._class_labels, (link[0] > 0).astype(np.intp), link) if returns_labels else link[0]
        )
        return label_rows(values, x.index, labels)

    @functools.cached_property
    def _coefficient_names(self) -> pd.Index:
        return make_coefficient_index(self._coding, with_intercept=True)

    def _interpolate_with_labels(self, s: Any) -> tuple[Path, list[str]]:
        path = interpolate_at(self._path, s, "Refit with s among the lambdas.")
        return path, make_lambda_labels(s, len(path.lambdas), numbered=True)

    @r_function("plot")
    def plot(self, group: bool = False, log_l: bool = True, *, ax: Any = None, **style: Any) -> Any:
        """Draw each coefficient, or with `group` each group's norm, against log lambda or else lambda."""
        from pyglmnet_compat._results.plots import plot_groups

        return plot_groups(self._path, self.group, group, log_l, ax, style)

    def text(self, digits: int | None = None) -> str:
        """The output of R's `print(fit, digits)`."""
        table = np.column_stack([self.df, signif(self.lambda_, get_print_digits(digits))])
        return (
            format_call_heading(self.call)
            + "\n"
            + format_matrix(table, self._interpolate_with_labels(None)[1], ["Df", "Lambda"])
        )

    def __repr__(self) -> str:
        return self.text()


@public_result("pyglmnet_compat")
@dataclass(eq=False, repr=False)
class CvGglassoFit(CvResult):
    """A cross-validated group lasso, with the fields of R's cv.gglasso object.

    Attributes
    ----------
    lambda_, cvm, cvsd, cvup, cvupper, cvlo, nzero : (m,) arrays
        The curve; see `CvCurve`.
    name : str
        The name of the measure.
    lambda_min, lambda_1se : float
        The best lambda, and the largest within one standard error of it.
    index : (2,) array
        Their positions in `lambda_`, from 1.
    gglasso_fit : GglassoFit
        The fit on all rows.

    Examples
    --------
    >>> from pyglmnet_compat import cv_gglasso
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> cv_gglasso("mpg ~ factor(cyl) + wt", data=cars, foldid=[1, 2, 3, 4] * 8).name
    'Least-Squared loss'
    """

    gglasso_fit: GglassoFit
    call: Call | None = None

    @property
    def cvupper(self) -> Floats:
        """gglasso's name for `cvup`."""
        return self.cvup

    @r_function("coef")
    def coef(self, s: Any = "lambda.1se") -> Any:
        """Coefficients at "lambda.1se", at "lambda.min" or at given lambdas."""
        return self.gglasso_fit.coef(self._resolve_s(s))

    @r_function("predict")
    def predict(self, newx: Any = None, s: Any = "lambda.1se", type: str = "class", *, newdata: Any = None) -> Any:
        """Predict from the full fit at "lambda.1se", at "lambda.min" or at given lambdas."""
        return self.gglasso_fit.predict(newx, self._resolve_s(s), type, newdata=newdata)

    @r_function("plot")
    def plot(self, sign_lambda: int = 1, *, ax: Any = None, **style: Any) -> Any:
        """Draw the measure, with its standard errors, against `sign_lambda` times log lambda."""
        from pyglmnet_compat._results.plots import plot_cv

        return plot_cv(self, self.index, self.name, sign_lambda, ax, style)

    def _share_call(self) -> None:
        assert self.call is not None
        self.gglasso_fit.call = self.call.with_name("gglasso").without_arguments("pred.loss", "nfolds", "foldid")

    def text(self, digits: int | None = None) -> str:
        """The two chosen points, as `cv_glmnet` shows them."""
        return self._format_choices(self.call, None, digits)

    def __repr__(self) -> str:
        return self.text()
