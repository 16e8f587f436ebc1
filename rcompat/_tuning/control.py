"""`trainControl`, and the resamples that it describes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rcompat._inputs import as_vector
from rcompat._output import r_function
from rcompat._random.sample import sample
from rcompat._random.stream import stream
from rcompat._runtime import Ints, check_bool, check_int, match_arg, public_result, require_memory, warn_user
from rcompat._tuning.metrics import twoClassSummary
from rcompat._tuning.splits import createFolds, createMultiFolds, make_split_names, name_splits

_MAX_SEED = 2**31 - 1
# caret's other arguments, each with the default that is accepted because it changes nothing.
_UNSUPPORTED_ARGUMENTS: dict[str, Any] = {
    **{"p": 0.75, "search": "grid", "horizon": 1, "fixedWindow": True, "skip": 0, "timingSamps": 0, "trim": False},
    **dict.fromkeys(("initialWindow", "preProcOptions", "sampling", "indexFinal", "predictionBounds")),
    **dict.fromkeys(("seeds", "adaptive")),
}


def require_supported(value: Any, argument: str, choices: Sequence[str]) -> str:
    """Return `value` if it is one of `choices`. Otherwise refuse it by name."""
    if isinstance(value, str) and value in choices:
        return value
    shown = repr(value) if np.isscalar(value) or value is None else getattr(value, "__name__", type(value).__name__)
    raise ValueError(
        f"{argument}={shown} is not supported. The choices are {', '.join(map(repr, choices))}; "
        "for anything else use scikit-learn."
    )


@public_result("rcompat.caret")
@dataclass(eq=False, frozen=True, kw_only=True)
class TrainControl:
    """The result of `trainControl`.

    Attributes
    ----------
    method, number, repeats, verboseIter, returnResamp, savePredictions, classProbs, selectionFunction, allowParallel
        The arguments of `trainControl`.
    summaryFunction : {"defaultSummary", "twoClassSummary"}
    index, indexOut : dict or None
        The training and held-out row indices of each resample, from 0. In a fit's `control` they are those that were
        used, except after "LOOCV".

    Examples
    --------
    >>> trainControl("cv").number
    10
    """

    method: str
    number: int
    repeats: int | None
    verboseIter: bool
    returnResamp: str
    savePredictions: str
    classProbs: bool
    summaryFunction: str
    selectionFunction: str
    index: dict[str, Ints] | None
    indexOut: dict[str, Ints] | None
    allowParallel: bool

    def __repr__(self) -> str:
        shown = {name: value for name, value in vars(self).items() if not name.startswith("index")}
        return f"trainControl({', '.join(f'{name}={value!r}' for name, value in shown.items())})"


@r_function("trainControl", also=_UNSUPPORTED_ARGUMENTS)
def trainControl(
    method: str = "boot",
    number: int | None = None,
    repeats: int | None = None,
    *,
    verboseIter: bool = False,
    returnData: bool = True,
    returnResamp: str = "final",
    savePredictions: bool | str = False,
    classProbs: bool = False,
    summaryFunction: Any = None,
    selectionFunction: str = "best",
    index: Any = None,
    indexOut: Any = None,
    allowParallel: bool = True,
    **unsupported: Any,
) -> TrainControl:
    """Describe how `train` resamples, scores and selects.

    Parameters
    ----------
    method : {"boot", "cv", "repeatedcv", "LOOCV"}
    number : int, optional
        The number of folds (10) or of bootstrap resamples (25).
    repeats : int, default 1
        For "repeatedcv".
    verboseIter : bool
        Print caret's log of the fits, which then run on one thread.
    returnData : bool
        Has no effect.
    returnResamp : {"final", "all", "none"}
        Whose scores the fit's `resample` holds: those of the selected model, or of all.
    savePredictions : bool or {"final", "all", "none"}
        Whose held-out predictions the fit's `pred` holds.
    classProbs : bool
        Whether resamples predict class probabilities, as `twoClassSummary` requires.
    summaryFunction : twoClassSummary, optional
        By default the measures are those of `postResample`.
    selectionFunction : {"best", "oneSE"}
        The model with the best score, or the simplest within one standard error of it.
    index, indexOut : dict or list of vectors, optional
        The training and the held-out rows of each resample, from 0, as `createFolds` returns them. By default a
        resample holds out the rows that it does not train on.
    allowParallel : bool
        Whether to use threads. Results do not depend on it.
    **unsupported
        caret's other arguments are refused by name.

    Returns
    -------
    TrainControl

    Examples
    --------
    >>> trainControl("repeatedcv", number=5, repeats=3).repeats
    3
    """
    method = require_supported(method, "method", ("boot", "cv", "repeatedcv", "LOOCV"))
    for name, value in unsupported.items():
        if not ((value is None or np.isscalar(value)) and value == _UNSUPPORTED_ARGUMENTS[name]):
            shown = f"{name}={value!r}" if np.isscalar(value) else name
            raise ValueError(f"trainControl() does not support {shown}. Use scikit-learn for it.")
    has_folds = method in ("cv", "repeatedcv")
    if repeats is not None and method != "repeatedcv":
        warn_user(f'repeats has no effect with method={method!r}. To repeat the folds, pass method="repeatedcv".')
    if not isinstance(savePredictions, str):
        savePredictions = "all" if check_bool(savePredictions, "savePredictions") else "none"
    check_bool(returnData, "returnData")
    summary_name = "twoClassSummary" if summaryFunction is twoClassSummary else summaryFunction or "defaultSummary"
    control = TrainControl(
        method=method,
        number=(10 if has_folds else 25) if number is None else check_int(number, "number", 1 + has_folds),
        repeats=check_int(1 if repeats is None else repeats, "repeats", 1) if method == "repeatedcv" else None,
        verboseIter=check_bool(verboseIter, "verboseIter"),
        returnResamp=match_arg(returnResamp, "returnResamp", ("final", "all", "none")),
        savePredictions=match_arg(savePredictions, "savePredictions", ("final", "all", "none")),
        classProbs=check_bool(classProbs, "classProbs"),
        summaryFunction=require_supported(summary_name, "summaryFunction", ("defaultSummary", "twoClassSummary")),
        selectionFunction=require_supported(selectionFunction, "selectionFunction", ("best", "oneSE")),
        index=_read_index(index, "index"),
        indexOut=_read_index(indexOut, "indexOut"),
        allowParallel=check_bool(allowParallel, "allowParallel"),
    )
    if control.indexOut is not None and len(control.indexOut) != len(control.index or ()):
        raise ValueError("indexOut needs an index with the same number of resamples.")
    if method == "LOOCV" and selectionFunction == "oneSE":
        raise ValueError('selectionFunction="oneSE" needs standard errors, which method="LOOCV" does not give.')
    return control


def _read_index(index: Any, argument: str) -> dict[str, Ints] | None:
    if index is None:
        return None
    if not isinstance(index, Mapping | list | tuple) or not len(index):
        raise TypeError(f"{argument} must be a dict or list with a vector of row indices for each resample.")
    splits = index if isinstance(index, Mapping) else name_splits("Resample", index)
    checked = {}
    for name, rows in splits.items():
        subject = f"{argument}[{name!r}]"
        if np.ndim(rows) == 0 or np.asarray(rows).dtype.kind == "b":
            raise TypeError(f"{subject} must be a vector of row indices. For a mask, pass np.flatnonzero(mask).")
        numbers = as_vector(rows, subject)
        if not len(numbers) or numbers.min() < 0 or numbers.max() > 2**53 or (numbers != np.floor(numbers)).any():
            raise ValueError(f"{subject} must hold one or more row indices, which are whole numbers from 0.")
        checked[str(name)] = numbers.astype(np.int64)
    return checked


class Resample(NamedTuple):
    """One split. Leave-one-out stores no training rows, since those of all splits would take n^2 memory."""

    name: str
    held_out: Ints
    training: Ints | None

    def get_training_rows(self, row_count: int) -> Ints:
        return np.delete(np.arange(row_count), self.held_out) if self.training is None else self.training


def draw_resamples(control: TrainControl, y: Any) -> tuple[list[Resample], TrainControl]:
    """Make the resamples of the response `y`, and return them with a copy of `control` that records them.

    As in caret, they are drawn under a seed of their own, which is the only number taken from the user's stream.
    """
    row_count = len(y)
    for argument, splits in (("index", control.index), ("indexOut", control.indexOut)):
        for name, rows in (splits or {}).items():
            if rows.max() >= row_count:
                raise ValueError(f"{argument}[{name!r}] holds {rows.max()}, but the {row_count} rows count from 0.")
    seed = int(sample(_MAX_SEED, 1)[0])
    if control.method == "LOOCV" and control.index is None:
        names = make_split_names("Fold", row_count)
        return [Resample(name, np.array([row]), None) for row, name in enumerate(names)], control
    with stream.use_temporary_seed(seed):
        index = control.index or _draw_training_rows(control, y)
    held_out = control.indexOut or {name: np.delete(np.arange(row_count), rows) for name, rows in index.items()}
    resamples = [Resample(name, rows, index[name]) for name, rows in zip(index, held_out.values(), strict=True)]
    return resamples, replace(control, index=index, indexOut=held_out)


def _draw_training_rows(control: TrainControl, y: Any) -> Any:
    if control.method == "cv":
        return createFolds(y, control.number, returnTrain=True)
    if control.method == "repeatedcv":
        return createMultiFolds(y, control.number, control.repeats or 1)
    require_memory(control.number * len(y), f"number={control.number}")
    return name_splits("Resample", (np.sort(sample(range(len(y)), replace=True)) for _ in range(control.number)))
