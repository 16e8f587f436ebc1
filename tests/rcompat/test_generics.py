import types

import pandas as pd
import pytest

from rcompat import coef, deviance, plot, predict, summary, vcov

GENERICS = [coef, deviance, plot, predict, summary, vcov]


@pytest.mark.parametrize("generic", GENERICS)
def test_a_generic_calls_the_method_of_its_name(generic):
    fit = type("Fit", (), {generic.__name__: lambda self, *args, **kwargs: (args, kwargs)})()
    args, kwargs = ((), {}) if generic is deviance else ((1,), {"s": 2})
    assert generic(fit, *args, **kwargs) == (args, kwargs)


@pytest.mark.parametrize("generic", GENERICS)
def test_fields_and_columns_are_not_methods(generic):
    name = generic.__name__
    for value in (None, pd.DataFrame({name: [1]}), types.SimpleNamespace(**{name: 1.0})):
        with pytest.raises(TypeError, match=f"{name}.. has no method for a {type(value).__name__}"):
            generic(value)
