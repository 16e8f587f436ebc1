import math

import numba
import numpy as np
import pytest

import rcompat
from rcompat import binomial, gaussian
from rcompat._stats import links
from rcompat._stats.families import as_family
from tests.reference import assert_close, load

R = load("models")
LINKS = [key.removeprefix("link ") for key in R if key.startswith("link ")]
FAMILIES = [key.removeprefix("family ") for key in R if key.startswith("family ")]


@pytest.mark.parametrize("link", LINKS)
def test_links_match_r_including_clamping(link):
    family, expected = gaussian(link), R[f"link {link}"]
    assert_close(family.linkinv(expected["eta"]), expected["linkinv"], rtol=1e-13, atol=0)
    assert_close(family.mu_eta(expected["eta"]), expected["mu.eta"], rtol=1e-13, atol=0)
    assert_close(family.linkfun(expected["mu"]), expected["linkfun"], rtol=1e-13)
    assert [family.valideta(eta) for eta in (-1, 0, 1, math.inf)] == expected["valideta"].tolist()


@pytest.mark.parametrize("link", LINKS)
def test_the_slope_is_the_derivative_of_the_inverse(link):
    family, mu = gaussian(link), np.array([0.05, 0.4, 0.8])
    eta = family.linkfun(mu)
    assert_close(family.linkinv(eta), mu, rtol=1e-13)
    assert_close((family.linkinv(eta + 1e-6) - family.linkinv(eta - 1e-6)) / 2e-6, family.mu_eta(eta), rtol=1e-5)


@pytest.mark.parametrize("name", FAMILIES)
def test_families_match_r(name):
    constructor, expected = getattr(rcompat, name.replace(".", "_")), R[f"family {name}"]
    family = constructor()
    assert f"{family}\n" == expected["text"]
    assert_close(family.variance(expected["mu"]), expected["variance"], rtol=1e-14)
    assert_close(family.dev_resids(expected["y"], expected["mu"], [1, 2, 3]), expected["dev.resids"], rtol=1e-13)
    assert [family.validmu(mu) for mu in (-1, 0, 0.5, 1, math.inf)] == expected["validmu"].tolist()
    assert as_family(name) == as_family(constructor.__name__) == as_family(constructor) == as_family(family) == family


def test_a_formula_compiles_on_scalars():
    compiled = numba.njit(links.compute_unit_deviance)
    assert [compiled(code, 1.0, 0.3) for code in range(5)] == pytest.approx(
        [links.compute_unit_deviance(code, np.ones(1), 0.3)[0] for code in range(5)]
    )


def test_unknown_families_and_links_are_refused():
    with pytest.raises(ValueError, match="Did you mean 'Gamma'"):
        as_family("gamma")
    with pytest.raises(TypeError, match="family must be a name"):
        as_family(len)
    for link in ("logistic", None, ["logit", "log"]):
        with pytest.raises(ValueError, match="link must be one of"):
            binomial(link)
