"""The result of `cv_glmnet`."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from pyglmnet_compat._cv.curves import CvCurve
from pyglmnet_compat._inputs.keywords import CoefArguments, PredictArguments
from pyglmnet_compat._results.glmnet_fit import GlmnetFit
from rcompat._output import Call, r_function
from rcompat._runtime import Floats, Ints, check_bool, match_arg, public_result, unwrap_single_item
from rcompat._stats import format_anova, format_call_heading, get_print_digits


@dataclass(eq=False, repr=False)
class CvResult(CvCurve):
    """A curve and the two lambdas chosen on it."""

    name: str
    index: Ints  # of lambda_min and lambda_1se, from 1

    @property
    def lambda_min(self) -> float:
        """The lambda with the best cross-validated measure."""
        return float(self.lambda_[self.index[0] - 1])

    @property
    def lambda_1se(self) -> float:
        """The largest lambda whose measure is within one standard error of the best."""
        return float(self.lambda_[self.index[1] - 1])

    def _resolve_s(self, s: Any) -> Any:
        """`s` as numbers. A name becomes the label of its value."""
        if not _is_name(s):
            return s
        name = match_arg(unwrap_single_item(s).replace("_", "."), "s", ["lambda.1se", "lambda.min"])
        return {name: self.lambda_min if name == "lambda.min" else self.lambda_1se}

    def _format_choices(self, call: Call | None, relaxed: "RelaxedCv | None", digits: int | None) -> str:
        """The table of the two chosen points, over gamma too if there is `relaxed`."""
        search = relaxed or RelaxedCv({"": self}, np.ones(1), np.column_stack([self.index, [1, 1]]))
        lambdas, gammas = search.index.T
        columns = [("Gamma", search.gamma[gammas - 1]), ("Index", gammas)] if relaxed else []
        columns += [
            ("Lambda", search._get_chosen("lambda_")),
            ("Index", lambdas),
            ("Measure", search._get_chosen("cvm")),
        ]
        columns += [("SE", search._get_chosen("cvsd")), ("Nonzero", search._get_chosen("nzero"))]
        table = format_anova(columns, ["min", "1se"], get_print_digits(digits))
        return f"{format_call_heading(call)}\nMeasure: {self.name} \n\n{table}"


@public_result("pyglmnet_compat")
@dataclass(eq=False)
class RelaxedCv:
    """Cross-validation over gamma as well as lambda: the `relaxed` field of a `CvGlmnetFit`.

    Attributes
    ----------
    statlist : dict of CvCurve
        The curve of each gamma, under keys such as "g:0.5".
    gamma : array
        The values that were compared, increasing.
    lambda_min, gamma_min, nzero_min
        The best point, and its number of nonzero columns.
    lambda_1se, gamma_1se, nzero_1se
        The same for the most regularized point within one standard error of it.
    index : (2, 2) array
        The positions, from 1, of those two points (rows) among the lambdas and the gammas (columns).

    Examples
    --------
    >>> from pyglmnet_compat import cv_glmnet
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> cv = cv_glmnet("mpg ~ wt + hp + drat", data=cars, foldid=[1, 2, 3, 4] * 8, relax=True)
    >>> list(cv.relaxed.statlist)
    ['g:0', 'g:0.25', 'g:0.5', 'g:0.75', 'g:1']
    """

    statlist: dict[str, CvCurve]
    gamma: Floats
    index: Ints  # rows: min and 1se; columns: lambda and gamma; from 1

    def _get_chosen(self, field: str) -> Any:
        """A field of the curves at the best point and at the one-standard-error point."""
        curves = list(self.statlist.values())
        return np.array([getattr(curves[curve - 1], field)[position - 1] for position, curve in self.index])

    @property
    def lambda_min(self) -> float:
        """The lambda of the best point."""
        return float(self._get_chosen("lambda_")[0])

    @property
    def lambda_1se(self) -> float:
        """The lambda of the one-standard-error point."""
        return float(self._get_chosen("lambda_")[1])

    @property
    def gamma_min(self) -> float:
        """The gamma of the best point."""
        return float(self.gamma[self.index[0, 1] - 1])

    @property
    def gamma_1se(self) -> float:
        """The gamma of the one-standard-error point."""
        return float(self.gamma[self.index[1, 1] - 1])

    @property
    def nzero_min(self) -> int:
        """The number of nonzero columns at the best point."""
        return int(self._get_chosen("nzero")[0])

    @property
    def nzero_1se(self) -> int:
        """The number of nonzero columns at the one-standard-error point."""
        return int(self._get_chosen("nzero")[1])


@public_result("pyglmnet_compat")
@dataclass(eq=False, repr=False)
class CvGlmnetFit(CvResult):
    """A cross-validated path, with the fields of R's cv.glmnet object.

    Attributes
    ----------
    lambda_, cvm, cvsd, cvup, cvlo, nzero : (m,) arrays
        The curve; see `CvCurve`.
    name : str
        The name of the measure.
    lambda_min, lambda_1se : float
        The best lambda, and the largest within one standard error of it.
    index : (2,) array
        Their positions in `lambda_`, from 1.
    glmnet_fit : GlmnetFit
        The fit on all rows.
    relaxed : RelaxedCv or None
        With `relax=True`, the search over gamma.
    fit_preval, foldid
        With `keep=True`, each row's linear predictors from the fit without its fold, and its fold.

    Examples
    --------
    >>> from pyglmnet_compat import cv_glmnet
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> cv = cv_glmnet("mpg ~ wt + hp + drat", data=cars, foldid=[1, 2, 3, 4] * 8)
    >>> list(cv.coef(s="lambda.min").index)
    ['(Intercept)', 'wt', 'hp', 'drat']
    """

    glmnet_fit: GlmnetFit
    relaxed: RelaxedCv | None
    fit_preval: Any
    foldid: Any
    call: Call | None = None

    @r_function("coef", also=CoefArguments.__annotations__)
    def coef(self, s: Any = "lambda.1se", *, gamma: Any = None, **options: Unpack[CoefArguments]) -> Any:
        """The coefficients of the full fit at `s`. R's `coef.cv.glmnet`.

        Parameters
        ----------
        s, gamma, **options
            As in `predict`.

        Returns
        -------
        As `GlmnetFit.coef`: for one `s` and one response, a Series.
        """
        s, gamma = self._resolve_point(s, gamma)
        return self.glmnet_fit.coef(s, gamma=gamma, **options)

    @r_function("predict", also=PredictArguments.__annotations__)
    def predict(
        self, newx: Any = None, s: Any = "lambda.1se", *, gamma: Any = None, **options: Unpack[PredictArguments]
    ) -> Any:
        """Predict from the full fit. R's `predict.cv.glmnet`.

        Parameters
        ----------
        newx : (n, p) matrix
            The new rows. After a formula, pass a data frame here or as `newdata`.
        s : {"lambda.1se", "lambda.min"}, float or sequence
        gamma : {"gamma.1se", "gamma.min"}, float or sequence, optional
            For a relaxed fit. By default, the one chosen together with `s`.
        **options
            The other arguments of `GlmnetFit.predict`, such as `type`.

        Returns
        -------
        As `GlmnetFit.predict`: for one `s` and one response, one value per row.
        """
        lambdas, gamma = self._resolve_point(s, gamma)
        if self.relaxed is not None and _is_name(s):  # R labels these by name, and coefficients by value
            lambdas = dict.fromkeys(self._resolve_s(s), lambdas)
        return self.glmnet_fit.predict(newx, lambdas, gamma=gamma, **options)

    def _resolve_point(self, s: Any, gamma: Any) -> tuple[Any, Any]:
        """`s` and `gamma` as numbers."""
        is_named, s, relaxed = _is_name(s), self._resolve_s(s), self.relaxed
        if relaxed is None:
            return s, 1.0 if gamma is None else gamma
        is_lambda_min = is_named and "lambda.min" in s
        if gamma is None:
            gamma = "gamma.min" if is_lambda_min else "gamma.1se"
        if _is_name(gamma):
            name = match_arg(unwrap_single_item(gamma).replace("_", "."), "gamma", ["gamma.1se", "gamma.min"])
            gamma = relaxed.gamma_min if name == "gamma.min" else relaxed.gamma_1se
        return (relaxed.lambda_min if is_lambda_min else relaxed.lambda_1se) if is_named else s, gamma

    def _share_call(self) -> None:
        assert self.call is not None
        self.glmnet_fit.call = self.call.with_name("glmnet").without_arguments(
            "type.measure", "nfolds", "foldid", "grouped", "keep"
        )
        self.glmnet_fit._share_call()

    @r_function("plot")
    def plot(self, sign_lambda: int = -1, *, se_bands: bool = True, ax: Any = None, **style: Any) -> Any:
        """Draw the measure and its standard error, and return the Axes. R's `plot.cv.glmnet`.

        Dotted lines mark `lambda_min` and `lambda_1se`. A relaxed fit has a curve for each gamma, shaded to one
        standard error if `se_bands`. The other arguments are those of `GlmnetFit.plot`.
        """
        from pyglmnet_compat._results.plots import plot_cv, plot_relaxed_cv

        se_bands = check_bool(se_bands, "se_bands")
        if self.relaxed is None:
            return plot_cv(self, self.index, self.name, sign_lambda, ax, style)
        curves = list(self.relaxed.statlist.values())
        return plot_relaxed_cv(
            curves, self.relaxed.gamma, self.relaxed.index, self.name, sign_lambda, se_bands, ax, style
        )

    def text(self, digits: int | None = None) -> str:
        """The output of R's `print(fit, digits)`."""
        return self._format_choices(self.call, self.relaxed, digits)

    def __repr__(self) -> str:
        return self.text()


def _is_name(value: Any) -> bool:
    """Whether `s` or `gamma` is a name such as "lambda.min", alone or as a one-item list."""
    return isinstance(unwrap_single_item(value), str)
