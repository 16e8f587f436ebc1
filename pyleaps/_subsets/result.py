"""The result of `regsubsets` and its summary, which refer to each other."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from pyleaps._subsets.criteria import read_criterion
from pyleaps._subsets.qr_reduction import compute_subset_r_factor, solve_least_squares
from rcompat._inputs import Coding
from rcompat._linalg import invert_triangular
from rcompat._output import Call, attach_index, format_matrix, make_label_index, r_function
from rcompat._runtime import Bools, Floats, Ints, check_bool, check_float, check_int, public_result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RENAMED_FIELDS = {
    "members": "_members",
    "model_rss": "_model_rss",
    "order": "_column_order",
    "first": "_free_start",
    "end": "_free_end",
    "factor": "_r_factor",
    "coding": "_coding",
}


@public_result("pyleaps", renamed=_RENAMED_FIELDS)
@dataclass(eq=False, repr=False)
class Regsubsets:
    """The subsets that a search found. A model's id is its row in `summary()`, counted from 1.

    Attributes
    ----------
    xnames : list of str
        The columns: the intercept, then those forced in, free and forced out.
    lindep : (len(xnames),) bool array
        Which of them depend on earlier ones.
    np, nvmax : int
        The number of columns, and the largest size. As in R, both count the intercept.
    nobs, nn : int
        The number of rows used, without those of weight zero.
    dropped : int array
        The positions, from 0, of the rows that a formula dropped for missing values.
    nullrss, sserr : float
        The residual sum of squares with no predictor and with all.
    intercept, method, nbest
        The arguments of the search.

    Examples
    --------
    >>> from pyleaps import regsubsets
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> fit = regsubsets("mpg ~ .", cars)
    >>> fit.coef(1).round(2).to_dict()
    {'(Intercept)': 37.29, 'wt': -5.34}
    >>> fit.predict(cars[:2], 1).round(1).tolist()
    [23.3, 21.9]
    """

    call: Call | Literal[False] | None  # False for a matrix, whose call R does not record
    xnames: list[str]
    intercept: bool
    method: str
    nbest: int
    nvmax: int
    nobs: int
    dropped: Ints
    _members: Bools  # (models, xnames)
    _model_rss: Floats
    nullrss: float
    sserr: float
    lindep: Bools
    _column_order: Ints  # the position of each of xnames in `_r_factor`
    _free_start: int  # xnames[_free_start:_free_end] are neither forced in nor forced out
    _free_end: int
    _r_factor: Floats  # columns that are in no model may be zero
    _coding: Coding

    @property
    def np(self) -> int:
        """The number of columns, including any intercept."""
        return len(self.xnames)

    @property
    def nn(self) -> int:
        """R's name for `nobs`."""
        return self.nobs

    @r_function("summary.regsubsets")
    def summary(
        self, all_best: bool = True, matrix: bool = True, matrix_logical: bool = False, df: float | None = None
    ) -> "RegsubsetsSummary":
        """Each model's columns and statistics, as R's `summary.regsubsets` gives them.

        Parameters
        ----------
        all_best : bool
            List all `nbest` models of each size, rather than one.
        matrix, matrix_logical : bool
            Whether to make the printed grid, and whether of TRUE and FALSE rather than stars.
        df : float, optional
            The degrees of freedom of the null model, in place of `nobs - intercept`.

        Returns
        -------
        RegsubsetsSummary
        """
        return _summarize_fit(self, all_best, matrix, matrix_logical, df)

    @r_function("coef.regsubsets")
    def coef(self, id: Any = None, vcov: bool = False) -> pd.Series | list[pd.Series]:
        """The least-squares coefficients of one model or several.

        Parameters
        ----------
        id : int or sequence of int
            Rows of the summary, counted from 1.
        vcov : bool
            Attach each covariance matrix as `.attrs["vcov"]`.

        Returns
        -------
        Series, or a list of them for several ids
        """
        rows, results = self._read_model_indices(id), []
        for row in rows:
            results.append(pd.Series(self._compute_coefficients(row), self._make_coefficient_index(row), copy=False))
            if check_bool(vcov, "vcov"):
                results[-1].attrs["vcov"] = self._compute_covariance(row)
        return results[0] if len(rows) == 1 else results

    @r_function("vcov.regsubsets")
    def vcov(self, id: Any = None) -> pd.DataFrame | list[pd.DataFrame]:
        """The covariance matrix that `lm` gives a model's coefficients, or a list of them for several ids."""
        results = [self._compute_covariance(row) for row in self._read_model_indices(id)]
        return results[0] if len(results) == 1 else results

    @r_function("predict.regsubsets")
    def predict(self, newdata: Any, id: Any = None) -> Any:
        """Predict new rows. R has no counterpart.

        Parameters
        ----------
        newdata : data frame or (m, p) matrix
            A missing value gives NaN only for the models that use its column.
        id : int or sequence of int
            Rows of the summary, counted from 1.

        Returns
        -------
        (m,) for one id, or (m, k) for k ids
            A Series or DataFrame if `newdata` is pandas, and otherwise an array.
        """
        rows = self._read_model_indices(id)
        matrix, offset = self._coding.read(newdata, "newdata")
        predictions = np.empty((len(matrix), len(rows)), order="F")
        for column, row in zip(predictions.T, rows, strict=True):
            coefficients, intercept_count = self._compute_coefficients(row), int(self.intercept)
            predictor_columns = self._column_order[self._members[row]][intercept_count:] - intercept_count
            column[:] = matrix.values[:, predictor_columns] @ coefficients[intercept_count:] + (
                coefficients[0] if intercept_count else 0.0
            )
        if offset is not None:
            predictions += offset[:, None]
        if len(rows) == 1:
            return attach_index(predictions[:, 0], matrix.index)
        return predictions if matrix.index is None else pd.DataFrame(predictions, matrix.index.view(), np.add(rows, 1))

    @r_function("plot.regsubsets")
    def plot(
        self, labels: Any = None, main: str | None = None, scale: str = "bic", col: Any = None, *, ax: Any = None
    ) -> "Axes":
        """Draw which columns each model has, with the best model on top, as R's `plot.regsubsets` does.

        Parameters
        ----------
        labels : sequence of str, optional
            One for each of `xnames`.
        main : str, optional
            The title.
        scale : {"bic", "Cp", "adjr2", "r2"}
            The statistic that orders and shades the models.
        col : sequence of colours, optional
            From the best model's to the worst's.
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        from pyleaps._subsets.plots import plot_models

        return plot_models(
            self._members, self.xnames, read_criterion(self.summary(), scale, "scale"), labels, main, col, ax
        )

    def _read_model_indices(self, id: Any) -> list[int]:
        ids = [] if id is None else np.asarray(id, dtype=object).ravel().tolist()
        count = len(self._members)
        if not ids:
            raise TypeError(f"id must say which model, from 1 to {count}: for example id=summary(fit).best('bic').")
        numbers = [check_int(each, "id") for each in ids]
        for number in numbers:
            if not 1 <= number <= count:
                raise ValueError(
                    f"id counts the summary's rows from 1, as R does: it must be 1 to {count}, not {number}."
                )
        return [number - 1 for number in numbers]

    def _make_coefficient_index(self, row: int) -> pd.Index:
        return pd.Index([self.xnames[column] for column in self._members[row].nonzero()[0].tolist()], dtype=object)

    def _compute_coefficients(self, row: int) -> Floats:
        return solve_least_squares(self._r_factor, self._column_order[self._members[row]])

    def _compute_covariance(self, row: int) -> pd.DataFrame:
        labels = self._make_coefficient_index(row)
        size = len(labels)
        inverse = invert_triangular(
            compute_subset_r_factor(self._r_factor, self._column_order[self._members[row]])[:size, :size]
        )
        variance = self._model_rss[row] / (self.nobs - size) if self.nobs > size else np.nan
        return pd.DataFrame(variance * (inverse @ inverse.T), labels, labels, copy=False)

    def __repr__(self) -> str:
        intercept_count, position = int(self.intercept), np.arange(len(self.xnames))
        forced = np.column_stack([position < self._free_start, position >= self._free_end])
        # R prints the dependent columns after the free ones, and those forced out last.
        printed_columns = np.lexsort((self.lindep & ~forced[:, 1], forced[:, 1]))[intercept_count:]
        max_size = self.nvmax - intercept_count
        if self.lindep.any():
            max_size = min(max_size, int(np.count_nonzero(~self.lindep[intercept_count : self._free_end])))
        lines = ["Subset selection object"]
        if self.call:
            lines.append(f"Call: {self.call!r}")
        lines += [
            f"{len(printed_columns)} Variables {' (and intercept)' * intercept_count}",
            format_matrix(
                forced[printed_columns],
                [self.xnames[column] for column in printed_columns],
                ["Forced in", "Forced out"],
            ),
            f"{self.nbest} subsets of each size up to {max_size}",
            "Selection Algorithm: " + ("'sequential replacement'" if self.method == "seqrep" else self.method),
        ]
        return "\n".join(lines)


@public_result("pyleaps", renamed={"matrix": "_has_outmat", "matrix_logical": "_is_outmat_logical"})
@dataclass(eq=False, repr=False)
class RegsubsetsSummary:
    """The models of a search, a row each, by size and then by residual sum of squares.

    Attributes
    ----------
    rsq, rss, adjr2, cp, bic : (models,) arrays
        R squared, the residual sum of squares, adjusted R squared, Mallows' Cp, and BIC minus the null model's.
    size : (models,) array
        The number of columns, without the intercept.
    id : (models,) array
        The number, from 1, by which `coef`, `vcov` and `predict` identify each model.
    which : (models, columns) DataFrame
        Whether each model has each column.
    outmat : DataFrame or None
        The printed grid.
    obj : Regsubsets
        The fit.

    Examples
    --------
    >>> from pyleaps import regsubsets, summary
    >>> from rcompat import data
    >>> result = summary(regsubsets("mpg ~ .", data("mtcars"), nvmax=4))
    >>> result.rsq.round(3)
    array([0.753, 0.83 , 0.85 , 0.858])
    >>> result.best("bic")
    3
    """

    rsq: Floats
    rss: Floats
    adjr2: Floats
    cp: Floats
    bic: Floats
    size: Ints
    id: Ints
    obj: Regsubsets
    _has_outmat: bool
    _is_outmat_logical: bool

    @functools.cached_property
    def which(self) -> pd.DataFrame:
        """Whether each model has each column. Rows are labelled by size."""
        return pd.DataFrame(self.obj._members[self.id - 1], self.size, make_label_index(self.obj.xnames), copy=False)

    @functools.cached_property
    def outmat(self) -> pd.DataFrame | None:
        """The printed grid, or None if the summary was made with `matrix=False`."""
        if not self._has_outmat:
            return None
        cells, labels, names = self._make_outmat()
        return pd.DataFrame(cells, make_label_index(labels), make_label_index(names))

    @r_function("best")
    def best(self, criterion: str = "bic") -> int:
        """The id of the best model by "bic", "cp", "adjr2", "rsq" or "rss": R's `which.min(summary(fit)$bic)`."""
        return int(self.id[read_criterion(self, criterion, "criterion").find_best_index()])

    def to_frame(self) -> pd.DataFrame:
        """One row for each model, indexed by id: its size, rank within that size, statistics and columns."""
        names = np.array(self.obj.xnames[self.obj.intercept :], dtype=object)
        columns = {"size": self.size, "rank": self._compute_ranks()}
        columns |= {field: getattr(self, field) for field in ("rss", "rsq", "adjr2", "cp", "bic")}
        variables = [tuple(names[row]) for row in self.obj._members[self.id - 1, self.obj.intercept :]]
        return pd.DataFrame({**columns, "variables": variables}, pd.Index(self.id, name="id"))

    @r_function("plot")
    def plot(self, scale: Any = None, *, ax: Any = None) -> Any:
        """Draw criteria against model size, with the best model marked. R has no counterpart.

        Parameters
        ----------
        scale : str or sequence of str, optional
            Any that `best` takes. By default Cp (where it is defined), BIC and adjusted R squared.
        ax : matplotlib Axes, or one for each criterion, optional

        Returns
        -------
        The axes: one for a string, and otherwise an array.
        """
        from pyleaps._subsets.plots import plot_criteria

        if scale is None:
            scale = ["bic", "adjr2"] if np.isnan(self.cp).all() else ["Cp", "bic", "adjr2"]
        criteria = [read_criterion(self, name, "scale") for name in np.asarray(scale, dtype=object).ravel()]
        panels = plot_criteria(self.size, criteria, ax)
        return panels[0] if isinstance(scale, str) else panels

    def _compute_ranks(self) -> Ints:
        return np.arange(len(self.size)) - np.searchsorted(self.size, self.size) + 1

    def _make_outmat(self) -> tuple[np.ndarray, list[str], list[str]]:
        members = self.obj._members[self.id - 1, self.obj.intercept :]
        labels = [
            f"{size}  ( {rank} )" for size, rank in zip(self.size.tolist(), self._compute_ranks().tolist(), strict=True)
        ]
        cells = members if self._is_outmat_logical else np.where(members, "*", " ")
        return cells, labels, self.obj.xnames[self.obj.intercept :]

    def __repr__(self) -> str:
        return f"{self.obj!r}\n{format_matrix(*self._make_outmat()) if self._has_outmat else 'NULL'}"


