import _thread
import io
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import scipy.linalg  # noqa: F401 (loads SciPy's BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from rcompat import options
from rcompat._runtime import DONE, STOP, blas, progress, run_tasks, single_threaded_blas
from rcompat._runtime import tasks as tasks_module
from rcompat._runtime.cpu_count import count_usable_cpus, read_cgroup_quotas
from tests.processes import run_python

TIMEOUT = 60  # seconds after which a wait counts as a deadlock


@pytest.fixture(autouse=True)
def _use_two_threads():
    options(threads=2)


def wait_until_stopped(task_status):
    for _ in range(1000 * TIMEOUT):
        if task_status[STOP]:
            return True
        threading.Event().wait(0.001)
    return False


def get_blas_thread_counts():
    """Of NumPy's and SciPy's BLAS. The live tests may have loaded R's into this process as well."""
    return {
        library["num_threads"]
        for library in threadpool_info()
        if library["user_api"] == "blas" and "site-packages" in library["filepath"]
    }


def test_results_are_in_the_order_of_tasks_not_of_completion():
    second_done = threading.Event()
    tasks = [lambda _: second_done.wait(TIMEOUT), lambda _: second_done.set(), lambda _: "third"]
    assert run_tasks(tasks) == [True, None, "third"]
    assert run_tasks([]) == []


def test_thread_limits():
    def collect_threads(concurrency, **arguments):
        barrier = threading.Barrier(concurrency, timeout=TIMEOUT)
        return set(run_tasks([lambda _: (barrier.wait(), threading.current_thread())[1]] * 8, **arguments))

    assert collect_threads(1, on_calling_thread=True) == {threading.current_thread()}
    assert len(collect_threads(1, threads=1)) == 1
    assert len(collect_threads(2, threads=8)) == 2
    options(threads=1)
    assert len(collect_threads(1)) == 1


def test_subtasks_run_on_the_thread_of_their_task():
    def run_subtasks(_):
        return run_tasks([lambda _: threading.get_ident()] * 3) == [threading.get_ident()] * 3

    assert run_tasks([run_subtasks, run_subtasks]) == [True, True]


def test_error_of_the_first_task_is_raised_and_later_tasks_never_start():
    second_statuses, second_started, started = [], threading.Event(), []

    def fail_last(_):
        second_started.wait(TIMEOUT)
        wait_until_stopped(second_statuses[0])
        raise ValueError("first")

    def fail_first(task_status):
        second_statuses.append(task_status)
        second_started.set()
        raise KeyError("second")

    with pytest.raises(ValueError, match="first"):
        run_tasks([fail_last, fail_first, started.append])
    assert started == []


def test_ctrl_c_stops_the_workers_and_leaves_the_process_usable():
    stopped, started = threading.Event(), []

    def interrupt(task_status):
        _thread.interrupt_main()
        if wait_until_stopped(task_status):
            stopped.set()

    with pytest.raises(KeyboardInterrupt):
        run_tasks([interrupt, started.append], threads=1)
    assert stopped.wait(TIMEOUT)
    assert started == []
    assert run_tasks([lambda _: 1]) == [1]


def test_ctrl_c_is_not_raised_inside_the_executor_library(monkeypatch):
    wait, returned = tasks_module.wait, []

    def interrupt_and_wait(*arguments):
        signal.raise_signal(signal.SIGINT)
        returned.append(wait(*arguments))
        return returned[-1]

    monkeypatch.setattr(tasks_module, "wait", interrupt_and_wait)
    with pytest.raises(KeyboardInterrupt):
        run_tasks([wait_until_stopped])
    assert len(returned) == 1


def test_tasks_run_after_the_main_thread_has_ended():
    code = """
        import threading
        from rcompat._runtime import run_tasks
        threading.Thread(target=lambda: (threading.main_thread().join(), print(run_tasks([lambda _: 1] * 2)))).start()
    """
    assert run_python(code).stdout == "[1, 1]\n"


