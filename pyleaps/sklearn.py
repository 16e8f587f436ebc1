"""Subset selection as a scikit-learn estimator. It needs the extra `sklearn`."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from pyleaps._subsets.regsubsets import regsubsets
from rcompat._data import require_consistent_rows
from rcompat._inputs import as_vector
from rcompat._runtime import Floats, check_int, match_arg

__all__ = ["SubsetRegressor"]


class SubsetRegressor(RegressorMixin, BaseEstimator):
    """Least squares on the subset of features that `regsubsets` finds.

    Parameters
    ----------
    size : int, optional
        The number of features, or all independent ones if they are fewer. By default `criterion` chooses it; to choose
        by cross-validation, tune it with GridSearchCV.
    criterion : {"bic", "cp", "adjr2"}
        The statistic that chooses the size.
    nvmax : int or None
        The largest size that `criterion` may choose.
    fit_intercept : bool
        Whether every model has an intercept.
    method, force_in, force_out, really_big
        As in `regsubsets`. Columns are given by name, by number from 1, or by a boolean Series matched by name.

    Attributes
    ----------
    coef_ : (n_features,) array
        Zero for features that were not chosen.
    intercept_ : float
    support_ : (n_features,) bool array
    size_ : int
    regsubsets_ : Regsubsets
        The whole search.

    Examples
    --------
    >>> from pyleaps.sklearn import SubsetRegressor
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> model = SubsetRegressor().fit(cars.drop(columns="mpg"), cars["mpg"])
    >>> model.feature_names_in_[model.support_].tolist()
    ['wt', 'qsec', 'am']
    """

    # SelectFromModel keeps the nonzero coefficients of an estimator with this attribute, and otherwise those above
    # the mean.
    penalty = "l1"

    def __init__(
        self,
        size: int | None = None,
        *,
        criterion: str = "bic",
        nvmax: int | None = 8,
        method: str = "exhaustive",
        fit_intercept: bool = True,
        force_in: Any = None,
        force_out: Any = None,
        really_big: bool = False,
    ) -> None:
        self.size = size
        self.criterion = criterion
        self.nvmax = nvmax
        self.method = method
        self.fit_intercept = fit_intercept
        self.force_in = force_in
        self.force_out = force_out
        self.really_big = really_big

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search and fit. As elsewhere in scikit-learn, a weight of 2 counts as two rows, in `criterion` too."""
        criterion = match_arg(self.criterion, "criterion", ("bic", "cp", "adjr2"))
        require_consistent_rows({"X": X, "y": y, "sample_weight": sample_weight}, None)
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        weights = None if sample_weight is None else as_vector(sample_weight, "sample_weight", len(y))
        fit = regsubsets(
            pd.DataFrame(X, columns=self.feature_names_in_, copy=False) if hasattr(self, "feature_names_in_") else X,
            y,
            weights,
            nvmax=self.nvmax if self.size is None else check_int(self.size, "size", 1),
            force_in=self.force_in,
            force_out=self.force_out,
            intercept=self.fit_intercept,
            method=self.method,
            really_big=self.really_big,
        )
        intercept_count, model_id = int(fit.intercept), len(fit._members)
        if self.size is None:
            row_count = len(y) if weights is None else weights.sum()
            if row_count < fit.nobs / 2:
                raise ValueError("sample_weight counts rows when criterion chooses the size. Scale it to a mean of 1.")
            model_id = fit.summary(df=max(row_count - intercept_count, 1)).best(criterion)
        coefficients = np.asarray(fit.coef(model_id))
        selected = fit._column_order[fit._members[model_id - 1]][intercept_count:] - intercept_count
        self.coef_, self.support_ = np.zeros(X.shape[1]), np.zeros(X.shape[1], dtype=bool)
        self.coef_[selected], self.support_[selected] = coefficients[intercept_count:], True
        self.intercept_ = float(coefficients[0]) if intercept_count else 0.0
        self.size_, self.regsubsets_ = len(selected), fit
        return self

    def predict(self, X: Any) -> Floats:
        """Predictions, of shape (n_samples,)."""
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_ + self.intercept_
