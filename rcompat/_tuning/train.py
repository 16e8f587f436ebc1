"""caret's `train`."""

from typing import Any

import pandas as pd

from rcompat._data import Factor
from rcompat._output import r_function
from rcompat._random.distributions import set_seed
from rcompat._random.sample import sample
from rcompat._runtime import check_bool, check_int, suggest_name, warn_user
from rcompat._tuning.control import TrainControl, draw_resamples, require_supported, trainControl
from rcompat._tuning.data import Rows, TrainingData, fit_pre_process, read_pre_process_steps, read_training_data
from rcompat._tuning.grid import plan_fits, read_grid
from rcompat._tuning.methods import METHODS, Method
from rcompat._tuning.metrics import CLASS_METRICS, REGRESSION_METRICS, TWO_CLASS_METRICS, MetricSet
from rcompat._tuning.printing import format_assignments
from rcompat._tuning.resampling import ResamplingLoop
from rcompat._tuning.result import Train
from rcompat._tuning.tables import ResampleTables

_FIT_SEED_RANGE = 1_000_000
_MAX_TUNE_LENGTH = 1_000
_MAX_LISTED_RESAMPLES = 5
_LOG_DIGITS = 3


@r_function("train")
def train(
    x: Any = None,
    y: Any = None,
    method: str = "rf",
    preProcess: Any = None,
    *,
    form: str | None = None,
    data: Any = None,
    weights: Any = None,
    metric: str | None = None,
    maximize: bool | None = None,
    trControl: TrainControl | None = None,
    tuneGrid: Any = None,
    tuneLength: int = 3,
    subset: Any = None,
    na_action: str = "na.fail",
    contrasts: Any = None,
    **arguments: Any,
) -> Train:
    """Choose a model's parameters by resampling and fit it, as caret's `train` does.

    Parameters
    ----------
    x : str, or (n, p) matrix or data frame
        A formula, which may also be passed as `form`, or the predictors.
    y : (n,) vector or data frame
        The response; after a formula, its data, which may also be passed as `data`. Numbers give a regression, and
        text, categories or booleans a classification.
    method : str
        "glmnet", "leapForward", "leapBackward", "leapSeq", "lm", "glm", "lmStepAIC", "glmStepAIC", "pcr" or "pls".
        caret's default, a random forest, is not among them.
    preProcess : list of {"center", "scale"}, optional
        Learned anew from the training rows of each resample.
    weights : (n,) vector, optional
        Case weights for the fits. The scores are not weighted.
    metric : str, optional
        The measure that selects the model; by default "RMSE" or "Accuracy".
    maximize : bool, optional
        By default true for every measure but "RMSE" and "MAE".
    trControl : result of `trainControl`, optional
        By default 25 bootstrap resamples.
    tuneGrid : data frame or dict, optional
        A column for each tuning parameter, and a row for each candidate.
    tuneLength : int
        The number of values of each parameter in the default grid.
    subset, na_action, contrasts
        As in `lm`, but by default a missing value is an error.
    **arguments
        Passed to the fitting function, such as `family` or `trace`.

    Returns
    -------
    Train
        With `results`, `bestTune`, `resample`, `finalModel`, `predict` and `plot`. A fit that fails on a resample gives
        a warning and a row in `failures`, and the means leave that resample out.

    Examples
    --------
    >>> from rcompat import data, set_seed
    >>> from rcompat.caret import train, trainControl
    >>> set_seed(1)
    >>> fit = train("mpg ~ .", data("mtcars"), method="pls", trControl=trainControl("cv", number=4))
    >>> fit.bestTune["ncomp"].item()
    3
    """
    if form is not None:  # an unnamed argument is then the data
        x, y = form, y if x is None else x
    if x is None:
        raise TypeError("train() needs a formula and its data, or x and y.")
    entry = METHODS[require_supported(method, "method", list(METHODS))]
    control = trainControl() if trControl is None else trControl
    if not isinstance(control, TrainControl):
        raise TypeError(f"trControl must be the result of trainControl(), not a {type(control).__name__}.")
    steps, extras = read_pre_process_steps(preProcess), _read_extra_arguments(arguments, method)
    sparse = entry.takes_sparse and not steps
    training = read_training_data(x, y, data, weights, subset, sparse, na_action=na_action, contrasts=contrasts)
    _check_rows(training.rows, method)
    metrics = _choose_metrics(training.rows, control)
    metric = _read_metric(metric, metrics)
    maximize = metric not in ("RMSE", "MAE") if maximize is None else check_bool(maximize, "maximize")
    if tuneGrid is None:
        length = check_int(tuneLength, "tuneLength", 1, _MAX_TUNE_LENGTH)
        tuneGrid = entry.make_grid(entry.load_function(), training.rows, length)
    grid = read_grid(tuneGrid, entry)
    resamples, control = draw_resamples(control, training.rows.y)
    loop = ResamplingLoop(entry, extras, training.rows, steps, plan_fits(grid, entry), metrics, control)
    _advance_stream(len(resamples) * len(loop.fits))
    return _select_and_refit(
        ResampleTables(loop, grid, resamples, loop.run(resamples)), training, method, metric, maximize
    )


def _advance_stream(fit_count: int) -> None:
    """caret draws a seed for each fit and one for the final model, and sets each in turn. No fit here uses them."""
    set_seed(int(sample(_FIT_SEED_RANGE, min(fit_count + 1, _FIT_SEED_RANGE))[-1]))