@pytest.mark.parametrize(
    ("is_terminal", "delay", "trace", "expected"),
    [(True, 0, False, True), (True, 1e9, False, False), (False, 0, False, False), (False, 1e9, True, True)],
)
def test_progress_bar_shows_for_long_runs_in_a_terminal_or_on_request(monkeypatch, is_terminal, delay, trace, expected):
    stream = type("Stream", (io.StringIO,), {"isatty": lambda _: is_terminal})()
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", delay)
    run_tasks([lambda task_status: task_status.put(DONE, 3)], label="searching", steps=10, trace=trace)
    assert ("searching" in stream.getvalue() and "/10" in stream.getvalue()) if expected else stream.getvalue() == ""


def test_blas_has_one_thread_inside_and_its_count_is_restored():
    with threadpool_limits(2, "blas"):
        if get_blas_thread_counts() != {2}:
            pytest.skip("this BLAS has no thread count to set")
        assert run_tasks([lambda _: get_blas_thread_counts()]) == [{1}]
        with single_threaded_blas():
            run_tasks([lambda _: None])
            assert get_blas_thread_counts() == {1}
        with pytest.raises(ZeroDivisionError):
            run_tasks([lambda _: 1 / 0])
        assert get_blas_thread_counts() == {2}


class FakeMkl(threading.local):
    filepath, internal_api, count = "libmkl_rt.so", "mkl", 8

    def get_num_threads(self):
        return self.count

    def set_num_threads(self, count):
        self.count = count


def test_per_thread_blas_is_limited_in_workers_and_restored_in_overlapping_callers(monkeypatch):
    library = FakeMkl()
    assert blas._has_per_thread_count(library)
    monkeypatch.setattr(blas, "_find_libraries", lambda _: ([], [library]))
    assert run_tasks([lambda _: library.count] * 2) == [1, 1]
    first, second = single_threaded_blas(), single_threaded_blas()
    with ThreadPoolExecutor(1) as other_thread:
        first.__enter__()
        other_thread.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        assert (library.count, other_thread.submit(library.get_num_threads).result()) == (8, 1)
        other_thread.submit(second.__exit__, None, None, None).result()
        assert other_thread.submit(library.get_num_threads).result() == 8


def test_omp_num_threads_limits_the_default_thread_count(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    unlimited = count_usable_cpus()
    for value, expected in {"1": 1, "1,4": 1, "4096": unlimited, "0": unlimited, "many": unlimited}.items():
        monkeypatch.setenv("OMP_NUM_THREADS", value)
        assert count_usable_cpus() == expected


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, [2]),
        ("0::/jobs/7", {"jobs/7/cpu.max": "max 100000\n", "jobs/cpu.max": "50000 100000\n"}, [1]),
        ("3:cpu,cpuacct:/docker/7", {"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, [3]),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, []),
    ],
)
def test_cgroup_quotas(tmp_path, membership, files, expected):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(read_cgroup_quotas(tmp_path, tmp_path / "membership")) == expected


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_child_forked_during_a_run_can_run_tasks():
    process = run_python(
        """
        import os, signal, threading
        from threadpoolctl import threadpool_info
        from rcompat import sample
        from rcompat._random.stream import stream
        from rcompat._runtime import run_tasks

        before = threadpool_info()
        running, finish = threading.Event(), threading.Event()

        def hold_lock(_):
            with stream.lock:
                running.set()
                finish.wait()

        threading.Thread(target=run_tasks, args=([hold_lock],)).start()
        running.wait()
        if os.fork() == 0:
            signal.alarm(60)
            print(run_tasks([lambda _: len(sample(3))] * 2), threadpool_info() == before, flush=True)
            os._exit(0)
        os.wait()
        finish.set()
    """,
        OPENBLAS_NUM_THREADS=2,
    )
    assert process.stdout == "[3, 3] True\n"
