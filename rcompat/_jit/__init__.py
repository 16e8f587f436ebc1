"""Compilation and caching of kernels. Importing this package imports numba."""

from rcompat._runtime.interrupts import defer_interrupt

# An interrupted import of numba cannot be repeated: its registries keep the entries of the first attempt.
with defer_interrupt():
    from rcompat._jit.decorators import as_runtime_value, compiled_methods, inlined, jitable, kernel, vectorized
    from rcompat._jit.target import has_avx512

__all__ = ["as_runtime_value", "compiled_methods", "has_avx512", "inlined", "jitable", "kernel", "vectorized"]