def _read_extra_arguments(arguments: dict[str, Any], method: str) -> dict[str, Any]:
    """Expand the keywords for the fitting function, which may be unique prefixes, and refuse any others."""
    entry = METHODS[method]
    known, extras = entry.list_extra_arguments(), {}
    for keyword, value in arguments.items():
        if keyword.rstrip("_") in entry.parameters:
            raise TypeError(f"{keyword} is a tuning parameter of method={method!r}. Pass it in tuneGrid.")
        matches = [keyword] if keyword in known else [name for name in known if name.startswith(keyword)]
        if len(matches) != 1:
            hint = suggest_name(keyword, [*known, "trControl", "tuneGrid", "tuneLength", "preProcess", "metric"])
            raise TypeError(
                f"train() does not support the argument {keyword!r} with method={method!r}."
                + (hint or " For other options use scikit-learn.")
            )
        extras[matches[0]] = value
    return {**entry.fixed_arguments, **extras}


def _check_rows(rows: Rows, method: str) -> None:
    entry: Method = METHODS[method]
    if len(rows.y) < 2:
        raise ValueError("train() needs at least 2 rows.")
    if isinstance(rows.y, Factor) and len(rows.y.levels) > entry.max_classes:
        limit = "two classes" if entry.max_classes else "a numeric response"
        raise ValueError(
            f"method={method!r} needs {limit}, and the response has {len(rows.y.levels)} classes. "
            'Use method="glmnet" or "pls".'
        )
    if rows.weights is not None and not entry.takes_weights:
        raise ValueError(f"method={method!r} does not support weights, which caret ignores. Remove them.")
    if rows.factors and not entry.takes_factors:
        raise ValueError(
            f"Column {next(iter(rows.factors))!r} of x is a factor, and method={method!r} needs numbers. "
            "Use a formula or model_matrix() to code it as dummy columns."
        )


def _choose_metrics(rows: Rows, control: TrainControl) -> MetricSet:
    class_count = len(rows.y.levels) if isinstance(rows.y, Factor) else 0
    if control.summaryFunction == "defaultSummary":
        return CLASS_METRICS if class_count else REGRESSION_METRICS
    if class_count != 2:
        raise ValueError(f"twoClassSummary needs two classes, and the response has {class_count or 'numbers'}.")
    if not control.classProbs:
        raise ValueError("twoClassSummary needs class probabilities. Pass classProbs=True to trainControl().")
    return TWO_CLASS_METRICS


def _read_metric(metric: Any, metrics: MetricSet) -> str:
    if metric is None:
        return metrics.names[0]
    other = {"ROC": CLASS_METRICS, "Accuracy": TWO_CLASS_METRICS}.get(metrics.names[0])
    if other is not None and metric in other.names:  # caret falls back to the first measure
        remedy = "classProbs=True and summaryFunction=twoClassSummary" if other is TWO_CLASS_METRICS else "the default"
        warn_user(f"metric={metric!r} needs {remedy} in trainControl(), so {metrics.names[0]} selects the model.")
        return metrics.names[0]
    return require_supported(metric, "metric", metrics.names)


def _report_failures(tables: ResampleTables, results: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Warn of fits that failed, and raise ValueError if no candidate has a score."""
    failures, has_no_score = tables.list_failures(), results[metric].isna().all()
    if len(failures):
        names = list(dict.fromkeys(failures["Resample"]))
        listed = ", ".join(names[:_MAX_LISTED_RESAMPLES]) + ", ..." * (len(names) > _MAX_LISTED_RESAMPLES)
        summary = f"The fit failed on {len(names)} of {len(tables.names)} resamples ({listed})"
        if has_no_score:
            raise ValueError(f"{summary}. {failures['error'][0]}")
        warn_user(f"{summary}, which the results leave out; see `failures`. {names[0]}: {failures['error'][0]}")
    elif has_no_score:
        raise ValueError(f"{metric} is undefined on every resample. Hold out more rows, or choose another metric.")
    elif not tables.loop.is_pooled:
        column = tables.loop.metrics.names.index(metric)
        if count := sum(pd.isna(outcome.scores[:, column]).any() for outcome in tables.outcomes):
            warn_user(f"{metric} is undefined for some candidates on {count} resamples, which their means leave out.")
    return failures


def _select_and_refit(tables: ResampleTables, data: TrainingData, method: str, metric: str, maximize: bool) -> Train:
    loop, rows, results = tables.loop, data.rows, tables.summarize_scores()
    failures = _report_failures(tables, results, metric)
    best_row = tables.select_row(results, metric, maximize)
    best = results.iloc[[best_row]][list(loop.method.parameters)].set_axis([str(best_row + 1)])
    if "parameter" in best:  # caret's placeholder for a method without tuning parameters
        best = best.astype("category")
    if loop.control.verboseIter:
        choice = ", ".join(format_assignments(best, _LOG_DIGITS)) if len(results) > 1 else "final model"
        print("Aggregating results\n" + "Selecting tuning parameters\n" * (len(results) > 1), end="")
        print(f"Fitting {choice} on full training set")
    pre_process = fit_pre_process(loop.pre_process_steps, rows) if loop.pre_process_steps else None
    candidate: Any = best.to_dict("records")[0]
    final_rows = rows if pre_process is None else pre_process._transform(rows)
    fit = Train(
        method=method,
        metric=metric,
        maximize=maximize,
        results=results,
        bestTune=best,
        finalModel=loop.method.fit(loop.method.load_function(), final_rows, candidate, loop.extras),
        resample=tables.tabulate_scores(best_row),
        pred=tables.tabulate_predictions(best_row),
        failures=failures,
        control=loop.control,
        preProcess=pre_process,
        perfNames=list(loop.metrics.names),
        levels=rows.y.levels if loop.class_count else None,
        _class_labels=rows.y.labels if loop.class_count else None,
        _reader=data.reader,
        _shape=data.shape,
        _index=rows.x.index,
    )
    fit._fitted, fit._fitted_probabilities = fit._predict_rows(rows._replace(y=None))
    return fit
