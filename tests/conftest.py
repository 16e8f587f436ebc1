import os
import signal
import sys

import pytest
from hypothesis import HealthCheck, settings

from rcompat import options, set_seed
from rcompat._jit.ahead_of_time import list_all_signatures
from rcompat._jit.cache import KernelCache

os.environ["MPLBACKEND"] = "Agg"  # subprocesses inherit it
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # for the workers of pytest -n, which already use every core
# A shell starts a background job with Ctrl-C ignored, and the tests that send it would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The first example may include compilation, so Hypothesis has no deadline.
settings.register_profile(
    "repeatable", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")

pytest.register_assert_rewrite("tests.reference")


@pytest.fixture(autouse=True)
def _isolate_test():
    """Keep one test's options, random stream and figures from the next."""
    previous_options = options()
    set_seed(0, sample_kind="Rejection")
    yield
    options(**previous_options)
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


@pytest.fixture(autouse=True)
def _require_listed_signatures(monkeypatch):
    """Fail a test that calls a kernel with argument types that no `_kernels/signatures.py` lists."""
    requested, load_overload = set(), KernelCache.load_overload

    def record_request(cache, signature, *arguments):
        requested.add((cache.function_name, tuple(signature)))
        return load_overload(cache, signature, *arguments)

    monkeypatch.setattr(KernelCache, "load_overload", record_request)
    yield
    if requested:
        listed = {(KernelCache(kernel.py_func).function_name, types) for kernel, types in list_all_signatures()}
        assert requested - listed == set()
