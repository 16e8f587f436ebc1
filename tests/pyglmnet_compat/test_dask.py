"""Dask frames give the in-memory answer, and folds can run on other processes."""

import os
import pickle
import signal
import threading

import numpy as np
import pandas as pd
import pytest

from pyglmnet_compat import coef, cv_glmnet, gglasso, glmnet, predict
from pyglmnet_compat._cv import partitioned
from pyglmnet_compat._families import get_family
from pyglmnet_compat._solver import design_streaming, row_storage
from pyleaps import cv_regsubsets
from rcompat import set_seed
from rcompat._data import LazyMatrix
from tests.pyglmnet_compat.problems import FAMILIES, make_problem, stack_coefficients
from tests.reference import assert_close

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
joblib = pytest.importorskip("joblib")

# Sorted by site, so that most partitions lack some levels. The first rows have no weight, and one column a huge mean.
problem, rows = make_problem("mgaussian", 120, 4), np.arange(120)
frame = pd.DataFrame(np.column_stack([problem["x"], problem["y"]]), columns=[*"abcd", "y", "y2", "y3"]).assign(
    site=np.repeat(["west", "east", "north"], 40),
    a=lambda table: table["a"].mask(rows % 17 == 5),
    d=lambda table: table["d"] + 1e6 + rows / 10,
    w=(rows >= 20) * (1 + rows % 3),
    fold=np.array(list("uvwx"))[rows // 5 % 4],
    # The first partitions have only the second class.
    outcome=lambda table: np.where((rows < 36) | (table["y"] > 1), "sold", "Unsold"),
    flag=lambda table: table["outcome"] == "sold",
    count=lambda table: table["y"].abs().round(),
)
FORMULA = "y ~ a + b * site + I(c^2) + d"


def assert_same_cv(actual, expected):
    assert actual.glmnet_fit.npasses == expected.glmnet_fit.npasses
    assert actual.glmnet_fit.dropped.tolist() == expected.glmnet_fit.dropped.tolist()
    assert_close(stack_coefficients(actual.glmnet_fit), stack_coefficients(expected.glmnet_fit), 1e-8)
    for field in ("lambda_", "cvm", "cvsd", "nzero", "index"):
        assert_close(getattr(actual, field), getattr(expected, field), 1e-8)


def fit_both(parts, formula=FORMULA, table=frame, **arguments):
    for data in (parts, table):
        set_seed(1)
        yield cv_glmnet(formula, data=data, nlambda=12, **arguments)


@pytest.mark.parametrize(
    ("formula", "arguments"),
    [
        (FORMULA, {}),
        (FORMULA, {"weights": "w", "foldid": "fold", "type_measure": "mae"}),
        (FORMULA + " + offset(y3)", {"offset": "y2", "grouped": False, "alpha": 0.5}),
        (FORMULA, {"weights": 1 + rows % 2, "foldid": rows % 3, "relax": True, "exclude": "b"}),
        ("y ~ a + site - 1", {"standardize": False, "alignment": "fraction"}),
        ("cbind(y, y2) ~ a + b + site", {"family": "mgaussian", "weights": "w"}),
    ],
)
def test_partitions_give_the_in_memory_answer(formula, arguments):
    actual, expected = fit_both(dd.from_pandas(frame, npartitions=7), formula, keep=True, **arguments)
    assert_same_cv(actual, expected)
    assert_close(actual.foldid, expected.foldid)
    kept = [cv.fit_preval["g:0"] if cv.relaxed else cv.fit_preval for cv in (actual, expected)]
    assert_close(*kept, 1e-7)
    new = {"newdata": frame, "newoffset": arguments.get("offset")}
    assert_close(predict(actual, **new), predict(expected, **new), 1e-7)
    assert str(actual).splitlines()[-4:] == str(expected).splitlines()[-4:]


@pytest.mark.parametrize(
    ("formula", "arguments"),
    [
        ("outcome ~ a + b * site + d", {"weights": "w", "type_measure": "class"}),
        ("flag ~ a + b + offset(y3 / 9)", {"type_measure": "auc", "type_logistic": "modified.Newton", "weights": "w"}),
        ("I(2 + 8 * flag) ~ a + b", {"relax": True, "nlambda": 3, "parallel": True}),
        ("cbind(count, w + 1) ~ a + b", {"alpha": 0.5, "upper_limits": 0.1}),
        ("count ~ a + b + site + offset(y3 / 9)", {"family": "poisson", "weights": "w"}),
        ("count ~ a + b - 1", {"family": "poisson", "grouped": False, "standardize": False}),
    ],
)
def test_irls_on_partitions_gives_the_in_memory_answer(formula, arguments, monkeypatch):
    monkeypatch.setattr(partitioned, "_MAX_GATHERED_SIZE", 400)
    arguments = {"family": "binomial", "nlambda": 4, "foldid": "fold", "keep": True} | arguments
    parts = dd.from_pandas(frame, npartitions=4)
    actual, expected = (cv_glmnet(formula, data=data, **arguments) for data in (parts, frame))
    assert_same_cv(actual, expected)
    assert_close(*(cv.fit_preval["g:0"] if cv.relaxed else cv.fit_preval for cv in (actual, expected)), 1e-7)
    assert_close(actual.glmnet_fit.deviance(), expected.glmnet_fit.deviance(), 1e-9)
    assert actual.glmnet_fit.classnames == expected.glmnet_fit.classnames
    if arguments["family"] == "binomial":
        labels = [predict(cv, newdata=frame.dropna(), type="class") for cv in (actual, expected)]
        pd.testing.assert_series_equal(*labels)


@pytest.mark.parametrize(
    ("response", "arguments"),
    [
        ("y", {"keep": True}),
        ("flag", {"family": "binomial", "type_measure": "auc"}),
        ("count", {"family": "poisson", "offset": "y3 / 9"}),
    ],
)
def test_long_partitions_are_read_in_place_and_in_chunks(response, arguments, monkeypatch):
    table = pd.concat([frame] * 25, ignore_index=True)
    table = table.assign(b=table["b"].astype(np.float32), c=np.arange(len(table)) % 7, is_late=table.index > 1_000)
    formula, matrix_types = f"{response} ~ a + b + log(c + 1) + d + site + is_late", set()

    def record_matrix_type(matrix, argument):
        matrix_types.add(type(matrix.values))

    monkeypatch.setattr("rcompat._inputs.partitioned.require_finite", record_matrix_type)
    monkeypatch.setattr(design_streaming, "_CHUNK_SIZE", 0)
    monkeypatch.setattr(design_streaming, "_MIN_CHUNK_ROWS", 301)
    arguments = {"nlambda": 4, "foldid": "fold", "weights": "w"} | arguments
    assert_same_cv(*(cv_glmnet(formula, data=data, **arguments) for data in (dd.from_pandas(table, 2), table)))
    assert matrix_types == {LazyMatrix}


def test_long_partitions_serve_regsubsets_and_report_infinite_values():
    table = pd.concat([frame] * 25, ignore_index=True)
    actual, expected = (
        cv_regsubsets("y ~ a + b + d + site", data, foldid="fold") for data in (dd.from_pandas(table, 2), table)
    )
    assert_close(actual.cvm, expected.cvm, 1e-8)
    table.loc[2_000, "b"] = np.inf
    with pytest.raises(ValueError, match=r"'b'.*2000"):
        glmnet("y ~ a + b + d", dd.from_pandas(table, 2))


def test_partitions_of_dummy_columns_are_compressed(monkeypatch):
    rng, formats = np.random.default_rng(0), set()
    table = pd.DataFrame({"shop": rng.integers(40, size=2_000), "count": rng.poisson(2, 2_000)})

    def record_storage(*arguments):
        storage = row_storage.make_partition_storage(*arguments)
        formats.add(len(storage.matrix.sparse.values) > 0)
        return storage

    monkeypatch.setattr(design_streaming, "make_partition_storage", record_storage)
    actual, expected = (
        glmnet("count ~ factor(shop)", data, "poisson", nlambda=3) for data in (dd.from_pandas(table, 2), table)
    )
    assert formats == {True}
    assert_close(stack_coefficients(actual), stack_coefficients(expected), 1e-8)


def test_one_pass_serves_every_fold_and_progress_is_shown(capsys):
    reads = []

    def read_counted(number):
        reads.append(number)
        return frame.iloc[60 * number : 60 * number + 60]

    def count_passes(function, **arguments):
        reads.clear()
        parts = dd.from_map(read_counted, range(2), meta=frame.iloc[:0])
        function("flag ~ a + b", data=parts, family="binomial", nlambda=4, **arguments)
        return reads.count(1)

    assert count_passes(cv_glmnet, foldid=rows % 8) < 1.5 * count_passes(glmnet, trace_it=1)
    assert "4/4" in capsys.readouterr().err


def test_a_failed_pass_ends_every_fit():
    reads = []

    def read_until_failure(number):
        reads.append(number)
        if len(reads) > 8:
            raise OSError("the disk is gone")
        return frame

    thread_names = {thread.name for thread in threading.enumerate()}
    with dask.config.set(scheduler="synchronous"), pytest.raises(OSError, match="the disk is gone"):
        cv_glmnet("flag ~ a + b", data=dd.from_map(read_until_failure, [0], meta=frame.iloc[:0]), family="binomial")
    assert len(reads) == 9
    assert len({thread.name for thread in threading.enumerate()} - thread_names) <= 1  # the task's own may be exiting


def test_empty_partitions():
    parts = dd.from_pandas(frame, npartitions=12)
    assert_same_cv(*fit_both(parts[parts["site"] != "west"], table=frame[frame["site"] != "west"]))


def test_exact_coefficients():
    parts = dd.from_pandas(frame, npartitions=3)
    actual, expected = (coef(glmnet(FORMULA, data), s=0.0123, exact=True, data=data) for data in (parts, frame))
    assert_close(actual, expected, names=True)


REFUSALS = {
    "gaussian": lambda parts: glmnet("site ~ a + b", data=parts, family="multinomial"),
    "site has 3 classes": lambda parts: glmnet("site ~ a + b", data=parts, family="binomial"),
    "every row has the class": lambda parts: glmnet("I(w > 9) ~ a + b", data=parts, family="binomial"),
    "offset is too large": lambda parts: glmnet("count ~ a + b", data=parts, family="poisson", offset="d"),
    "fold 1 left out: y is constant": lambda parts: cv_glmnet(
        "count ~ b + c", data=parts.assign(count=1 * (parts["w"] == 2)), family="poisson", foldid=rows % 3, nlambda=3
    ),
    r"poly\(b, 2\)": lambda parts: glmnet("y ~ a + poly(b, 2)", data=parts),
    "exclude cannot be a function": lambda parts: glmnet(FORMULA, data=parts, exclude=lambda x: 1),
    "penalty_factor cannot be a function": lambda parts: glmnet(FORMULA, data=parts, penalty_factor=lambda x: 1),
    "zero weight": lambda parts: glmnet(FORMULA, data=parts, weights="0 * w"),
    "weights must not be negative": lambda parts: glmnet(FORMULA, data=parts, weights="w - 1"),
    "too extreme": lambda parts: glmnet(FORMULA, data=parts, weights="w * 1e307"),
    "'b' of x is too large": lambda parts: glmnet(FORMULA, data=parts.assign(b=parts["b"] * 1e200)),
    "y is constant": lambda parts: glmnet(FORMULA, data=parts.assign(y=0.1)),
    "formula": lambda parts: glmnet(parts[["b", "c"]], parts["y"]),
    "Dask": lambda parts: gglasso(FORMULA, data=parts),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("message", REFUSALS)
def test_unsupported_inputs_raise_errors(message):
    with pytest.raises((ValueError, TypeError), match=message):
        REFUSALS[message](dd.from_pandas(frame, npartitions=3))


def assert_same_on_backend(backend, family, n):
    arguments = make_problem(family, n, 8) | {"foldid": np.arange(n) % 3, "nlambda": 6, "keep": True}
    expected = cv_glmnet(**arguments)
    with joblib.parallel_config(backend, n_jobs=2):
        actual = cv_glmnet(**arguments, parallel=True)
    np.testing.assert_equal([actual.cvm, actual.fit_preval], [expected.cvm, expected.fit_preval])


@pytest.mark.parametrize("family", ["gaussian", "binomial", "cox"])
def test_folds_on_local_processes(family):
    assert_same_on_backend("loky", family, 20_000)  # large enough to be sent as memory maps


@pytest.mark.parametrize("view", ["transposed", "reversed", "edited"])
def test_local_processes_receive_the_callers_view_of_a_memory_map(view, tmp_path):
    arguments = make_problem("gaussian", 20_000, 8) | {"foldid": np.arange(20_000) % 3, "nlambda": 6}
    x = arguments.pop("x")
    np.save(tmp_path / "x.npy", {"transposed": x.T.copy(), "reversed": x[::-1], "edited": 0 * x}[view])
    mapped = np.load(tmp_path / "x.npy", mmap_mode="c")
    if view == "edited":
        mapped += x
    views = {"transposed": mapped.T, "reversed": mapped[::-1], "edited": mapped}
    with joblib.parallel_config("loky", n_jobs=2):
        actual = cv_glmnet(views[view], **arguments, parallel=True)
    assert_same_cv(actual, cv_glmnet(x, **arguments))


@pytest.mark.parametrize("family", FAMILIES)
def test_every_measure_is_picklable(family):
    measures = get_family(make_problem(family, 30, 2)["family"]).get_measures()
    sent = pickle.loads(pickle.dumps(measures))
    assert [measure.label for measure in sent.values()] == [measure.label for measure in measures.values()]


def test_parallel_without_a_backend():
    assert_same_cv(*(cv_glmnet(FORMULA, frame, foldid="fold", parallel=flag) for flag in (True, False)))


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as made:
        yield made


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as connected:
        yield connected


@pytest.mark.parametrize("family", ["gaussian", "binomial", "gamma"])
def test_folds_on_a_cluster(client, family):
    with distributed.get_task_stream(client) as stream:
        assert_same_on_backend("dask", family, 20_000)
    assert stream.data


def test_an_error_in_a_fold_propagates_from_the_cluster(client):
    with joblib.parallel_config("dask"), pytest.raises(ValueError, match="fold 1 left out: y is constant"):
        cv_glmnet(problem["x"], rows * (rows % 3 == 1), foldid=rows % 3, parallel=True)


def kill_worker_once(marker):
    """End the worker that runs this, unless one has been ended already."""
    try:
        marker.touch(exist_ok=False)
    except FileExistsError:
        return
    os.kill(os.getpid(), signal.SIGTERM if os.name == "nt" else signal.SIGKILL)


def read_partition(number, marker):
    if number == 4:
        kill_worker_once(marker)
    return frame.iloc[20 * number : 20 * number + 20]


@pytest.mark.parametrize("function", [cv_glmnet, cv_regsubsets])
def test_a_worker_killed_while_reading(client, function, tmp_path):
    parts = dd.from_map(read_partition, range(6), marker=tmp_path / "died", meta=frame.iloc[:0])
    actual, expected = (function(FORMULA, data=data, foldid="fold") for data in (parts, frame))
    assert (tmp_path / "died").exists()
    assert_close(actual.cvm, expected.cvm, 1e-8)


def read_partition_and_die_mid_path(number, directory):
    """The first four reads find the rows, the classes and the null model, so the eighth is in an IRLS iteration."""
    if number == 1:
        with (directory / "reads").open("a") as log:
            log.write(".")
        if (directory / "reads").stat().st_size >= 8:
            kill_worker_once(directory / "died")
    return frame.iloc[40 * number : 40 * number + 40]


def test_a_worker_killed_during_irls(client, tmp_path):
    client.wait_for_workers(2)
    parts = dd.from_map(read_partition_and_die_mid_path, range(3), directory=tmp_path, meta=frame.iloc[:0])
    arguments = {"family": "binomial", "foldid": "fold", "nlambda": 4}
    assert_same_cv(*(cv_glmnet("outcome ~ a + b", data=data, **arguments) for data in (parts, frame)))
    assert (tmp_path / "died").exists()


class KillsAtFirstTask(distributed.WorkerPlugin):
    def __init__(self, marker):
        self.marker = marker

    def transition(self, key, start, finish, **details):
        if finish == "executing":
            kill_worker_once(self.marker)


def test_a_worker_killed_while_fitting_a_fold(client, tmp_path):
    client.wait_for_workers(2)
    client.register_plugin(KillsAtFirstTask(tmp_path / "died"))
    assert_same_on_backend("dask", "binomial", 20_000)
    assert (tmp_path / "died").exists()
