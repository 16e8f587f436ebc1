"""The decorators that compile kernels and the functions that they call.

Kernels allocate nothing and count no references: Python passes them every array. That makes calls between compiled
functions cheap, and compilation short.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import types
from numba.extending import intrinsic, overload_method, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

_NEWEST_TESTED_NUMBA = (0, 68)

_CALLEE_OPTIONS: dict[str, Any] = {"error_model": "numpy"}
_KERNEL_OPTIONS: dict[str, Any] = {"nogil": True}

# Private options and methods only make compilation and calls faster, so a newer numba may go without them.
with contextlib.suppress(AttributeError):
    _supported_options = dir(numba.core.cpu.CPUTargetOptions)
    _CALLEE_OPTIONS |= {
        name: value for name, value in {"_nrt": False, "no_cfunc_wrapper": True}.items() if name in _supported_options
    }
if tuple(map(int, numba.__version__.split(".")[:2])) <= _NEWEST_TESTED_NUMBA:
    from rcompat._jit.linking import CalleeCompiler, KernelCompiler

    _CALLEE_OPTIONS["pipeline_class"], _KERNEL_OPTIONS["pipeline_class"] = CalleeCompiler, KernelCompiler

# Full fastmath would assume that there are no NaNs and infinities, which kernels test for.
# A function inherits from its caller each option that it does not set.
_IN_ORDER = {"fastmath": False, "forceinline": False, **_CALLEE_OPTIONS}
_VECTORIZED = {"fastmath": {"reassoc", "contract"}, "forceinline": False, **_CALLEE_OPTIONS}
_INLINED = {"fastmath": {"contract"}, "forceinline": True, **_CALLEE_OPTIONS}


def kernel(function: Function) -> Function:
    """Compile an entry point that Python calls. It releases the GIL, and is cached on disk."""
    dispatcher = numba.njit(**_CALLEE_OPTIONS | _KERNEL_OPTIONS)(function)
    with contextlib.suppress(ImportError, AttributeError, TypeError):  # a numba with another cache interface
        from rcompat._jit.cache import KernelCache

        dispatcher._cache = KernelCache(function)
    return dispatcher


def jitable(function: Function) -> Function:
    """Let kernels call this function. Its arithmetic keeps the order written."""
    return register_jitable(**_IN_ORDER)(function)


def vectorized(function: Function) -> Function:
    """Like `jitable`, but sums may be reordered and multiply-adds fused, so that loops use vector instructions."""
    return register_jitable(**_VECTORIZED)(function)


def inlined(function: Function) -> Function:
    """Like `jitable`, for a small function or method in a hot loop: it is copied into its callers."""
    _INLINED_FUNCTIONS.add(function)
    return register_jitable(**_INLINED)(function)


@intrinsic
def _remove_literal(typing_context: Any, constant: types.Type) -> Any:
    general_type = types.unliteral(constant)
    return general_type(general_type), lambda context, builder, signature, arguments: arguments[0]


# In a kernel, `f(as_runtime_value(0))` is `f(0)`, but numba does not compile a specialisation of `f` for 0.
as_runtime_value: Callable[[Any], Any] = _remove_literal


def compiled_methods(cls: Class) -> Class:
    """Let kernels call the methods of this NamedTuple.

    The method is chosen by class at compile time, so one kernel serves many classes at no cost, and unlike a
    jitclass it can be cached. Methods of one name must share their parameters' names and their decorator.
    """
    for name, method in vars(cls).items():
        if not name.startswith("_") and callable(method):
            _METHODS.setdefault(name, {})[cls] = method
            if len(_METHODS[name]) == 1:
                _register_method(name, method)
    return cls


_METHODS: dict[str, dict[type, Callable[..., Any]]] = {}
_INLINED_FUNCTIONS: set[Callable[..., Any]] = set()


def _register_method(name: str, example: Callable[..., Any]) -> None:
    @functools.wraps(example)
    def select_method(self: types.BaseNamedTuple, *args: types.Type) -> Callable[..., Any] | None:
        return _METHODS[name].get(self.instance_class)

    options = _INLINED if example in _INLINED_FUNCTIONS else _IN_ORDER
    overload_method(types.BaseNamedTuple, name, strict=False, jit_options=options)(select_method)
