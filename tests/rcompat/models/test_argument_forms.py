"""Arguments of the model functions as Series, as one-item lists, and without effect."""

import pandas as pd
import pytest

from rcompat import binomial, coef, data, glm, lm, plot
from tests.reference import assert_close

CARS = data("mtcars")


@pytest.mark.filterwarnings("ignore:.*converge")
def test_start_is_matched_by_name():
    actual = glm("am ~ wt", ["binomial"], CARS, start=pd.Series({"wt": -1, "(Intercept)": 3}), maxit=1)
    assert_close(coef(actual), coef(glm("am ~ wt", "binomial", CARS, start=[3, -1], maxit=1)))


def test_plot_labels_in_another_order_are_refused():
    with pytest.raises(ValueError, match="index of labels_id"):
        plot(lm("mpg ~ wt", CARS), labels_id=CARS["cyl"].sort_values())


def test_link_as_a_one_item_list():
    assert binomial(link=["probit"]) == binomial("probit")


@pytest.mark.parametrize("fit_model", [lm, glm])
def test_storage_flags_have_no_effect(fit_model):
    actual = fit_model("mpg ~ wt", data=CARS, model=False, x=True, y=True)
    assert coef(actual).equals(coef(fit_model("mpg ~ wt", data=CARS)))
