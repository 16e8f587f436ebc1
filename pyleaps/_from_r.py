"""The searches that R's leaps saved, as our result classes. `readRDS` and `load` call these functions."""

import numpy as np

from pyleaps._subsets.result import Regsubsets, RegsubsetsSummary
from rcompat._inputs import Coding
from rcompat._interchange import RValue, read_call
from rcompat._runtime import Bools, Floats, Ints

_UNUSED_RSS = 1e35  # leaps' mark for a slot without a model


def read_regsubsets(value: RValue) -> Regsubsets:
    """The result of `regsubsets`. R keeps no formula, so it predicts from the columns of the model matrix."""
    stored_names, intercept = value["xnames"].data, bool(value["intercept"].to_scalar())
    stored_order = _read_column_order(value, intercept)
    names = [stored_names[index] for index in np.argsort(stored_order)][intercept:]
    # R may have moved dependent columns after the other free ones. Here they keep the user's order.
    free_start, free_end = (
        int(value["first"].to_scalar()) - 1,
        len(stored_names) - int(value["force.out"].to_ints().sum()),
    )
    permutation = np.arange(len(stored_names))
    permutation[free_start:free_end] = free_start + np.argsort(stored_order[free_start:free_end])
    members, model_rss = _read_models(value)
    method = value["method"].to_scalar()
    return Regsubsets(
        call=read_call(value.get("call")) or False,
        xnames=[stored_names[index] for index in permutation],
        intercept=intercept,
        method="seqrep" if "sequential" in method else method,
        nbest=int(value["nbest"].to_scalar()),
        nvmax=int(value["nvmax"].to_scalar()),
        nobs=int(value["nn"].to_scalar()),
        dropped=np.arange(0),
        _members=members[:, permutation],
        _model_rss=model_rss,
        nullrss=value["nullrss"].to_scalar(),
        sserr=value["sserr"].to_scalar(),
        lindep=value["lindep"].to_ints()[permutation] != 0,
        _column_order=stored_order[permutation],
        _free_start=free_start,
        _free_end=free_end,
        _r_factor=_read_r_factor(value, stored_order),
        _coding=Coding(names, len(names)),
    )


def _read_column_order(value: RValue, intercept: bool) -> Ints:
    """The index in the user's matrix of each of `xnames`, which has the forced columns at its ends."""
    if value.get("reorder") is not None:  # the numbers of the predictors, from 1
        return np.concatenate([np.arange(int(intercept)), value["reorder"].to_ints() - 1 + intercept])
    return np.argsort(value["force.out"].to_ints() - value["force.in"].to_ints(), kind="stable")


def _read_models(value: RValue) -> tuple[Bools, Floats]:
    """Each model's columns and RSS. `lopt` lists the columns, from 1, of the models of size 1, 2, ... in turn."""
    rss, subsets = value["ress"].to_floats(), value["lopt"].to_ints()
    is_listed = rss < _UNUSED_RSS
    is_listed[: int(value["first"].to_scalar()) - 1] = False
    is_listed[int(value["nvmax"].to_scalar()) :] = False
    members = np.zeros((is_listed.sum(), len(value["xnames"].data)), dtype=bool)
    for model, (size_index, rank) in zip(members, np.argwhere(is_listed), strict=True):
        start = size_index * (size_index + 1) // 2
        model[subsets[start : start + size_index + 1, rank] - 1] = True
    return members, rss[is_listed]


def _read_r_factor(value: RValue, column_order: Ints) -> Floats:
    """A matrix with the cross-products of the columns, in the user's order, and the response.

    leaps stores the R factor as in Miller's algorithm AS 274: the squared diagonal `d`, the rows of a unit upper
    triangle `rbar` and the response's column `thetab`, all for the columns in the order `vorder`.
    """
    count = len(column_order)
    unit_triangle = np.eye(count + 1)
    unit_triangle[np.triu_indices(count, 1)] = value["rbar"].to_floats()
    unit_triangle[:count, count] = value["thetab"].to_floats()
    scales = np.sqrt(np.append(value["d"].to_floats(), value["sserr"].to_scalar()))
    stored_order = column_order[value["vorder"].to_ints() - 1]
    return np.ascontiguousarray((scales[:, None] * unit_triangle)[:, [*np.argsort(stored_order), count]])


def read_regsubsets_summary(value: RValue) -> RegsubsetsSummary:
    """The result of `summary(regsubsets(...))`, with R's own statistics."""
    fit, outmat = read_regsubsets(value["obj"]), value.get("outmat")
    all_best = len(value["rss"].data) == len(fit._members)
    template = fit.summary(all_best)
    statistics = {
        name: value[name].to_floats().reshape(template.id.shape) for name in ("rsq", "rss", "adjr2", "cp", "bic")
    }
    return RegsubsetsSummary(
        **statistics,
        size=template.size,
        id=template.id,
        obj=fit,
        _has_outmat=outmat is not None,
        _is_outmat_logical=outmat is not None and outmat.type == "logical",
    )