def _summarize_fit(fit: Regsubsets, all_best: Any, matrix: Any, matrix_logical: Any, df: Any) -> RegsubsetsSummary:
    """Compute the statistics of a fit's models."""
    parameter_counts = fit._members.sum(axis=1)  # including any intercept
    rows = (
        np.arange(len(parameter_counts))
        if check_bool(all_best, "all_best")
        else np.unique(parameter_counts, return_index=True)[1]
    )
    parameter_counts, rss = parameter_counts[rows], fit._model_rss[rows]
    n = fit.nobs if df is None else check_float(df, "df", 1) + fit.intercept
    residual_df = n - len(fit.lindep) + np.count_nonzero(fit.lindep)
    variance = fit.sserr / residual_df if residual_df > 0 and fit.sserr > 0 else np.nan
    rss_ratio = rss / fit.nullrss
    with np.errstate(divide="ignore"):
        bic = n * np.log(rss_ratio) + parameter_counts * np.log(n)
    return RegsubsetsSummary(
        rsq=1 - rss_ratio,
        rss=rss,
        adjr2=1 - rss_ratio * (n - fit.intercept) / np.where(n > parameter_counts, n - parameter_counts, np.nan),
        cp=rss / variance - n + 2 * parameter_counts,
        bic=bic,
        size=parameter_counts - fit.intercept,
        id=rows + 1,
        obj=fit,
        _has_outmat=check_bool(matrix, "matrix"),
        _is_outmat_logical=check_bool(matrix_logical, "matrix_logical"),
    )
