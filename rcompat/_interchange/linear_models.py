"""R's saved `lm` and `glm` fits, their summaries, and families and anova tables. The numbers are R's own."""

from typing import Any

import numpy as np
import pandas as pd

from rcompat._interchange.convert import read_frame
from rcompat._interchange.elements import count_dropped_rows, read_scalars
from rcompat._interchange.language import read_call
from rcompat._interchange.model_data import ModelReader, read_heading, read_row_labels
from rcompat._interchange.values import RValue
from rcompat._runtime import Floats
from rcompat._stats import AnovaTable, Family, Glm, Lm, as_family
from rcompat._stats.irls import GlmControl
from rcompat._stats.least_squares import LeastSquaresSolution
from rcompat._stats.summary import GlmSummary, LmSummary


def read_family(value: RValue) -> Family:
    """A family by its name and its link's. Its stored functions are ignored."""
    return Family(as_family(value["family"].to_scalar()).family, value["link"].to_scalar())


def read_anova(value: RValue) -> AnovaTable:
    """The table of `anova`, `drop1` or `add1`."""
    frame = read_frame(value)
    return AnovaTable(frame.to_numpy(np.float64, na_value=np.nan), frame.index, frame.columns, read_heading(value))


def read_lm(value: RValue) -> Lm:
    """The result of `lm`, or of `step` on one."""
    fitted = value["fitted.values"].to_floats()
    return Lm(
        **_read_linear_fields(value, ["weights", "offset"]),
        _response=fitted + value["residuals"].to_floats(),
        _eta=fitted,
        _prior_weights=_read_optional_floats(value, "weights"),
    )


def read_glm(value: RValue) -> Glm:
    """The result of `glm`, or of `step` on one."""
    family, eta = read_family(value["family"]), value["linear.predictors"].to_floats().ravel()
    means, response = value["fitted.values"].to_floats().ravel(), _read_optional_floats(value, "y")
    if response is None:  # fitted with y = FALSE
        response = means + value["residuals"].to_floats() * family.mu_eta(eta)
        response = np.where(
            np.abs(response - np.rint(response)) < 1e-12, np.rint(response), response
        )  # 0 and 1 exactly
    control = value["control"]
    return Glm(
        **_read_linear_fields(value, ["weights", "offset", "etastart", "mustart"]),
        **read_scalars(value, "null.deviance", "df.null", "aic", "iter", "converged", "boundary"),
        _response=response,
        _eta=eta,
        _prior_weights=value["prior.weights"].to_floats(),
        _start=None,
        family=family,
        _control=GlmControl(control["epsilon"].to_scalar(), int(control["maxit"].to_scalar())),
        _mu=means,
        _working_weights=value["weights"].to_floats(),
        _deviance=value["deviance"].to_scalar(),
    )


def _read_optional_floats(value: RValue, name: str) -> Floats | None:
    return None if value.get(name) is None else value[name].to_floats().ravel()


def _read_linear_fields(value: RValue, per_row_names: list[str]) -> dict[str, Any]:
    reader = ModelReader(value, per_row_names)
    intercept_count = int(reader.terms.intercept)
    coding, term_indices = reader.build_coding(value["coefficients"].get_strings("names")[intercept_count:])
    return reader.get_common_fields() | {
        "_coding": coding,
        "assign": np.concatenate([np.zeros(intercept_count, np.int64), term_indices + 1]),
        "_solution": _read_solution(value),
        "offset": _read_optional_floats(value, "offset"),
        "df_residual": int(value["df.residual"].to_scalar()),
    }


def _read_solution(value: RValue) -> LeastSquaresSolution:
    """R's pivoted QR has the estimable columns first, and the R factor in its upper triangle."""
    coefficients, rank = np.nan_to_num(value["coefficients"].to_floats()), int(value["rank"].to_scalar())
    if rank == 0:
        return LeastSquaresSolution(coefficients, np.arange(0), np.empty((0, 0)), np.empty((0, len(coefficients))))
    r_factor, pivots = np.triu(value["qr"]["qr"].to_floats()[:rank]), value["qr"]["pivot"].to_ints() - 1
    aliases: Any = np.linalg.solve(r_factor[:, :rank], r_factor[:, rank:][:, np.argsort(pivots[rank:])])
    return LeastSquaresSolution(coefficients, pivots[:rank], r_factor[:, :rank], aliases)


def _read_summary_fields(value: RValue) -> dict[str, Any]:
    table = value["coefficients"]
    return {
        "call": read_call(value.get("call")),
        "_names": value["aliased"].get_strings("names"),
        "_is_aliased": value["aliased"].to_ints() != 0,
        "_table": table.to_floats(),
        "_statistic": (table.get_labels(1) or [])[2][0],
        "_unscaled_covariance": value["cov.unscaled"].to_floats(),
        "df_residual": int(value["df"].data[1]),
        "_dropped_count": count_dropped_rows(value),
        "_prints_correlation": value.get("correlation") is not None,
    }


def read_lm_summary(value: RValue) -> LmSummary:
    """The result of `summary(lm(...))`."""
    index, weights = read_row_labels(value["residuals"]), _read_optional_floats(value, "weights")
    f_value, df_model, _ = (np.nan, 0, 0) if value.get("fstatistic") is None else value["fstatistic"].to_floats()
    return LmSummary(
        **_read_summary_fields(value),
        **read_scalars(value, "r.squared", "adj.r.squared"),
        dispersion=value["sigma"].to_scalar() ** 2,
        _residuals=value["residuals"].to_floats(),
        _index=index,
        _row_names=list(map(str, index)),
        _is_weighted=weights is not None and bool(np.ptp(weights)),
        _f_value=float(f_value),
        _df_model=int(df_model),
    )


def read_glm_summary(value: RValue) -> GlmSummary:
    """The result of `summary(glm(...))`."""
    residuals = value["deviance.resid"]
    return GlmSummary(
        **_read_summary_fields(value),
        **read_scalars(value, "dispersion", "deviance", "null.deviance", "df.null", "aic", "iter"),
        family=read_family(value["family"]),
        deviance_resid=pd.Series(residuals.to_floats(), read_row_labels(residuals)),
    )
