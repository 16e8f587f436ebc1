"""The results that R's survival package saved. The numbers are R's own."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from rcompat._data import Surv
from rcompat._interchange.elements import count_dropped_rows, read_floats, read_labelled, read_scalars
from rcompat._interchange.language import read_call
from rcompat._interchange.model_data import ModelReader
from rcompat._interchange.values import RValue
from rcompat._interchange.vectors import read_elements, read_surv
from rcompat._survival.concordance_result import Concordance
from rcompat._survival.cox_design import build_design
from rcompat._survival.cox_summary import CoxphSummary
from rcompat._survival.cox_zph import CoxZph
from rcompat._survival.coxph import Coxph
from rcompat._survival.curve_summary import SurvivalCurvesSummary
from rcompat._survival.curves import SurvivalCurves
from rcompat._survival.newton import CoxControl
from rcompat._survival.sample import (
    SampleWithoutStrata,
    SurvivalSample,
    find_strata_variables,
    make_sample,
    read_sample,
)
from rcompat._survival.survdiff import SurvivalDifference

_CURVE_VECTORS = ("time", "n.risk", "n.event", "n.censor", "cumhaz", "std.err", "std.chaz", "lower", "upper")


def read_coxph(value: RValue) -> Coxph:
    """The result of `coxph`, or of `step` on one."""
    reader = ModelReader(value, ["weights"], drops_unused_levels=False)
    design, coding, _ = build_design(reader.build_placeholder_frame(Surv([1.0], [1])), reader.terms)
    estimates = read_labelled(value, "coefficients")
    if estimates is None:  # a null model
        estimates = pd.Series(dtype=float)
    if len(estimates) != len(design.names):
        raise ValueError(f"it has {len(estimates)} coefficients, but its formula gives {len(design.names)} columns")
    count, timefix = len(estimates), value.get("timefix") is None or value["timefix"].to_scalar()
    arrays = read_floats(value, "var", "naive.var", "means", "loglik", "offset", "linear.predictors", "residuals")
    statistics = read_scalars(value, "score", "rscore", "wald.test", "iter")
    robust = value["call"].get("robust")
    if reader.terms.offsets and arrays["offset"] is None:  # it is in the model frame, or else unknown
        arrays["offset"] = np.full(len(arrays["residuals"]), np.nan)
        if value.get("model") is not None:
            arrays["offset"] = reader.source.build_frame(reader.terms).per_row["offset"]
    return Coxph(
        **reader.get_common_fields(),
        _coding=coding,
        var=arrays["var"].reshape(count, count) if count else np.empty((0, 0)),
        naive_var=arrays["naive_var"],
        loglik=arrays["loglik"],
        score=statistics["score"] or 0.0,
        rscore=statistics["rscore"],
        wald_test=statistics["wald_test"] or 0.0,
        iter=statistics["iter"] or 0,
        method=value["method"].to_scalar(),
        _design=dataclasses.replace(design, names=estimates.index.tolist()),
        _sample=_read_sample(value, reader, timefix),
        _offset=arrays["offset"],
        _estimates=np.nan_to_num(estimates.to_numpy()),
        _means=arrays["means"] if count else np.empty(0),
        _predictor=arrays["linear_predictors"],
        _robust=None if robust is None else arrays["naive_var"] is not None,
        _control=CoxControl(timefix=timefix),
        _saved_concordance=read_labelled(value, "concordance"),
        _saved_residuals=arrays["residuals"],
    )


def _read_sample(value: RValue, reader: ModelReader, timefix: bool) -> SurvivalSample:
    """R stores each row's stratum only with `model = TRUE`."""
    if value["method"].to_scalar() == "exact" or any(map(value["call"].get, ("cluster", "id", "tt"))):
        raise ValueError("exact ties, cluster, id and tt are not ported")
    if value.get("model") is not None:
        return read_sample(reader.source.build_frame(reader.terms), reader.terms, timefix)
    sample = make_sample(read_surv(value["y"]), read_floats(value, "weights")["weights"], None, timefix)
    return SampleWithoutStrata(**vars(sample)) if find_strata_variables(reader.terms) else sample


