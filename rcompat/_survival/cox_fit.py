"""The fields and methods of a fitted Cox model."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from rcompat._data import Matrix, Surv, align_to_columns, read_column_indices, require_same_order
from rcompat._formula import Terms
from rcompat._inputs import as_factor, as_vector
from rcompat._output import attach_index, format_number, format_pval, make_label_index, r_function
from rcompat._runtime import Bools, Floats, check_bool, check_int, match_arg
from rcompat._stats import LogLikelihood, ModelFit, get_print_digits
from rcompat._survival import cox_predict, cox_summary
from rcompat._survival.concordance import PAIR_KINDS, count_pairs
from rcompat._survival.cox_curves import predict_curves
from rcompat._survival.cox_design import CoxDesign, read_newdata
from rcompat._survival.cox_model import CoxModel
from rcompat._survival.cox_summary import CoxphSummary
from rcompat._survival.curves import SurvivalCurves
from rcompat._survival.limits import check_level, read_limit_options
from rcompat._survival.newton import CoxControl
from rcompat._survival.printing import format_dropped_count
from rcompat._survival.risk_sets import build_group_index, sum_over_risk_sets
from rcompat._survival.sample import SurvivalSample, refuse_unported

_RESIDUAL_TYPES = ("martingale", "deviance", "score", "schoenfeld", "dfbeta", "dfbetas", "scaledsch", "partial")
_UNPORTED_CURVE_ARGUMENTS = ("individual", "id", "start_time", "influence", "time0")


@dataclass(eq=False, repr=False, kw_only=True)
class CoxFit(ModelFit):
    """All of `Coxph` but refitting. That class describes the attributes."""

    var: Floats
    naive_var: Floats | None
    loglik: Floats
    score: float
    rscore: float | None
    wald_test: float
    iter: int
    method: str
    _design: CoxDesign
    _sample: SurvivalSample
    _offset: Floats | None
    _estimates: Floats  # 0 where aliased
    _means: Floats
    _predictor: Floats
    _robust: bool | None  # as it was passed
    _control: CoxControl
    # R's own values, in a fit that R saved: it may lack the strata that computing them needs.
    _saved_concordance: pd.Series | None = None
    _saved_residuals: Floats | None = None

    @property
    def terms(self) -> Terms:
        """R's terms object. Its `labels` name the model's terms."""
        return self._design.terms

    @property
    def coefficients(self) -> pd.Series:
        """The coefficients by name, NaN where aliased."""
        return pd.Series(np.where(self._is_aliased, np.nan, self._estimates), make_label_index(self._design.names))

    @property
    def means(self) -> pd.Series:
        """The value of each column at which the linear predictor is zero."""
        return pd.Series(self._means.copy(), make_label_index(self._design.names))

    @property
    def n(self) -> int:
        """The number of rows used."""
        return len(self._predictor)

    @property
    def nevent(self) -> int:
        """The number of rows with an event."""
        return int(self._sample.status.sum())

    @property
    def linear_predictors(self) -> Any:
        """The centered linear predictor of the rows used, with the offset."""
        return self._label_rows(self._predictor)

    @property
    def residuals(self) -> Any:
        """R's field: the martingale residuals of the rows used. `resid` gives every type."""
        if self._saved_residuals is not None:
            return self._label_rows(self._saved_residuals)
        return self._label_rows(cox_predict.compute_row_residuals(self._build_model(), "martingale"))

    @property
    def concordance(self) -> pd.Series:
        """The counts of pairs, Harrell's C ("concordance") and its standard error ("std")."""
        if self._saved_concordance is not None:
            return self._saved_concordance.copy()
        pairs = count_pairs(self._sample, self._predictor)
        values = [*pairs.counts.sum(axis=0), pairs.concordance, np.linalg.norm(pairs.influence)]
        return pd.Series(values, [*PAIR_KINDS, "concordance", "std"])

    @property
    def x(self) -> pd.DataFrame:
        """The model matrix."""
        return pd.DataFrame(self._build_columns().T, self._source.get_index(self._rows), self._design.names)

    @property
    def y(self) -> Surv:
        """The response of the rows used."""
        return self._sample.to_surv()

    @property
    def weights(self) -> Floats | None:
        """The weights of the rows used, unless they are all 1."""
        return self._sample.weights.copy() if (self._sample.weights != 1).any() else None

    @r_function("coef")
    def coef(self, complete: bool = True) -> pd.Series:
        """Return the coefficients by name. Aliased ones are NaN, or omitted unless `complete`."""
        return self.coefficients if check_bool(complete, "complete") else self.coefficients[~self._is_aliased]

    @r_function("vcov")
    def vcov(self, complete: bool = True) -> pd.DataFrame:
        """Return the covariance of the coefficients. Aliased ones are zero, as in R, or omitted unless `complete`."""
        table = pd.DataFrame(self.var.copy(), self._design.names, self._design.names)
        return table if check_bool(complete, "complete") else table.loc[~self._is_aliased, ~self._is_aliased]

    def fitted(self) -> Any:
        """Return the linear predictor of the rows used, as R's `fitted` does."""
        return self.linear_predictors

    @r_function("summary")
    def summary(self, conf_int: float = 0.95, scale: Any = 1) -> CoxphSummary | Self:
        """Compute the tests and the hazard ratios with their limits.

        Parameters
        ----------
        conf_int : float or False
            The level of the confidence limits.
        scale : float or (p,) array
            The change in each column for which the coefficient and hazard ratio are reported.

        Returns
        -------
        CoxphSummary, or as in R the fit itself if it has no coefficients
        """
        if not len(self._estimates):
            return self
        names = self._design.names
        scale = [scale] * len(names) if np.isscalar(scale) else align_to_columns(scale, "scale", names)
        scales = as_vector(scale, "scale", len(names))
        coefficients, errors = self.coefficients * scales, np.sqrt(self.var.diagonal()) * scales
        limits = (
            None
            if conf_int is False
            else cox_summary.tabulate_hazard_ratios(coefficients, errors, check_level(conf_int))
        )
        wald_test = cox_summary.make_test(self.wald_test, self._rank)
        wald_test["test"] = round(self.wald_test, 2)
        return CoxphSummary(
            call=self.call,
            n=self.n,
            nevent=self.nevent,
            loglik=self.loglik.copy(),
            coefficients=self._tabulate_coefficients(scales),
            conf_int=limits,
            logtest=self._test_likelihood_ratio(),
            waldtest=wald_test,
            sctest=cox_summary.make_test(self.score, self._rank),
            robscore=None if self.rscore is None else cox_summary.make_test(self.rscore, self._rank),
            concordance=self.concordance.iloc[-2:].set_axis(["C", "se(C)"]),
            _dropped_count=len(self.dropped),
        )

    @r_function("predict")
    def predict(
        self,
        newdata: Any = None,
        type: str = "lp",
        se_fit: bool = False,
        *,
        terms: Any = None,
        reference: str | None = None,
    ) -> Any:
        """Predict as R's `predict.coxph` does.

        Parameters
        ----------
        newdata : data frame, optional
            By default the rows of the fit. A row with a missing value gets NaN.
        type : {"lp", "risk", "expected", "terms", "survival"}
            The linear predictor; its exponential; the expected number of events in the row's own time at risk, for
            which `newdata` needs the response too; a column for each term; or exp(-expected).
        se_fit : bool
            Return a dict of "fit" and "se_fit".
        terms : names or numbers (from 1), optional
            With `type="terms"`, the terms to report.
        reference : {"strata", "sample", "zero"}
            Center each column at its mean in the row's stratum, at `means` (the default for "terms"), or not at all.

        Returns
        -------
        Series or DataFrame if the data is pandas, otherwise an array; or a dict of two
        """
        kind = match_arg(type, "type", ("lp", "risk", "expected", "terms", "survival"))
        if reference is None:
            reference = "sample" if kind == "terms" else "strata"
        reference = match_arg(reference, "reference", ("strata", "sample", "zero"))
        se_fit, model = check_bool(se_fit, "se_fit"), self._build_model()
        table = None if newdata is None else read_newdata(newdata)
        labels = None
        if kind == "terms":
            labels = list(self._design.term_columns)
            if terms is not None:
                labels = [labels[index] for index in read_column_indices(terms, "terms", labels)]
        values, errors = cox_predict.predict(model, table, kind, reference, se_fit, labels or [])

        def label(array: Any) -> Any:
            return self._label_rows(array, labels, True) if table is None else attach_index(array, table.index, labels)

        return {"fit": label(values), "se_fit": label(errors)} if se_fit else label(values)

    @r_function("residuals")
    def resid(self, type: str | None = None, collapse: Any = None, weighted: bool | None = None) -> Any:
        """Compute residuals as R's `residuals.coxph` does.

        Parameters
        ----------
        type : {"martingale", "deviance", "score", "schoenfeld", "dfbeta", "dfbetas", "scaledsch", "partial"}
        collapse : labels, optional
            One for each row of the result, which is then summed within each label.
        weighted : bool, optional
            Multiply by the case weights. By default only for "dfbeta" and "dfbetas".

        Returns
        -------
        Series or DataFrame if the data is pandas, otherwise an array
            Schoenfeld residuals have a row for each event, indexed by its time. As in R, a model with one
            coefficient gives one dimension.
        """
        kind = match_arg(type or "martingale", "type", _RESIDUAL_TYPES)
        weighted = kind.startswith("dfbeta") if weighted is None else check_bool(weighted, "weighted")
        model, names = self._build_model(), self._design.names
        columns = names if len(names) != 1 and kind not in ("martingale", "deviance") else None
        if kind in ("schoenfeld", "scaledsch"):
            if collapse is not None:
                raise ValueError("collapse does not apply to Schoenfeld residuals, which belong to event times.")
            times, values = cox_predict.compute_event_residuals(model, kind == "scaledsch", weighted)
            index = pd.Index(times) if self._source.has_index else None
            return attach_index(values if columns is not None else values[:, 0], index, columns)
        values = cox_predict.compute_row_residuals(model, "martingale" if kind in ("deviance", "partial") else kind)
        values = (values.T * self._sample.weights).T if weighted else values
        if kind == "partial":
            columns = list(self._design.term_columns)
            values = values[:, None] + cox_predict.predict(model, None, "terms", "sample", False, columns)[0]
        elif columns is None:
            values = values.reshape(self.n)
        if collapse is not None:
            return self._collapse_residuals(values, columns, collapse, kind == "deviance")
        if kind == "deviance":
            values = cox_predict.convert_to_deviance(values, self._sample.status)
        return self._label_rows(values, columns, padded=True)

    def _collapse_residuals(self, values: Floats, columns: list[str] | None, collapse: Any, is_deviance: bool) -> Any:
        values = np.asarray(self._label_rows(values, columns, padded=True))
        labelled_status = self._label_rows(self._sample.status, padded=True)
        require_same_order(collapse, "collapse", getattr(labelled_status, "index", None))
        status = np.asarray(labelled_status)
        groups = as_factor(collapse, "collapse", len(status))
        index = build_group_index(groups.codes, len(groups.levels))
        sums = sum_over_risk_sets(index, np.ones(len(status)), values.T).T
        if is_deviance:
            sums = cox_predict.convert_to_deviance(sums, np.bincount(groups.codes, status, len(sums)))
        return attach_index(sums, pd.Index(groups.labels), columns)

    @r_function("survfit", also=_UNPORTED_CURVE_ARGUMENTS)
    def survfit(
        self,
        newdata: Any = None,
        se_fit: bool = True,
        conf_int: float = 0.95,
        *,
        stype: int = 2,
        ctype: int | None = None,
        conf_type: str = "log",
        censor: bool = True,
        **unported: Any,
    ) -> SurvivalCurves:
        """Predict survival curves. `rcompat.survival.survfit` describes the arguments."""
        refuse_unported("survfit", None, None, unported, _UNPORTED_CURVE_ARGUMENTS)
        efron = self.method == "efron" if ctype is None else check_int(ctype, "ctype", 1, 2) == 2
        limits, is_product_limit = read_limit_options(se_fit, conf_int, conf_type), check_int(stype, "stype", 1, 2) == 1
        censor = check_bool(censor, "censor")
        return predict_curves(self._build_model(), newdata, limits, is_product_limit, efron, censor)

    def text(self, digits: int | None = None) -> str:
        """Return what R's `print(fit, digits=)` shows."""
        digits = get_print_digits(digits)
        if not len(self._estimates):
            counts = f"n={self.n} ({format_dropped_count(len(self.dropped))})" if len(self.dropped) else f"n= {self.n} "
            likelihood = format_number(self.loglik[0], None)
            return f"Call:  {self.call!r}\n\nNull model\n  log likelihood= {likelihood} \n  {counts}"
        table, test = self._tabulate_coefficients(1.0).rename(columns={"Pr(>|z|)": "p"}), self._test_likelihood_ratio()
        statistic, p_value = cox_summary.format_rounded(test["test"], 2, digits), format_pval([test["pvalue"]], digits)
        lines = ["Call:", repr(self.call), "", cox_summary.format_coefficients(table, digits, stars=False), ""]
        lines.append(f"Likelihood ratio test={statistic}  on {self._rank} df, p={p_value[0]}")
        return "\n".join([*lines, cox_summary.format_counts(self.n, self.nevent, len(self.dropped))])

    def __repr__(self) -> str:
        return self.text()

    @property
    def _naive_covariance(self) -> Floats:
        return self.var if self.naive_var is None else self.naive_var

    @property
    def _is_aliased(self) -> Bools:
        return self._naive_covariance.diagonal() == 0

    @property
    def _rank(self) -> int:
        return int(np.count_nonzero(~self._is_aliased))

    def _tabulate_coefficients(self, scales: Floats | float) -> pd.DataFrame:
        naive_errors = None if self.naive_var is None else np.sqrt(self.naive_var.diagonal()) * scales
        errors = np.sqrt(self.var.diagonal()) * scales
        return cox_summary.tabulate_coefficients(self.coefficients * scales, errors, naive_errors)

    def _test_likelihood_ratio(self) -> pd.Series:
        return cox_summary.make_test(2 * (self.loglik[-1] - self.loglik[0]), self._rank)

    def _build_columns(self) -> Floats:
        return self._design.build_columns(self._source.build_frame(self.terms))

    def _build_model_matrix(self) -> Matrix:
        return Matrix(self._build_columns().T, self._design.names, self._source.get_index(self._rows))

    def _build_model(self) -> CoxModel:
        return CoxModel(
            design=self._design,
            sample=self._sample,
            offset=np.zeros(self.n) if self._offset is None else self._offset,
            efron=self.method == "efron",
            coefficients=self._estimates,
            means=self._means,
            covariance=self.var,
            naive_covariance=self._naive_covariance,
            predictor=self._predictor,
            build_columns=self._build_columns,
        )

    def _compute_log_likelihood(self) -> LogLikelihood:
        return LogLikelihood(float(self.loglik[-1]), self._rank, self.nevent)

    def _count_observations(self) -> int:
        return self.nevent

    def _extract_aic(self, scale: float, k: float) -> tuple[int, float]:
        return self._rank, float(-2 * self.loglik[-1] + k * self._rank)
