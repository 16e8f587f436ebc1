"""Time scikit-learn and adelie, where installed, on a stored problem at the given lambdas.

This runs as a process of its own, because adelie needs an older NumPy than we do.
"""

import importlib.util
import json
import os
import sys
import warnings

import numpy as np
from timing import measure_best_time


def fit_scikit_learn(x, y, family, lambdas):
    from sklearn.linear_model import lasso_path

    means, scales = x.mean(axis=0), x.std(axis=0)
    coefficients = lasso_path((x - means) / scales, y - y.mean(), alphas=lambdas)[1] / scales[:, None]
    return y.mean() - means @ coefficients, coefficients


def fit_adelie(x, y, family, lambdas):
    import adelie

    means, scales = x.mean(axis=0), x.std(axis=0)
    standardized, threads = np.asfortranarray((x - means) / scales), os.cpu_count()
    glm = getattr(adelie.glm, family)(y)
    fit = adelie.grpnet(standardized, glm, lmda_path=lambdas, early_exit=False, n_threads=threads, progress_bar=False)
    coefficients = fit.betas.toarray().T / scales[:, None]
    return fit.intercepts - means @ coefficients, coefficients


def main(path, family):
    warnings.simplefilter("ignore")
    problem = dict(np.load(path))
    x, results = problem["x"], {}
    expected = problem["intercepts"] + x @ problem["coefficients"]
    for name, module, fit in ("scikit-learn", "sklearn", fit_scikit_learn), ("adelie", "adelie", fit_adelie):
        if importlib.util.find_spec(module) and (family == "gaussian" or fit is fit_adelie):
            seconds, (intercepts, coefficients) = measure_best_time(
                lambda fit=fit: fit(x, problem["y"], family, problem["lambdas"])
            )
            difference = np.linalg.norm(intercepts + x @ coefficients - expected) / np.linalg.norm(
                expected - expected.mean(axis=0)
            )
            results[name] = {"seconds": seconds, "difference": difference, "version": sys.modules[module].__version__}
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
