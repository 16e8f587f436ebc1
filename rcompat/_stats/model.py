"""The base class of models that are fitted to a formula by maximum likelihood: `lm`, `glm` and `coxph`."""

import copy
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from rcompat._data import Matrix
from rcompat._formula import ModelFrame, Terms
from rcompat._inputs import Coding
from rcompat._output import Call, attach_index
from rcompat._runtime import Floats, Ints
from rcompat._stats.saved_source import trim_source
from rcompat._stats.source import ModelSource
from rcompat._stats.step_path import StepPath

_REFIT_TOLERANCE = 1e-6  # relative; iterations from another start can stop this far apart


class LogLikelihood(NamedTuple):
    """R's `logLik` object."""

    value: float
    df: float  # the number of parameters, including an estimated dispersion
    nobs: int  # the sample size in BIC


@dataclass(eq=False, repr=False, kw_only=True)
class ModelFit(ABC):
    """A fitted model with its data.

    The accessors, `update`, `drop1`, `add1` and `step` use only this interface. Its underscored members are for
    those functions, and are hidden from users' tab completion.
    """

    _source: ModelSource
    _coding: Coding
    _rows: Ints  # indices of the rows used, from 0
    dropped: Ints  # indices of the rows omitted for missing values
    call: Call | None = None
    _path: StepPath | None = None
    keep: Any = None

    @property
    def terms(self) -> Terms:
        """R's terms object. Its `labels` name the model's terms."""
        assert self._coding.terms is not None
        return self._coding.terms

    @property
    def formula(self) -> str:
        """The formula, with any `.` expanded."""
        return self.terms.text

    @property
    def anova(self) -> pd.DataFrame | None:
        """The steps of the search, if this fit is the result of `step` or `stepAIC`."""
        return None if self._path is None else self._path.make_table()

    @abstractmethod
    def coef(self) -> pd.Series:
        """The coefficients by name, NaN where aliased."""

    @abstractmethod
    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients."""

    @abstractmethod
    def fitted(self) -> Any:
        """R's `fitted`."""

    @abstractmethod
    def resid(self, type: str | None = None) -> Any:
        """R's `residuals`. A `type` of None is the model's default."""

    @abstractmethod
    def _compute_log_likelihood(self) -> LogLikelihood:
        """R's `logLik`."""

    @abstractmethod
    def _count_observations(self) -> int:
        """R's `nobs`."""

    @abstractmethod
    def _extract_aic(self, scale: float, k: float) -> tuple[int, float]:
        """R's `extractAIC`: the equivalent degrees of freedom and the criterion."""

    @abstractmethod
    def _refit(self, frame: ModelFrame, terms: Terms) -> Self:
        """Fit `terms`, whose variables are in `frame`, with the same options. The result has no call."""

    @abstractmethod
    def _call_again(self, formula: str | Terms, **arguments: Any) -> Self:
        """Call the public fitting function with this fit's options, overridden by `arguments`."""

    def _build_model_matrix(self) -> Matrix:
        """R's `model.matrix`: a column for each coefficient, at the rows used."""
        return self._source.build_frame(self.terms).build_matrix(self.terms, self.terms.intercept)[0]

    def _trim_for_pickle(self) -> Self:
        """Copy the fit with only the rows and columns of its data that it used."""
        return replace(self, _source=trim_source(self._source, self.terms, self._rows, self.dropped))

    def __copy__(self) -> Self:  # by default, copies would be trimmed as pickles are
        return replace(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        duplicate = replace(self)
        vars(duplicate).update(copy.deepcopy(vars(self), memo))
        return duplicate

    def _attach_data(self, data: Any, terms: Terms) -> Self:
        """Refit to the user's `data` if this fit's own may not suffice for `terms`. The model must stay the same."""
        if data is None or self._source.has_columns(terms):
            return self
        source = self._source.replace_data(data)
        fit = replace(self, _source=source)._refit(source.build_frame(self.terms), self.terms)
        expected, actual = self.coef().fillna(0), fit.coef().fillna(0)
        has_same_shape = len(fit._rows) == len(self._rows) and actual.index.equals(expected.index)
        if not (has_same_shape and np.linalg.norm(actual - expected) <= _REFIT_TOLERANCE * np.linalg.norm(expected)):
            raise ValueError(
                "data must be the data that the model was fitted to, but it gives another fit. "
                "To change the data, call update(fit, data=...) first."
            )
        fit.call = self.call
        return fit

    def _label_rows(self, values: Floats, columns: list[str] | None = None, padded: bool = False) -> Any:
        """Copy `values`, one for each row used, and label them. `padded` inserts NaN for "na.exclude"."""
        if not (padded and self._pads_rows):
            return attach_index(values.copy(), self._source.get_index(self._rows), columns)
        is_used, index = self._source.get_padding(self._rows, self.dropped)
        padded_values = np.full((len(is_used), *values.shape[1:]), np.nan)
        padded_values[is_used] = values
        return attach_index(padded_values, index, columns)

    @property
    def _pads_rows(self) -> bool:
        return self._source.na_action == "na.exclude" and len(self.dropped) > 0

    def _get_row_names(self) -> list[str]:
        """The names under which the rows used are printed."""
        labels: Any = self._source.get_index(self._rows) if self._source.has_row_names() else self._rows + 1
        return list(map(str, labels))


def get_data_fields(source: ModelSource, frame: ModelFrame, coding: Coding) -> dict[str, Any]:
    """The fields of a ModelFit that describe its data."""
    rows, dropped = source.locate_rows(frame)
    return {"_source": source, "_coding": coding, "_rows": rows, "dropped": dropped}


def require_fit(value: Any, function: str) -> ModelFit:
    """Raise TypeError unless `value`, the first argument of `function`, is a fitted model."""
    if not isinstance(value, ModelFit):
        raise TypeError(f"{function}() needs the result of lm(), glm() or coxph(), not a {type(value).__name__}.")
    return value


def copy_call(fit: ModelFit, original: ModelFit) -> None:
    """Give `fit` the call of `original`, with its own formula."""
    if original.call is not None:
        fit.call = original.call.with_argument("formula", fit.formula)
