"""The result of `glmnet`."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Unpack

import numpy as np
import pandas as pd

from pyglmnet_compat._families import get_family
from pyglmnet_compat._families.classes import ClassFamily
from pyglmnet_compat._inputs.column_names import get_column_names
from pyglmnet_compat._inputs.keywords import RefitArguments
from pyglmnet_compat._inputs.read_response import read_offset
from pyglmnet_compat._results.labels import (
    find_nonzero_columns,
    interpolate_at,
    label_rows,
    make_coefficient_index,
    make_coefficient_table,
    make_lambda_labels,
    read_requested_lambdas,
)
from pyglmnet_compat._solver.path import Path
from pyglmnet_compat._solver.predict import compute_linear_predictors
from rcompat._inputs import Coding, Matrix, as_table, as_vector, evaluate_in_table
from rcompat._output import Call, r_function, round_like_r, signif
from rcompat._runtime import Floats, Ints, check_bool, check_float, match_arg, public_result
from rcompat._stats import format_anova, format_call_heading, get_print_digits

_TYPES = ("link", "response", "coefficients", "nonzero", "class")
_RENAMED_FIELDS = {
    "path": "_path",
    "coding": "_coding",
    "class_labels": "_class_labels",
    "options": "_options",
    "needs": "_refit_needs",
    "relaxed_positions": "_relaxed_indices",
}


@public_result("pyglmnet_compat", renamed=_RENAMED_FIELDS)
@dataclass(eq=False, repr=False)
class GlmnetFit:
    """A regularization path, with the fields of R's glmnet object. It stores no training data.

    Attributes
    ----------
    lambda_ : (m,) array
        The fitted lambdas, decreasing.
    a0 : (m,) or (k, m) array, or None
        The intercepts; None for a Cox model.
    beta : (p, m) SciPy sparse array, or for k responses a dict of them
        The coefficients, on the scale of the data.
    df, dfmat : (m,) and (k, m) arrays
        The number of columns that are nonzero for any response, and for each.
    dev_ratio : (m,) array
        The fraction of `nulldev`, the null deviance, that is explained.
    dim, nobs, npasses, jerr, offset, classnames, family, grouped, call
        As in R.
    dropped : int array
        The positions, from 0, of the rows that a formula dropped for missing values.
    relaxed : GlmnetFit or None
        The unpenalised refits.

    Examples
    --------
    >>> from pyglmnet_compat import glmnet
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> fit = glmnet("mpg ~ wt + hp + drat", data=cars)
    >>> fit.df[:4]
    array([0, 1, 1, 1])
    >>> fit.predict(newdata=cars[:2], s=1).round(1).tolist()
    [22.9, 22.1]
    """

    _path: Path
    family: Any  # a name, or a family object
    _coding: Coding
    nobs: int
    offset: bool
    classnames: list[str] | None  # or the names of several responses
    _class_labels: Any
    dropped: Ints
    _options: dict[str, Any]  # the arguments of `glmnet` that are not data
    _refit_needs: list[str]  # which of "weights" and "offset" a refit must be given
    relaxed: "GlmnetFit | None" = None
    _relaxed_indices: Ints | None = None
    call: Call | None = None

    # The function that `exact=True` calls. The module that defines `glmnet` imports this one, and sets it.
    _fit_function: ClassVar[Callable[..., "GlmnetFit"]]

    @property
    def lambda_(self) -> Floats:
        """The fitted lambdas, decreasing."""
        return self._path.lambdas

    @property
    def a0(self) -> Floats | None:
        """Intercepts: one per lambda, or responses x lambdas. None for Cox models."""
        family = get_family(self.family)
        return self._path.intercepts[slice(None) if family.is_multivariate else 0] if family.has_intercept else None

    @property
    def beta(self) -> Any:
        """Coefficients as a sparse array, columns x lambdas; for several responses, a dict of them."""
        return self._map_responses(lambda k: self._path.to_sparse(k, self._coding.column_count))

    @functools.cached_property
    def df(self) -> Ints:
        """The number of columns that are nonzero for any response, at each lambda."""
        return self._path.count_nonzero()

    @property
    def dfmat(self) -> Ints:
        """The number of nonzero coefficients, responses x lambdas."""
        return np.count_nonzero(self._path.coefficients, axis=1)

    @property
    def dim(self) -> tuple[int, int]:
        """The shape of `beta`."""
        return self._coding.column_count, len(self.lambda_)

    @property
    def dev_ratio(self) -> Floats:
        """The fraction of the null deviance that is explained, at each lambda."""
        return self._path.deviance_ratio

    @property
    def nulldev(self) -> float:
        """The deviance of the model without predictors."""
        return self._path.null_deviance

    @property
    def npasses(self) -> int:
        """The number of coordinate descent passes over the whole path."""
        return self._path.pass_count

    @property
    def jerr(self) -> int:
        """R's code for a path that was cut short, or 0."""
        return self._path.error_code

    @property
    def grouped(self) -> bool:
        """Whether each column enters for all responses at once."""
        return self.family == "mgaussian" or (
            self.family == "multinomial" and self._options["type_multinomial"] == "grouped"
        )

    def deviance(self) -> Floats:
        """The deviance at each lambda."""
        return (1 - self.dev_ratio) * self.nulldev

    @r_function("coef", also=RefitArguments.__annotations__)
    def coef(self, s: Any = None, exact: bool = False, *, gamma: Any = 1.0, **refit: Unpack[RefitArguments]) -> Any:
        """The coefficients along the path. R's `coef.glmnet`.

        Parameters
        ----------
        s, exact, gamma, **refit
            As in `predict`.

        Returns
        -------
        Series for one `s`, or else DataFrame
            Several responses give a dict of them by name, and several `gamma` a dict by gamma.
        """
        return self.predict(None, s, "coefficients", exact, gamma=gamma, **refit)

    @r_function("predict", also=RefitArguments.__annotations__)
    def predict(
        self,
        newx: Any = None,
        s: Any = None,
        type: str = "link",
        exact: bool = False,
        newoffset: Any = None,
        *,
        gamma: Any = 1.0,
        newdata: Any = None,
        **refit: Unpack[RefitArguments],
    ) -> Any:
        """Predictions or coefficients along the path. R's `predict.glmnet`.

        Parameters
        ----------
        newx, newdata
            New rows: a matrix, whose columns are matched by name if it has names, or for a formula a data frame.
        s : float or sequence, optional
            Lambdas; by default all the fitted ones. Between those, coefficients are interpolated.
        type : {"link", "response", "coefficients", "nonzero", "class"}
        exact : bool
            Refit with `s` added to the lambdas instead of interpolating. Pass the training data again, as `x=` and
            `y=` or as `data=`, with any `weights=` and `offset=`.
        newoffset
            Needed if the fit had `offset=`. Text names a column of the new rows, or is an R expression.
        gamma : float or sequence
            For a relaxed fit, the weight of the penalised fit; the unpenalised refit has weight `1 - gamma`.

        Returns
        -------
        One `s` gives one value per row, and several give rows x lambdas. Several responses add a middle axis, and
        make coefficients a dict. Predictions of up to two dimensions are pandas if the new rows are. Several `gamma`
        give a dict of such results, keyed by gamma.
        """
        kind, fit = match_arg(type, "type", _TYPES), self._refit_if_exact(s, exact, refit)
        results = {
            value: self._predict_path(interpolate_at(fit._blend_path(value), s), s, kind, newx, newdata, newoffset)
            for value in _read_gammas(gamma)
        }
        return results if len(results) > 1 else results.popitem()[1]

    def _predict_path(self, path: Path, s: Any, kind: str, newx: Any, newdata: Any, newoffset: Any) -> Any:
        """The result of `predict` for a `path` that is already interpolated at `s`."""
        family = get_family(self.family)
        is_unlabelled = kind not in ("coefficients", "nonzero") and isinstance(newx, np.ndarray)  # formatting s is slow
        labels = make_lambda_labels(None if is_unlabelled else s, len(path.lambdas), numbered=self.family == "cox")
        if kind == "coefficients":
            names = self._coefficient_names
            return self._map_responses(lambda k: make_coefficient_table(path, k, names, labels, family.has_intercept))
        if kind == "nonzero":
            if self.grouped:
                return find_nonzero_columns(path, None, labels)
            return self._map_responses(lambda k: find_nonzero_columns(path, k, labels))
        if kind == "class" and not isinstance(family, ClassFamily):
            raise ValueError('type="class" needs family="binomial" or "multinomial". Use type="response".')
        x, offset = self._read_new_rows(newx, newdata, newoffset)
        link = compute_linear_predictors(x.values, path)
        if offset is not None:
            link += offset[:, :, None]
        if kind == "class" and isinstance(family, ClassFamily):
            return label_rows(
                decode_class_labels(self._class_labels, family.predict_class_indices(link), link), x.index, labels
            )
        values = family.compute_mean(link) if kind == "response" else link
        if not family.is_multivariate:
            return label_rows(values[0], x.index, labels)
        return (
            label_rows(values[:, :, 0].T, x.index, self.classnames or []) if len(labels) == 1 else values.swapaxes(0, 1)
        )

    def _read_new_rows(self, newx: Any, newdata: Any, newoffset: Any) -> tuple[Matrix, Floats | None]:
        """New predictors, and their whole offset as linear predictors x rows."""
        x, formula_offset = read_new_rows(self._coding, newx, newdata)
        if ("offset" in self._refit_needs) != (newoffset is not None):
            state = "had offset=, so newoffset is needed" if newoffset is None else "had no offset=, so drop newoffset"
            raise ValueError(f"The fit {state}.")
        if newoffset is None:
            return x, None if formula_offset is None else formula_offset[None]
        if isinstance(newoffset, str):
            table = as_table(newdata, "newdata") if newx is None else as_table(newx, "newx")
            newoffset = evaluate_in_table(newoffset, "newoffset", table, "new")
        offset = read_offset(newoffset, "newoffset", len(self._path.intercepts), len(x), x.index)
        return x, offset if formula_offset is None else offset + formula_offset

    def _blend_path(self, gamma: Any) -> Path:
        """The path, blended with its relaxed refits."""
        gamma = check_float(gamma, "gamma", 0, 1)
        if self.relaxed is not None and self._relaxed_indices is not None:
            return self._path.blend(self.relaxed._path, self._relaxed_indices, gamma)
        if gamma != 1:
            raise ValueError("gamma needs a relaxed fit. Fit with relax=True.")
        return self._path

    def _get_refit_arguments(self, given: Mapping[str, Any], purpose: str) -> dict[str, Any]:
        """The arguments that repeat this fit, given its data again."""
        required_names = [*(["data"] if "x" in self._options else ["x", "y"]), *self._refit_needs]
        if missing_names := [name for name in required_names if given.get(name) is None]:
            keywords = " and ".join(f"{name}=" for name in missing_names)
            raise ValueError(f"{purpose} refits the model, so pass {keywords} again.")
        return {**self._options, **given}

    def _refit_if_exact(self, s: Any, exact: Any, given: Mapping[str, Any]) -> "GlmnetFit":
        if not check_bool(exact, "exact") or s is None or np.isin(read_requested_lambdas(s), self.lambda_).all():
            return self
        lambdas = np.union1d(read_requested_lambdas(s), self.lambda_[np.isfinite(self.lambda_)])
        arguments: dict[str, Any] = self._get_refit_arguments(given, "exact=True") | {"lambda_": lambdas}
        refit = GlmnetFit._fit_function(**arguments)
        require_same_data(self, refit.nobs, refit._coding)
        return refit

    @functools.cached_property
    def _coefficient_names(self) -> pd.Index:
        return make_coefficient_index(self._coding, get_family(self.family).has_intercept)

    def _map_responses(self, result: Callable[[int], Any]) -> Any:
        if not get_family(self.family).is_multivariate:
            return result(0)
        return {name: result(k) for k, name in enumerate(self.classnames or [])}

    def _with_relaxed(self, path: Path | None, indices: Ints | None) -> "GlmnetFit":
        if path is None:
            return self
        return replace(self, relaxed=replace(self, _path=path, relaxed=None), _relaxed_indices=indices)

    def _share_call(self) -> None:
        if self.relaxed is not None:
            self.relaxed.call = self.call

    @r_function("plot")
    def plot(
        self,
        xvar: str = "lambda",
        label: bool | str = False,
        sign_lambda: int = -1,
        type_coef: str = "coef",
        *,
        gamma: float = 1.0,
        ax: Any = None,
        **style: Any,
    ) -> Any:
        """Draw each coefficient along the path, with the number that are nonzero on top. R's `plot.glmnet`.

        Parameters
        ----------
        xvar : {"lambda", "norm", "dev"}
            Against log(lambda), the coefficients' L1 norm, or the fraction of deviance explained.
        label : bool or "names"
            Mark the curves with their column numbers, as R does, or names. If not all fit, the largest are marked.
        sign_lambda : {-1, 1}
            What log(lambda) is multiplied by.
        type_coef : {"coef", "2norm"}
            With several responses: a panel for each, or one of each column's norm over them.
        gamma : float
            For a relaxed fit, as in `predict`.
        ax : matplotlib Axes, or one for each panel
        **style
            R's `main`, `xlab`, `ylab`, `xlim` and `ylim`, and matplotlib's line properties.

        Returns
        -------
        The Axes, or an array of them if there are several panels.
        """
        from pyglmnet_compat._results.plots import plot_path

        path, names = self._blend_path(gamma), get_column_names(self._coding)
        return plot_path(path, names, self.classnames, xvar, label, sign_lambda, type_coef, ax, style)

    def text(self, digits: int | None = None) -> str:
        """The output of R's `print(fit, digits)`."""
        columns = {"Df": self.df.astype(float), "%Dev": round_like_r(100 * self.dev_ratio, 2)}
        if self.relaxed is not None:
            columns["%Dev R"] = np.full(len(self.lambda_), np.nan)
            columns["%Dev R"][self._relaxed_indices] = round_like_r(100 * self.relaxed.dev_ratio, 2)
        columns["Lambda"] = signif(self.lambda_, get_print_digits(digits))
        table = format_anova(columns.items(), [str(m + 1) for m in range(len(self.lambda_))])
        return format_call_heading(self.call) + ("\n" if self.relaxed is None else "Relaxed\n\n") + table

    def __repr__(self) -> str:
        return self.text()


