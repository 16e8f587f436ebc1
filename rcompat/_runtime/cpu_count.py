"""The number of threads that this process should use by default."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path


def count_usable_cpus() -> int:
    """Return the least of the CPU affinity, the cgroup CPU quotas and `OMP_NUM_THREADS`."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    limits += read_cgroup_quotas(Path("/sys/fs/cgroup"), Path("/proc/self/cgroup"))
    with contextlib.suppress(ValueError):
        limits.append(int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]))  # a list gives nested levels
    return min(limit for limit in limits if limit > 0)


def read_cgroup_quotas(mount: Path, membership_path: Path) -> Iterator[int]:
    """Yield the CPU quota, rounded up, of this process's cgroup and of each ancestor that has one."""
    try:
        memberships = [line.split(":", 2) for line in membership_path.read_text().splitlines()]
    except OSError:
        return
    for _, controllers, group in memberships:
        if not controllers:  # version 2
            root, file_names = mount, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            root, file_names = mount / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        relative_path = Path(group.lstrip("/"))
        for directory in (relative_path, *relative_path.parents):
            with contextlib.suppress(OSError, ValueError):  # no such file, or the quota is "max"
                quota, period = map(int, " ".join((root / directory / name).read_text() for name in file_names).split())
                if quota > 0:
                    yield math.ceil(quota / period)
