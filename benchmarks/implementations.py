"""Running one benchmark in R, in this package and in the other Python packages."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from timing import R_TIMING_FUNCTION, measure_best_time

PYTHON_IMPORTS = (
    "from rcompat import *; from pyleaps import *; from pyglmnet_compat import *; from rcompat.survival import *"
    "; from rcompat.caret import *; from rcompat.pls import *"
)
R_LIBRARIES = "for (name in c('leaps', 'glmnet', 'gglasso', 'MASS', 'survival')) library(name, character.only = TRUE)"


def run_r(script):
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    return subprocess.run(
        ["Rscript", "-"], input=script, text=True, env=environment, capture_output=True, check=True
    ).stdout


def time_r(code, variables, directory):
    """R's best time and its value."""
    used = {name: value for name, value in variables.items() if re.search(rf"\b{name}\b", code)}
    assignments = [f"{name} <- {_export_to_r(value, directory / name)}" for name, value in used.items()]
    result = directory / "result"
    timing = f"writeBin(measure_best_time(function() {{{code}}}), {json.dumps(str(result))})"
    run_r("\n".join([R_LIBRARIES, R_TIMING_FUNCTION, "options(warn = -1)", *assignments, timing]))
    seconds, *value = np.fromfile(result)
    return seconds, np.array(value)


def time_python(code, variables):
    """Our best time once the kernels are loaded, and the value."""
    namespace = dict(variables)
    *first, last = code.split("; ")
    exec(f"{PYTHON_IMPORTS}\ndef run():\n    {'; '.join([*first, f'return {last}'])}", namespace)
    namespace["run"]()
    seconds, value = measure_best_time(namespace["run"])
    return seconds, np.asarray(value, dtype=float).ravel(order="F")


def time_peers(python, family, response, variables, directory):
    """Each installed peer's time on our lambdas, and how far its linear predictors lie from ours."""
    from pyglmnet_compat import glmnet

    x, y, path = variables["x"], variables[response], directory / "problem.npz"
    fit = glmnet(x, y, family)
    np.savez(path, x=x, y=y, lambdas=fit.lambda_, intercepts=fit.a0, coefficients=fit.beta.toarray())
    output = subprocess.check_output([python, Path(__file__).with_name("peers.py"), path, family], text=True)
    return json.loads(output.splitlines()[-1])


def _export_to_r(value, path):
    """Write a value's numbers to files, and return R code that reads it back."""
    if isinstance(value, pd.DataFrame):
        columns = [
            f"`{name}` = {_export_to_r(column, Path(f'{path}-{index}'))}"
            for index, (name, column) in enumerate(value.items())
        ]
        frame = f"data.frame({', '.join(columns)})"
        return f"as.matrix({frame})" if path.name == "x" else frame
    if isinstance(getattr(value, "dtype", None), pd.CategoricalDtype):
        levels = json.dumps(list(value.cat.categories))[1:-1]
        return f"factor(c({levels})[{_export_to_r(value.cat.codes + 1, path)}], c({levels}))"
    if sparse.issparse(value):
        entries, rows, starts = (
            _export_to_r(getattr(value, part), Path(f"{path}-{part}")) for part in ("data", "indices", "indptr")
        )
        return f"Matrix::sparseMatrix(i = {rows}, p = {starts}, x = {entries}, dims = c{value.shape}, index1 = FALSE)"
    array = np.asarray(value, dtype=float)
    array.ravel(order="F").tofile(path)
    numbers = f"readBin({json.dumps(str(path))}, 'double', {array.size})"
    return f"matrix({numbers}, {len(array)})" if array.ndim == 2 else numbers