def _read_gammas(gamma: Any) -> list[float]:
    if gamma is None or np.isscalar(gamma):
        return [check_float(gamma, "gamma")]
    gammas: list[float] = as_vector(gamma, "gamma").tolist()
    if not gammas:
        raise ValueError("gamma must hold at least one value.")
    return gammas


def read_new_rows(coding: Coding, newx: Any, newdata: Any) -> tuple[Matrix, Floats | None]:
    if (newx is None) == (newdata is None):
        raise TypeError("Give the rows to predict once: as newx, or for a formula as newdata.")
    return coding.read(newdata, "newdata", sparse=True) if newx is None else coding.read(newx, "newx", sparse=True)


def decode_class_labels(labels: Any, indices: Ints, link: Floats) -> Any:
    """The labels at `indices`, and None where a predictor was missing."""
    missing = np.isnan(link).any(axis=0)
    return np.where(missing, None, labels[indices]) if missing.any() else labels[indices]


def require_same_data(fit: GlmnetFit, row_count: int, coding: Coding) -> None:
    if (row_count, coding.column_count) != (fit.nobs, fit._coding.column_count):
        raise ValueError(
            f"The model was fitted to {fit.nobs} rows and {fit._coding.column_count} columns, but these data have "
            f"{row_count} and {coding.column_count}. Pass the training data."
        )
    if coding.names and fit._coding.names and coding.names != fit._coding.names:
        raise ValueError("x must have the training data's columns, in their order.")
