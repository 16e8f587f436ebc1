"""Threads, forks and Ctrl-C."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pyglmnet_compat import cv_gglasso, cv_glmnet, predict
from rcompat import options
from tests.processes import run_python
from tests.pyglmnet_compat.problems import FAMILIES, make_problem

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def compute_results(arguments):
    cv = cv_glmnet(**arguments, foldid=np.arange(len(arguments["x"])) % 4, nlambda=6, lambda_min_ratio=0.1)
    return cv.cvm, cv.cvsd, cv.glmnet_fit.npasses, predict(cv, arguments["x"], s=cv.lambda_)


@pytest.mark.parametrize(
    ("family", "n", "p"), [("gaussian", 30_000, 40), ("gaussian", 100, 11_000), *((f, 1500, 12) for f in FAMILIES[1:])]
)
def test_results_are_bitwise_independent_of_the_thread_count(family, n, p):
    arguments, outcomes = make_problem(family, n, p), []
    for threads in (1, 3):
        options(threads=threads)
        outcomes.append(compute_results(arguments))
    np.testing.assert_equal(*outcomes)


def test_group_lasso_is_bitwise_independent_of_the_thread_count():
    x, y = map(make_problem("gaussian", 20_000, 30).get, "xy")
    outcomes = []
    for threads in (1, 3):
        options(threads=threads)
        outcomes.append(cv_gglasso(x, y, np.arange(30) // 3, foldid=np.arange(20_000) % 4, nlambda=6).cvm)
    np.testing.assert_equal(*outcomes)


def test_calls_from_several_threads():
    problems = [make_problem(family, n, 12) for family in FAMILIES for n in (100, 1000)]
    expected = [compute_results(arguments) for arguments in problems]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_equal(list(pool.map(compute_results, problems * 2)), expected * 2)


@posix_only
def test_calls_from_forked_workers():
    run_python("""
        import multiprocessing
        import numpy as np
        from tests.pyglmnet_compat.test_concurrency import compute_results, make_problem

        problems = [make_problem(family, 1500, 12) for family in ("gaussian", "binomial")]
        expected = [compute_results(arguments) for arguments in problems]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            np.testing.assert_equal(pool.map_async(compute_results, problems).get(120), expected)
    """)


@posix_only
def test_ctrl_c_stops_the_work_and_leaves_the_process_usable():
    """With no tolerance and no budget these runs would never end, so a worker left running would be seen."""
    run_python("""
        import os, signal, threading, time
        import numpy as np
        from pyglmnet_compat import cv_glmnet, gglasso, glmnet
        from tests.pyglmnet_compat.problems import make_problem

        def interrupt(run):
            timer = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])
            timer.start()
            try:
                run()
            except KeyboardInterrupt:
                deadline = time.monotonic() + 20
                while threading.active_count() > 1:
                    assert time.monotonic() < deadline, "a worker is still running"
                    time.sleep(0.01)
            else:
                raise AssertionError("the run ended by itself")

        signal.signal(signal.SIGINT, signal.default_int_handler)
        for family in ("gaussian", "binomial", "multinomial", "cox", "gamma"):
            arguments = make_problem(family, 300, 40)
            before = glmnet(**arguments, nlambda=5).dev_ratio
            interrupt(lambda: glmnet(**arguments, thresh=0, maxit=2**50))
            assert (glmnet(**arguments, nlambda=5).dev_ratio == before).all()

        x, y = map(make_problem("gaussian", 300, 40).get, "xy")
        gglasso(x, y, nlambda=3)
        interrupt(lambda: gglasso(x + 1e4, y, eps=1e-300, maxit=2**50))

        arguments = make_problem("binomial", 3000, 40)
        interrupt(lambda: cv_glmnet(**arguments, nfolds=3000, nlambda=100, thresh=1e-12, grouped=False))
    """)
