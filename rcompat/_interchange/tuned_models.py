"""The fits that R's pls and caret saved. The numbers are R's own."""

from typing import Any

import numpy as np
import pandas as pd

from rcompat._inputs import Coding
from rcompat._interchange.convert import convert_value, read_frame
from rcompat._interchange.elements import count_dropped_rows, read_floats, read_scalars
from rcompat._interchange.language import read_call
from rcompat._interchange.model_data import FormulaReader, parse_row_labels
from rcompat._interchange.values import RObject, RValue
from rcompat._stats import ModelFit
from rcompat._stats.components.decomposition import Components
from rcompat._stats.components.result import ALGORITHMS, Mvr
from rcompat._tuning.control import TrainControl
from rcompat._tuning.data import OUTCOME, PredictorReader, PreProcess
from rcompat._tuning.methods import METHODS
from rcompat._tuning.result import Train


def read_mvr(value: RValue) -> Mvr:
    """The result of `pcr` or `plsr`, or of caret's `plsda`."""
    method, fitted = value["method"].to_scalar(), value["fitted.values"]
    if method not in ALGORITHMS or (fitted.shape[1] > 1 and "plsda" not in value.classes):
        raise ValueError(f"only one response and the methods {', '.join(ALGORITHMS)} are ported")
    arrays = read_floats(value, "projection", "loadings", "loading.weights", "scale", "Yloadings", "Xmeans", "Ymeans")
    names, omitted = value["coefficients"].get_labels(0) or [], value.get("na.action")
    original_count = int(read_scalars(value, "nobjOrig")["nobjOrig"] or 0)
    return Mvr(
        method=method,
        Xtotvar=value["Xtotvar"].to_scalar(),
        validation=None if value.get("validation") is None else _read_validation(value["validation"]),
        dropped=np.arange(0) if omitted is None else omitted.to_ints() - 1,
        _components=Components(
            y_loadings=arrays.pop("Yloadings"), x_means=arrays.pop("Xmeans"), y_means=arrays.pop("Ymeans"), **arrays
        ),
        _coding=Coding(names, len(names)) if "plsda" in value.classes else FormulaReader(value).build_coding(names)[0],
        _scores=value["scores"].to_floats(),
        _response=(fitted.to_floats() + value["residuals"].to_floats())[:, :, 0],
        _response_names=fitted.get_labels(1) or [],
        _index=parse_row_labels(fitted.get_labels(0), fitted.shape[0]),
        _excluded_count=max(original_count - fitted.shape[0] - count_dropped_rows(value), 0),
        call=read_call(value.get("call")),
    )


def _read_validation(value: RValue) -> dict[str, Any]:
    return {
        **read_scalars(value, "method", "PRESS0"),
        **read_floats(value, "pred", "PRESS", "adj"),
        "segments": [segment.to_ints() for segment in value["segments"].elements],
        "segment_type": (value["segments"].get_strings("type") or ["user supplied"])[0],
        "ncomp": int(value["ncomp"].to_scalar()),
    }


def read_train(value: RValue) -> Train:
    """The result of caret's `train`, for the methods that are ported."""
    method = value["method"].to_scalar()
    if method not in METHODS or isinstance(final_model := convert_value(value["finalModel"]), RObject):
        raise ValueError(f"its method, {method!r}, is not ported")
    training = read_frame(value["trainingData"])
    predictors, reader = training.drop(columns=OUTCOME), _read_predictor_reader(value, training)
    levels = value["levels"].data if value["modelType"].to_scalar() == "Classification" else None
    tables = {name: convert_value(value.get(name)) for name in ("results", "bestTune", "resample", "pred")}
    tables["bestTune"].index = tables["bestTune"].index.astype(str)
    if tables["pred"] is not None:
        tables["pred"]["rowIndex"] -= 1
    fit = Train(
        **tables,
        **read_scalars(value, "method", "metric", "maximize"),
        finalModel=final_model,
        failures=pd.DataFrame([], columns=["Resample", "parameters", "error"]),
        control=_read_control(value["control"], "ROC" in value["perfNames"].data),
        preProcess=None if value.get("preProcess") is None else _read_pre_process(value["preProcess"], reader.names),
        perfNames=value["perfNames"].data,
        levels=levels,
        _class_labels=None if levels is None else np.array(levels, dtype=object),
        _reader=reader,
        _shape=predictors.shape,
        call=read_call(value.get("call")),
    )
    rows = reader.read(predictors if reader.coding.design is None else training.dropna().drop(columns=OUTCOME), False)
    fit._index, (fit._fitted, fit._fitted_probabilities) = rows.x.index, fit._predict_rows(rows)
    _restore_row_names(final_model, rows.x.index)
    return fit


def _restore_row_names(model: Any, index: pd.Index | None) -> None:
    """caret passes the row names through `make.names`."""
    if isinstance(model, Mvr) and index is not None and len(index) == len(model._scores):
        model._index = index
    elif isinstance(model, ModelFit) and index is not None and len(index) == len(model._source.data):
        model._source.data.index = index


def _read_predictor_reader(value: RValue, training: pd.DataFrame) -> PredictorReader:
    if value.get("terms") is not None:
        names = value["coefnames"].data
        return PredictorReader(FormulaReader(value).build_coding(names)[0], names, {})
    columns = training.drop(columns=OUTCOME)
    factors = {
        name: (dtype.categories.tolist(), bool(dtype.ordered))
        for name, dtype in columns.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype)
    }
    return PredictorReader(Coding(list(columns), columns.shape[1]), list(columns), factors)


def _read_control(value: RValue, has_roc: bool) -> TrainControl:
    names = ["method", "verboseIter", "returnResamp", "savePredictions", "classProbs", "allowParallel"]
    settings = read_scalars(value, *names)
    if (
        settings["method"] not in ("boot", "cv", "repeatedcv", "LOOCV")
        or value["selectionFunction"].type != "character"
    ):
        raise ValueError("its resampling method or its selection function is not ported")
    for name in ("index", "indexOut"):  # both under the names of `index`, which are those of the resamples
        rows = [each.to_ints() - 1 for each in value[name].elements] if settings["method"] != "LOOCV" else []
        settings[name] = dict(zip(value["index"].get_strings("names"), rows, strict=False)) or None
    return TrainControl(
        **settings,
        number=int(value["number"].to_scalar()),
        repeats=int(value["repeats"].to_scalar()) if settings["method"] == "repeatedcv" else None,
        summaryFunction="twoClassSummary" if has_roc else "defaultSummary",
        selectionFunction=value["selectionFunction"].to_scalar(),
    )


def _read_pre_process(value: RValue, names: list[str]) -> PreProcess:
    steps = [step for step, columns in value["method"].items if step != "ignore" and len(columns.data)]
    if not {"center", "scale"}.issuperset(steps):
        raise ValueError(f"of its pre-processing, {', '.join(steps)}, only center and scale are ported")

    def read_statistic(name: str, neutral: float) -> Any:
        stored = pd.Series(value[name].to_floats(), value[name].get_labels(0))
        return stored.reindex(names, fill_value=neutral).to_numpy()

    mean = read_statistic("mean", 0.0) if "center" in steps else None
    return PreProcess(steps, mean, read_statistic("std", 1.0) if "scale" in steps else None)
