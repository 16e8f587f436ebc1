"""The fits that R's glmnet and gglasso saved, as our result classes. `readRDS` and `load` call these functions."""

from typing import Any

import numpy as np

from pyglmnet_compat._api.assess import ConfusionTable
from pyglmnet_compat._cv.curves import CvCurve
from pyglmnet_compat._results.cv_fit import CvGlmnetFit, RelaxedCv
from pyglmnet_compat._results.gglasso_fit import CvGglassoFit, GglassoFit
from pyglmnet_compat._results.glmnet_fit import GlmnetFit
from pyglmnet_compat._solver.path import Path
from rcompat._inputs import Coding
from rcompat._interchange import RValue, read_call, read_constant, read_family, read_sparse_matrix
from rcompat._runtime import Floats, Ints

_FAMILIES = {
    "elnet": "gaussian",
    "lognet": "binomial",
    "fishnet": "poisson",
    "multnet": "multinomial",
    "mrelnet": "mgaussian",
    "coxnet": "cox",
}
# The arguments that a refit repeats. If the call gives one as a variable, its value is unknown and must be passed.
_REFIT_ARGUMENTS = {
    *("weights", "alpha", "standardize", "intercept", "exclude", "penalty.factor", "lower.limits", "upper.limits"),
    *("type.gaussian", "type.logistic", "standardize.response", "cox.ties"),
    *("thresh", "maxit", "dfmax", "pmax", "control"),
}


def read_glmnet(value: RValue) -> GlmnetFit:
    """The result of `glmnet`, `relax.glmnet` or `bigGlm`."""
    family = next((_FAMILIES[name] for name in value.classes if name in _FAMILIES), None)
    relaxed, stored = value.get("relaxed"), value["beta"]
    paths = _read_paths([value] if relaxed is None else [value, relaxed], "a0")
    classnames = None if value.get("classnames") is None else value["classnames"].data
    options, refit_needs = _read_options(value)
    fit = GlmnetFit(
        _path=paths[0],
        family=family or read_family(value["family"]),
        _coding=_read_coding(stored.elements[0] if stored.type == "list" else stored),
        nobs=int(value["nobs"].to_scalar()),
        offset=bool(value["offset"].to_scalar()),
        classnames=_read_response_names(stored) if family == "mgaussian" else classnames,
        _class_labels=None if classnames is None else np.array(classnames, dtype=object),
        dropped=np.arange(0),
        _options=options,
        _refit_needs=refit_needs,
        call=read_call(value.get("call")),
    )
    options["family"] = fit.family
    if relaxed is None:
        return fit
    options["relax"] = True
    return fit._with_relaxed(paths[1], _find_nearest(paths[0].lambdas, paths[1].lambdas))


def _read_response_names(beta: RValue) -> list[str]:
    """They are keys of dicts, so a column that `cbind` left unnamed is numbered."""
    return [name or f"y{number}" for number, (name, _) in enumerate(beta.items, 1)]


def _read_options(value: RValue) -> tuple[dict[str, Any], list[str]]:
    """The constant arguments of the call, and the names of those that a refit must be given."""
    is_grouped = value.get("grouped") is not None and value["grouped"].to_scalar()
    options: dict[str, Any] = {"type_multinomial": "grouped" if is_grouped else "ungrouped"}
    refit_needs = ["offset"] if value["offset"].to_scalar() else []
    for name, argument in [] if value.get("call") is None else value["call"].items:
        if name in _REFIT_ARGUMENTS:
            try:
                options[name.replace(".", "_")] = read_constant(argument)
            except ValueError:
                refit_needs.append(name.replace(".", "_"))
    control = {name.replace(".", "_"): setting for name, setting in (options.get("control") or {}).items()}
    control |= {name: options.pop(name) for name in ("thresh", "maxit", "dfmax", "pmax") if name in options}
    return options | {"control": control}, refit_needs


def _read_coding(beta: RValue) -> Coding:
    is_sparse = beta.type == "S4"
    column_count = int(beta.attributes["Dim" if is_sparse else "dim"].data[0])
    names = [*beta.get_dimnames("Dimnames" if is_sparse else "dimnames"), None][0]
    is_unnamed = names == [f"V{number}" for number in range(1, len(names or ()) + 1)]  # R's names for such a matrix
    return Coding(None if is_unnamed else names, column_count)


def _read_coefficients(beta: RValue) -> list[Any]:
    """A sparse array of columns x lambdas for each response."""
    from scipy.sparse import csr_array

    matrices = beta.elements if beta.type == "list" else [beta]
    return [csr_array(read_sparse_matrix(each) if each.type == "S4" else each.to_floats()) for each in matrices]


