"""R's `options()`."""

from dataclasses import asdict, dataclass
from typing import Any

from rcompat._runtime.cpu_count import count_usable_cpus
from rcompat._runtime.validation import check_int, suggest_name


@dataclass
class _Options:
    width: int = 80
    digits: int = 7
    scipen: int = 0
    threads: int = count_usable_cpus()


_RANGES = {"width": (10, 10_000), "digits": (1, 22), "scipen": (-9, 9_999), "threads": (1, 1_024)}

current_options = _Options()


def options(**changes: Any) -> dict[str, int]:
    """Set options for the whole process and return their previous values, as R's `options` does.

    Parameters
    ----------
    width : int, default 80
        Characters per printed line.
    digits : int, default 7
        Significant digits to print.
    scipen : int, default 0
        How many characters wider than scientific notation fixed notation may be.
    threads : int
        The most threads that one call may use. Results do not depend on it.
        The default is the number of usable cores, within `OMP_NUM_THREADS` and any cgroup CPU quota.

    Returns
    -------
    dict
        The previous values of the options that were set. With no argument, the values of all the options.

    Examples
    --------
    >>> from rcompat import options, rprint
    >>> previous = options(digits=3)
    >>> rprint(2 / 3)
    [1] 0.667
    >>> options(**previous)
    {'digits': 3}
    """
    previous = asdict(current_options)
    for name in changes.keys() - previous.keys():
        raise TypeError(f"options() has no option {name!r}.{suggest_name(name, previous)}")
    for name, value in {name: check_int(value, name, *_RANGES[name]) for name, value in changes.items()}.items():
        setattr(current_options, name, value)
    return {name: previous[name] for name in changes or previous}
