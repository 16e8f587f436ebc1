"""`glmnet_control`: the solver's tolerances and iteration limits."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rcompat._output import r_function
from rcompat._runtime import check_bool, check_float, check_int, suggest_name


class Control(NamedTuple):
    fdev: float = 1e-5
    devmax: float = 0.999
    eps: float = 1e-6
    big: float = 9.9e35
    mnlam: int = 5
    pmin: float = 1e-9
    exmx: float = 250.0
    prec: float = 1e-10
    mxit: int = 100
    epsnr: float = 1e-6
    mxitnr: int = 25
    thresh: float = 1e-7
    maxit: int = 100_000
    dfmax: int | None = None
    pmax: int | None = None
    trace_it: int = 0
    center: bool = True

    def apply_changes(self, changes: Mapping[str, Any]) -> "Control":
        """A copy with `changes` validated and applied. None leaves a setting unchanged."""
        checked: dict[str, Any] = {}
        for given, value in changes.items():
            name = "trace_it" if given in ("itrace", "trace.it") else given
            if name not in self._fields:
                raise ValueError(f"control has no setting {given!r}.{suggest_name(str(given), self._fields)}")
            if value is not None and name == "center":
                checked[name] = check_bool(value, name)
            elif value is not None:
                read, low, high = _RANGES[name]
                checked[name] = read(
                    int(value) if name == "trace_it" and isinstance(value, bool) else value, name, low, high
                )
        return self._replace(**checked) if checked else self


_TINY = 1e-300
_RANGES: dict[str, tuple[Callable[..., Any], float, float]] = {
    "fdev": (check_float, 0, math.inf),
    "devmax": (check_float, 0, math.inf),
    "eps": (check_float, _TINY, 1),
    "big": (check_float, 1, 1e300),
    "mnlam": (check_int, 1, 2**53),
    "pmin": (check_float, _TINY, 0.5),
    "exmx": (check_float, 1, 700),
    "prec": (check_float, _TINY, math.inf),
    "mxit": (check_int, 1, 10**6),
    "epsnr": (check_float, _TINY, math.inf),
    "mxitnr": (check_int, 1, 2**53),
    "thresh": (check_float, 0, math.inf),
    "maxit": (check_int, 1, 2**53),
    "dfmax": (check_int, 0, 2**53),
    "pmax": (check_int, 0, 2**53),
    "trace_it": (check_int, 0, 2),
}

_R_ORDER = ("fdev", "eps", "big", "mnlam", "devmax", "pmin", "exmx", "itrace", *Control._fields[7:])

_session = Control()


def get_session_control() -> Control:
    return _session


@r_function("glmnet.control")
def glmnet_control(
    fdev: float | None = None,
    devmax: float | None = None,
    eps: float | None = None,
    big: float | None = None,
    mnlam: int | None = None,
    pmin: float | None = None,
    exmx: float | None = None,
    prec: float | None = None,
    mxit: int | None = None,
    itrace: int | None = None,
    epsnr: float | None = None,
    mxitnr: int | None = None,
    thresh: float | None = None,
    maxit: int | None = None,
    dfmax: int | None = None,
    pmax: int | None = None,
    trace_it: int | None = None,
    factory: bool = False,
    *,
    center: bool | None = None,
) -> dict[str, Any]:
    """Change the solver's settings for the rest of the process, and return them all. R's `glmnet.control`.

    `glmnet(..., control={...})` takes the same names for one call.

    Parameters
    ----------
    fdev, devmax, mnlam : default 1e-5, 0.999, 5
        From its `mnlam`-th fit on, an automatic path ends when it gains less than `fdev` or explains over `devmax`.
    eps : default 1e-6
        The minimum `lambda_min_ratio`.
    big : default 9.9e35
        The first lambda of an automatic path.
    pmin, exmx : default 1e-9, 250
        The minimum probability and the maximum exponent in logistic models.
    prec, mxit : default 1e-10, 100
        Tolerance and iteration limit for applying limits to a column shared by several responses.
    epsnr, mxitnr : default 1e-6, 25
        Tolerance and iteration limit of IRLS for family objects.
    thresh, maxit, dfmax, pmax, trace_it
        The defaults of `glmnet`'s arguments of these names. `itrace` is `trace_it`.
    factory : bool
        Restore the defaults first.
    center : bool, default True
        Centre the columns of a Cox model. False gives the digits of glmnet 5.0, which depend on the columns' means.

    Returns
    -------
    dict
        Every setting, by name.

    Examples
    --------
    >>> from pyglmnet_compat import glmnet_control
    >>> glmnet_control(fdev=0)["fdev"]
    0.0
    >>> glmnet_control(factory=True)["fdev"]
    1e-05
    """
    changes = dict(locals())
    global _session
    _session = (Control() if check_bool(changes.pop("factory"), "factory") else _session).apply_changes(changes)
    return {name: getattr(_session, "trace_it" if name == "itrace" else name) for name in _R_ORDER}