def _read_tables(value: RValue, *names: str) -> dict[str, Any]:
    return {name.replace(".", "_"): read_labelled(value, name) for name in names}


def _read_provenance(value: RValue) -> dict[str, Any]:
    return {"call": read_call(value.get("call")), "_dropped_count": count_dropped_rows(value)}


def read_coxph_summary(value: RValue) -> CoxphSummary:
    """The result of `summary(coxph(...))`."""
    return CoxphSummary(
        **_read_provenance(value),
        **_read_tables(value, "coefficients", "conf.int", "logtest", "waldtest", "sctest", "robscore", "concordance"),
        n=int(value["n"].to_scalar()),
        nevent=int(value["nevent"].to_scalar()),
        loglik=value["loglik"].to_floats(),
    )


def _read_curve_fields(value: RValue) -> dict[str, Any]:
    counts = value["n"].to_ints()
    return {
        **_read_provenance(value),
        **read_floats(value, *_CURVE_VECTORS),
        **read_scalars(value, "conf.int", "conf.type"),
        "n": counts if len(counts) > 1 else int(counts[0]),
    }


def read_survfit(value: RValue) -> SurvivalCurves:
    """The result of `survfit` on a formula, a `coxph` fit or a glmnet fit."""
    survival, strata = value["surv"].to_floats(), read_labelled(value, "strata")
    fields = _read_curve_fields(value)
    if fields["cumhaz"] is None:
        fields["cumhaz"] = -np.log(survival)
    return SurvivalCurves(
        **fields,
        strata=None if strata is None else strata.astype(np.int64),
        names=_name_curves(value["surv"], [] if strata is None else strata.index),
        logse=value.get("logse") is None or value["logse"].to_scalar(),
        t0=float(read_scalars(value, "t0")["t0"] or 0),
        _surv=survival,
    )


def _name_curves(survival: RValue, strata: Iterable[str]) -> list[str]:
    if len(survival.shape) == 1:
        return list(strata) or ["1"]
    columns = survival.get_labels(1) or [str(number + 1) for number in range(survival.shape[1])]
    return [f"{stratum}, {column}" for column in columns for stratum in strata] or columns


def read_survfit_summary(value: RValue) -> SurvivalCurvesSummary:
    """The result of `summary(survfit(...))`."""
    table, strata = read_labelled(value, "table"), value.get("strata")
    return SurvivalCurvesSummary(
        **_read_curve_fields(value),
        surv=value["surv"].to_floats(),
        strata=None if strata is None else read_elements(strata),
        table=table.to_frame().T if isinstance(table, pd.Series) else table,
    )


def read_survdiff(value: RValue) -> SurvivalDifference:
    """The result of `survdiff`."""
    arrays, strata = read_floats(value, "obs", "exp", "var"), read_labelled(value, "strata")
    expected_counts = arrays["exp"].reshape(len(arrays["exp"]), -1).sum(axis=1)
    return SurvivalDifference(
        **_read_provenance(value),
        **arrays,
        n=read_labelled(value, "n").astype(np.int64),
        chisq=value["chisq"].to_scalar(),
        df=int(np.count_nonzero(expected_counts)) - 1,
        pvalue=value["pvalue"].to_scalar(),
        strata=None if strata is None else strata.astype(np.int64),
    )


def read_cox_zph(value: RValue) -> CoxZph:
    """The result of `cox.zph`."""
    arrays = read_floats(value, "time", "x", "var")
    return CoxZph(
        **arrays,
        table=read_labelled(value, "table"),
        y=read_labelled(value, "y").set_axis(arrays["time"]),
        transform=value["transform"].to_scalar(),
        call=read_call(value.get("call")),
    )


def read_concordance(value: RValue) -> Concordance:
    """The result of `concordance`."""
    is_single = len(value["concordance"].data) == 1
    estimates = read_scalars(value, "concordance", "var", "cvar") if is_single else read_floats(value, "var", "cvar")
    return Concordance(
        **_read_provenance(value),
        **estimates | _read_tables(value, "count", *[] if is_single else ["concordance"]),
        n=int(value["n"].to_scalar()),
    )
