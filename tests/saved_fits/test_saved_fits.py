import dataclasses
import importlib
import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest

from tests.processes import run_python
from tests.reference import assert_close
from tests.saved_fits.samples import SAMPLE_DIRECTORY, cars, describe_result, make_results

PACKAGES = {
    name: importlib.import_module(name)
    for name in ("rcompat", "rcompat.caret", "rcompat.pls", "rcompat.survival", "pyleaps", "pyglmnet_compat")
}
NAMES = sorted(path.stem for path in SAMPLE_DIRECTORY.glob("*.pickle"))
# R's objects for these hold a value for each row, too.
WITH_ROWS = {"lm", "lm_summary", "lm_stepwise", "glm", "glm_summary", "surv", "coxph", "cox_zph", "mvr", "train"}


class PlainUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        is_public = module in PACKAGES and name in PACKAGES[module].__all__
        assert is_public or module.partition(".")[0] in ("builtins", "numpy"), f"the pickle names {module}.{name}"
        return super().find_class(module, name)


def load_plain_pickle(content):
    return PlainUnpickler(io.BytesIO(content)).load()


def load_sample(name):
    return load_plain_pickle((SAMPLE_DIRECTORY / f"{name}.pickle").read_bytes())


@pytest.fixture(scope="module")
def fresh():
    return make_results(cars)


def test_every_public_result_class_has_a_sample(fresh):
    public = {getattr(package, name) for package in PACKAGES.values() for name in package.__all__}
    assert {type(load_sample(name)) for name in NAMES} == set(filter(dataclasses.is_dataclass, public))
    assert sorted(fresh) == NAMES


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_sample_behaves_as_it_did(name):
    result = load_sample(name)
    actual, expected = describe_result(name, result), json.loads((SAMPLE_DIRECTORY / f"{name}.json").read_text("utf-8"))
    assert actual["printed"] == expected["printed"]
    assert_close(actual.get("predicted", []), expected.get("predicted", []), 1e-10)
    assert describe_result(name, load_plain_pickle(pickle.dumps(result))) == actual  # saving reads every field


@pytest.mark.parametrize("name", NAMES)
def test_a_new_result_is_saved_as_plain_data(name, fresh):
    assert describe_result(name, load_plain_pickle(pickle.dumps(fresh[name]))) == describe_result(name, fresh[name])


def test_no_training_rows_are_saved(fresh):
    larger = make_results(pd.concat([cars] * 40, ignore_index=True))
    growth = {name: len(pickle.dumps(larger[name])) - len(pickle.dumps(fresh[name])) for name in NAMES}
    assert {name for name in NAMES if growth[name] > 1000} == WITH_ROWS


@pytest.mark.parametrize("name", ["regsubsets", "glm", "glmnet_gamma", "cv_gglasso", "mvr", "train"])
def test_a_fit_predicts_in_a_process_that_has_imported_nothing(name, fresh, tmp_path):
    arguments = {"id": 2} if name == "regsubsets" else {}
    (tmp_path / "saved").write_bytes(pickle.dumps((fresh[name], cars[:3], arguments)))
    code = """
        import pickle, numpy
        with open("saved", "rb") as file:
            fit, rows, arguments = pickle.load(file)
        numpy.save("predicted", fit.predict(rows, **arguments))
    """
    run_python(code, cwd=tmp_path)
    assert_close(np.load(tmp_path / "predicted.npy").ravel(), describe_result(name, fresh[name])["predicted"], 1e-12)
