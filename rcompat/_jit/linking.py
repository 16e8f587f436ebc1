"""Link-time optimisation: LLVM optimises and emits each kernel once, together with the functions that it calls.

By default numba optimises and emits every function separately, and again inside each of its direct and indirect
callers, which doubles the compilation time. Avoiding that overrides private methods of numba, so `decorators` imports
this module only under the versions of numba that it was tested with.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _CalleeLibrary(JITCodeLibrary):
    """The IR of a function that only kernels call. It is never emitted separately."""

    def finalize(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        return _CalleeCodegen(self._codegen)


class _CalleeCodegen:
    """numba's code generator, less the step that writes into a function's emitted data, which a callee lacks."""

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, name: str, environment: Any) -> None:
        pass


class _KernelLibrary(JITCodeLibrary):
    """The IR of a kernel, into which all of its direct and indirect callees are linked."""

    def finalize(self) -> None:
        self._linking_libraries = _sort_callees(self)
        super().finalize()


def _sort_callees(library: Any) -> list[Any]:
    """Sort topologically, callers first, because the linker omits a function that nothing references yet."""
    postorder: dict[Any, None] = {}

    def visit(caller: Any) -> None:
        for callee in caller._linking_libraries:
            if callee not in postorder:
                visit(callee)
                postorder[callee] = None

    visit(library)
    return list(reversed(postorder))


def _compile_into(library_class: type, compiler: Compiler, function: Any) -> Any:
    compiler.state.library = library_class(compiler.state.targetctx.codegen(), function.__qualname__)
    compiler.state.library.enable_object_caching()
    return Compiler.compile_extra(compiler, function)


_compiled_callees: dict[tuple[Any, ...], Any] = {}


class CalleeCompiler(Compiler):
    """numba's pipeline for the functions that kernels call."""

    def compile_extra(self, function: Any) -> Any:
        # numba asks again for each combination of its callers' options, even if the callee's own are the same.
        key = function, tuple(self.state.args), self.state.flags.get_mangle_string()
        if key not in _compiled_callees:
            _compiled_callees[key] = _compile_into(_CalleeLibrary, self, function)
        return _compiled_callees[key]._replace(metadata={})  # each dispatcher records its timings there


class KernelCompiler(Compiler):
    """numba's pipeline for kernels."""

    def compile_extra(self, function: Any) -> Any:
        return _compile_into(_KernelLibrary, self, function)
