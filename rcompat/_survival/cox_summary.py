"""The summary of a Cox model, and the tables that it shares with the printed fit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rcompat._output import Call, format_matrix, format_number, format_pval, round_like_r
from rcompat._runtime import Floats, public_result
from rcompat._stats import format_estimate_table, get_print_digits
from rcompat._survival.limits import compute_normal_quantile
from rcompat._survival.printing import compute_chisq_p_values, format_dropped_count

_ROBUST_NOTE = """
  (Note: the likelihood ratio and score tests assume independence of
     observations within a cluster, the Wald and robust score tests do not)."""


@public_result("rcompat.survival")
@dataclass(eq=False, repr=False, kw_only=True)
class CoxphSummary:
    """The result of `summary(coxph(...))`.

    Attributes
    ----------
    coefficients : DataFrame
        The columns "coef", "exp(coef)", "se(coef)", perhaps "robust se", "z" and "Pr(>|z|)".
    conf_int : DataFrame or None
        The hazard ratios, their inverses and their confidence limits.
    logtest, waldtest, sctest : Series
        The likelihood ratio, Wald and score tests, each as "test", "df" and "pvalue".
    robscore : Series or None
        The robust score test, if `used_robust`.
    concordance : Series
        "C" and "se(C)".
    rsq : Series
        Cox and Snell's "rsq", and its largest possible value "maxrsq".
    loglik : (2,) array
    n, nevent : int

    Examples
    --------
    >>> from rcompat import data, summary
    >>> from rcompat.survival import coxph
    >>> fit = coxph("Surv(qsec, am) ~ wt", data("mtcars"))
    >>> list(summary(fit).conf_int.columns)
    ['exp(coef)', 'exp(-coef)', 'lower .95', 'upper .95']
    """

    call: Call | None
    n: int
    nevent: int
    loglik: Floats
    coefficients: pd.DataFrame
    conf_int: pd.DataFrame | None
    logtest: pd.Series
    waldtest: pd.Series
    sctest: pd.Series
    robscore: pd.Series | None
    concordance: pd.Series
    _dropped_count: int

    @property
    def used_robust(self) -> bool:
        """Whether the tests and limits use the robust variance."""
        return self.robscore is not None

    @property
    def rsq(self) -> pd.Series:
        """Cox and Snell's pseudo R-squared, and its largest possible value."""
        exponents = np.array([-self.logtest["test"], 2 * self.loglik[0]]) / self.n
        return pd.Series(1 - np.exp(exponents), ["rsq", "maxrsq"])

    def coef(self) -> pd.DataFrame:
        """Return the table of coefficients, as R's `coef(summary(fit))` does."""
        return self.coefficients

    def text(self, digits: int | None = None) -> str:
        """Return what R's `print(summary, digits=)` shows."""
        digits = get_print_digits(digits)
        lines = ["Call:", repr(self.call), "", "  " + format_counts(self.n, self.nevent, self._dropped_count), ""]
        lines += [format_coefficients(self.coefficients, digits, stars=True), ""]
        if (limits := self.conf_int) is not None:
            lines += [format_matrix(limits.to_numpy(), limits.index, limits.columns, digits=digits), ""]
        concordance, error = (format_rounded(value, 3, digits) for value in self.concordance)
        lines.append(f"Concordance= {concordance}  (se = {error} )")
        tests = {"Likelihood ratio test": self.logtest, "Wald test": self.waldtest, "Score (logrank) test": self.sctest}
        for title, test in tests.items():
            statistic, p_value = _format_test(test, digits)
            lines.append(f"{title:21}= {statistic}  on {test['df']:.0f} df,   p={p_value}")
        if self.robscore is not None:
            statistic, p_value = _format_test(self.robscore, digits)
            lines[-1] += f",   Robust = {statistic}  p={p_value}"
        return "\n".join([*lines, _ROBUST_NOTE if self.used_robust else ""])

    def __repr__(self) -> str:
        return self.text()


def _format_test(test: pd.Series, digits: int) -> tuple[str, str]:
    return format_rounded(test["test"], 2, digits), format_pval([test["pvalue"]], max(1, digits - 4))[0]


def format_rounded(value: float, decimals: int, digits: int) -> str:
    """Round to `decimals`, and show at most `digits` significant digits."""
    return format_number(float(round_like_r(value, decimals)), digits)


def format_counts(row_count: int, event_count: int, dropped_count: int) -> str:
    """Format the numbers of rows and events, and the note on rows with missing values."""
    note = f"\n   ({format_dropped_count(dropped_count)})" if dropped_count else ""
    return f"n= {row_count}, number of events= {event_count} {note}"


def format_coefficients(table: pd.DataFrame, digits: int, stars: bool) -> str:
    is_aliased = table["coef"].isna().to_numpy()
    return format_estimate_table(table.to_numpy(), is_aliased, list(table.index), list(table.columns), digits, stars)


def make_test(statistic: float, df: int) -> pd.Series:
    """Label a chi-squared test as R does."""
    return pd.Series([statistic, df, compute_chisq_p_values(statistic, df)], ["test", "df", "pvalue"], dtype=float)


@np.errstate(all="ignore")
def tabulate_coefficients(coefficients: pd.Series, errors: Floats, naive_errors: Floats | None) -> pd.DataFrame:
    """Return the Wald test of each coefficient. If there are `naive_errors`, `errors` are the robust ones."""
    estimates = coefficients.to_numpy()
    columns = {"coef": estimates, "exp(coef)": np.exp(estimates)}
    columns |= {"se(coef)": errors} if naive_errors is None else {"se(coef)": naive_errors, "robust se": errors}
    statistics = estimates / errors
    columns |= {"z": statistics, "Pr(>|z|)": compute_chisq_p_values(statistics**2, 1)}
    return pd.DataFrame(columns, coefficients.index)


@np.errstate(over="ignore")
def tabulate_hazard_ratios(coefficients: pd.Series, errors: Floats, level: float) -> pd.DataFrame:
    """Return the hazard ratios with their confidence limits."""
    estimates, margins = coefficients.to_numpy(), compute_normal_quantile(level) * errors
    percent = format_rounded(100 * level, 2, 15)
    exponents = np.column_stack([estimates, -estimates, estimates - margins, estimates + margins])
    columns = ["exp(coef)", "exp(-coef)", f"lower .{percent}", f"upper .{percent}"]
    return pd.DataFrame(np.exp(exponents), coefficients.index, columns)
