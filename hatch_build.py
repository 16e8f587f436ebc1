"""The build hook that compiles the kernels into the wheel."""

import os
import shutil
import subprocess
import sys
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.requirements import Requirement

# Importing the kernels needs only these dependencies. Installing the others would slow down the build.
_KERNEL_DEPENDENCIES = {"numba", "numpy", "pandas", "platformdirs", "threadpoolctl"}


class PrecompileHook(BuildHookInterface):
    """Add `rcompat/_precompiled` to a wheel, and tag the wheel for this Python and platform."""

    output_directory: str | None = None

    def dependencies(self) -> list[str]:
        return [text for text in self.metadata.core.dependencies if Requirement(text).name in _KERNEL_DEPENDENCIES]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        self.output_directory = tempfile.mkdtemp()
        command = [sys.executable, "-B", "-m", "rcompat.precompile", "--portable", self.output_directory]
        # numba's settings in the builder's shell must not reach the users of the wheel.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        if subprocess.run(command, cwd=self.root, env=environment).returncode:
            self.app.display_warning(
                "pyleaps-glmnet: precompiling the kernels failed, so each will be compiled on its first use. "
                "After installing, `python -m rcompat.precompile` compiles all of them."
            )
            return
        build_data["force_include"][self.output_directory] = "rcompat/_precompiled"
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self.output_directory:
            shutil.rmtree(self.output_directory)
