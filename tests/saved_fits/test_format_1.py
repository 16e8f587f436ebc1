"""Format 1 named dates by their day counts. Version 0.1.2 fitted and saved the sample, with its predictions."""

import pickle

import numpy as np
import pandas as pd
import pytest

from rcompat import coef, model_matrix, predict, update
from tests.reference import assert_close
from tests.saved_fits.samples import SAMPLE_DIRECTORY

times = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(24) % 4, "D")
rows = pd.DataFrame({"t": times.date, "stamp": pd.Categorical(times.as_unit("s")), "x": np.cos(np.arange(24))})
SAVED = pickle.loads((SAMPLE_DIRECTORY / "format_1" / "dates.pickle").read_bytes())


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("term", SAVED)
def test_a_fit_reads_dates_as_it_did(term, saved_again):
    fit, predicted = pickle.loads(pickle.dumps(SAVED[term])) if saved_again else SAVED[term]
    assert_close(predict(fit, rows), predicted, 1e-10)
    assert_close(predict(update(fit, ". ~ ."), rows), predicted, 1e-10)
    assert list(model_matrix(fit).columns) == list(coef(fit).index)
