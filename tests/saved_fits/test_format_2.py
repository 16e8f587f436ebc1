"""Format 2 compared numbers as doubles and coded numeric text as levels. Version 0.1.3 saved the sample."""

import pickle

import numpy as np
import pandas as pd
import pytest

from rcompat import anova, deviance, drop1, hatvalues, nobs, predict, update
from tests.reference import assert_close
from tests.saved_fits.samples import SAMPLE_DIRECTORY

INDEX = np.arange(24)
ROWS = pd.DataFrame({"y": np.sin(INDEX), "x": np.cos(3 * INDEX), "id": 2**60 + INDEX % 4}).assign(
    p=np.float32([0.1, 0.2, 0.3] * 8), t=["1", "2", "?"] * 8
)
SAVED = pickle.loads((SAMPLE_DIRECTORY / "format_2" / "types.pickle").read_bytes())


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", SAVED)
def test_a_loaded_fit_is_the_same_model(name, saved_again):
    fit, expected_predictions, expected_errors = pickle.loads(pickle.dumps(SAVED[name])) if saved_again else SAVED[name]
    assert_close(predict(fit, ROWS), expected_predictions, 1e-10)
    assert_close(predict(fit, se_fit=True)["se_fit"], expected_errors, 1e-10)
    assert_close(hatvalues(fit).sum(), fit.rank)
    assert_close(drop1(fit)["RSS"].iloc[-1], anova(fit)["Sum Sq"].iloc[-2:].sum())


@pytest.mark.parametrize("name", SAVED)
def test_an_update_keeps_the_rows_and_columns(name):
    fit = SAVED[name][0]
    assert_close(deviance(update(fit, ". ~ .")), deviance(fit))


def test_new_data_is_read_by_the_current_rules():
    fit = SAVED["float32 subset"][0]
    assert (nobs(fit), nobs(update(fit, data=ROWS))) == (8, 16)
    with pytest.raises(ValueError, match="'t' holds numbers"):
        update(SAVED["numeric text"][0], data=ROWS)