def _read_paths(fits: list[RValue], intercept_name: str) -> list[Path]:
    """The path of each fit, all with one support so that they can be blended."""
    coefficients = [_read_coefficients(fit["beta"]) for fit in fits]
    support = np.unique(np.concatenate([each.nonzero()[0] for matrices in coefficients for each in matrices]))
    paths = []
    for fit, matrices in zip(fits, coefficients, strict=True):
        lambdas, intercepts, deviance_ratio = fit["lambda"].to_floats(), fit.get(intercept_name), fit.get("dev.ratio")
        shape = (len(matrices), len(lambdas))
        if any(matrix.shape[1] != len(lambdas) for matrix in matrices):
            raise ValueError("its beta and lambda differ in length")
        path = Path(
            lambdas=lambdas,
            intercepts=np.zeros(shape) if intercepts is None else intercepts.to_floats().reshape(shape),
            support=support.astype(np.int64),
            coefficients=np.stack([matrix[support].toarray() for matrix in matrices]),
            deviance_ratio=np.zeros(len(lambdas)) if deviance_ratio is None else deviance_ratio.to_floats(),
            null_deviance=0.0 if deviance_ratio is None else float(fit["nulldev"].to_scalar()),
            pass_count=int(fit["npasses"].to_scalar()),
            error_code=int(fit["jerr"].to_scalar()),
        )
        paths.append(path)
    return paths


def _find_nearest(grid: Floats, values: Any) -> Ints:
    """The index in `grid` of each of `values`."""
    return np.array([np.abs(grid - value).argmin() for value in values], dtype=np.int64)


def _read_choices(value: RValue, prefix: str) -> list[float]:
    return [value[f"{prefix}.{choice}"].to_scalar() for choice in ("min", "1se")]


def _read_curve(value: RValue) -> dict[str, Any]:
    return {"lambda_": value["lambda"].to_floats(), "cvm": value["cvm"].to_floats(), "cvsd": value["cvsd"].to_floats()}


def _read_cv_fields(value: RValue) -> dict[str, Any]:
    return _read_curve(value) | {
        "name": value["name"].to_scalar(),
        "index": _find_nearest(value["lambda"].to_floats(), _read_choices(value, "lambda")) + 1,
    }


def read_cv_glmnet(value: RValue) -> CvGlmnetFit:
    """The result of `cv.glmnet`."""
    preval, foldid, relaxed = value.get("fit.preval"), value.get("foldid"), value.get("relaxed")
    fit_preval: Any = None
    if preval is not None:
        fit_preval = {name: each.to_floats() for name, each in preval.items} or preval.to_floats()
    return CvGlmnetFit(
        **_read_cv_fields(value),
        nzero=value["nzero"].to_ints(),
        glmnet_fit=read_glmnet(value["glmnet.fit"]),
        relaxed=None if relaxed is None else _read_relaxed_cv(relaxed),
        fit_preval=fit_preval,
        foldid=None if foldid is None else foldid.to_ints(),
        call=read_call(value.get("call")),
    )


def _read_relaxed_cv(value: RValue) -> RelaxedCv:
    curves = {
        name: CvCurve(**_read_curve(each), nzero=each["nzero"].to_ints()) for name, each in value["statlist"].items
    }
    gammas = value["gamma"].to_floats()
    gamma_indices = _find_nearest(gammas, _read_choices(value, "gamma"))
    lambda_indices = [
        _find_nearest(list(curves.values())[index].lambda_, [chosen])[0]
        for index, chosen in zip(gamma_indices, _read_choices(value, "lambda"), strict=True)
    ]
    return RelaxedCv(curves, gammas, np.column_stack([lambda_indices, gamma_indices]) + 1)


def read_gglasso(value: RValue) -> GglassoFit:
    """The result of `gglasso`."""
    loss = value.classes[1]
    if loss not in ("ls", "logit"):
        raise ValueError(f"its loss, {loss!r}, is not ported")
    return GglassoFit(
        _path=_read_paths([value], "b0")[0],
        loss=loss,
        _coding=_read_coding(value["beta"]),
        group=value["group"].to_ints(),
        _class_labels=np.array([-1, 1]) if loss == "logit" else None,
        dropped=np.arange(0),
        call=read_call(value.get("call")),
    )


def read_cv_gglasso(value: RValue) -> CvGglassoFit:
    """The result of `cv.gglasso`, which has no call of its own."""
    fit = read_gglasso(value["gglasso.fit"])
    nonzero_counts = fit.df[_find_nearest(fit.lambda_, value["lambda"].to_floats())]
    return CvGglassoFit(**_read_cv_fields(value), nzero=nonzero_counts, gglasso_fit=fit)


def read_confusion_table(value: RValue) -> ConfusionTable:
    """The result of `confusion.glmnet`."""
    counts, predicted, true = value.to_ints(), value.get_labels(0) or [], value.get_labels(1) or []
    return ConfusionTable(counts, predicted, true, counts[np.equal.outer(predicted, true)].sum() / counts.sum())
