"""R's family objects."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rcompat._output.call import Call, r_function
from rcompat._runtime.serialization import storable
from rcompat._runtime.validation import suggest_name, unwrap_single_item
from rcompat._stats import links

_LINK_CODES = {
    "identity": links.IDENTITY,
    "log": links.LOG,
    "logit": links.LOGIT,
    "probit": links.PROBIT,
    "cauchit": links.CAUCHIT,
    "cloglog": links.CLOGLOG,
    "inverse": links.INVERSE,
    "sqrt": links.SQRT,
    "1/mu^2": links.INVERSE_SQUARE,
}
_FAMILIES = {  # variance code and canonical link
    "gaussian": (links.GAUSSIAN, "identity"),
    "binomial": (links.BINOMIAL, "logit"),
    "poisson": (links.POISSON, "log"),
    "Gamma": (links.GAMMA, "inverse"),
    "inverse.gaussian": (links.INVERSE_GAUSSIAN, "1/mu^2"),
    "quasibinomial": (links.BINOMIAL, "logit"),
    "quasipoisson": (links.POISSON, "log"),
}


@storable("family", added={"call": None})
@dataclass(frozen=True, repr=False)
class Family:
    """A distribution and a link. The methods are the functions of R's family object, on numbers or arrays."""

    family: str
    link: str
    call: Call | None = field(default=None, compare=False)  # as the user wrote it, for a fit's Call line

    def __post_init__(self) -> None:
        object.__setattr__(self, "link", unwrap_single_item(self.link))
        if not isinstance(self.link, str) or self.link not in _LINK_CODES:
            raise ValueError(f"link must be one of {', '.join(map(repr, _LINK_CODES))}, not {self.link!r}.")

    @property
    def link_code(self) -> int:
        """The integer that selects the link in compiled code."""
        return _LINK_CODES[self.link]

    @property
    def variance_code(self) -> int:
        """The integer that selects the variance function in compiled code."""
        return _FAMILIES[self.family][0]

    @property
    def has_canonical_link(self) -> bool:
        """Whether the link is the one under which Fisher scoring is Newton's method."""
        return self.link == _FAMILIES[self.family][1]

    @property
    def has_fixed_dispersion(self) -> bool:
        """Whether the dispersion is 1 rather than estimated."""
        return self.family in ("binomial", "poisson")

    @np.errstate(all="ignore")
    def linkfun(self, mu: Any) -> Any:
        """The linear predictor at a mean."""
        return links.compute_link(self.link_code, _as_floats(mu))

    @np.errstate(all="ignore")
    def linkinv(self, eta: Any) -> Any:
        """The mean at a linear predictor."""
        return links.compute_inverse_link(self.link_code, _as_floats(eta))

    @np.errstate(all="ignore")
    def mu_eta(self, eta: Any) -> Any:
        """The derivative of the mean by the linear predictor."""
        return links.compute_link_derivative(self.link_code, _as_floats(eta))

    @np.errstate(all="ignore")
    def variance(self, mu: Any) -> Any:
        """The variance at a mean, apart from the dispersion."""
        return links.compute_variance(self.variance_code, _as_floats(mu))

    @np.errstate(all="ignore")
    def dev_resids(self, y: Any, mu: Any, wt: Any = 1.0) -> Any:
        """Each observation's contribution to the deviance."""
        return _as_floats(wt) * links.compute_unit_deviance(self.variance_code, _as_floats(y), _as_floats(mu))

    def valideta(self, eta: Any) -> bool:
        """Whether the link is defined at every linear predictor."""
        return bool(links.is_valid_eta(self.link_code, _as_floats(eta)).all())

    def validmu(self, mu: Any) -> bool:
        """Whether every mean is in the family's range."""
        return bool(links.is_valid_mean(self.variance_code, _as_floats(mu)).all())

    def __repr__(self) -> str:
        return f"\nFamily: {self.family} \nLink function: {self.link} \n"


def _as_floats(values: Any) -> Any:
    return np.asarray(values, dtype=np.float64)


@r_function("gaussian", matched=False)
def gaussian(link: str = "identity") -> Family:
    """Make R's `gaussian` family, whose variance function is 1.

    Parameters
    ----------
    link : str
        Usually "identity", "log" or "inverse".

    Returns
    -------
    Family

    Examples
    --------
    >>> from rcompat import gaussian
    >>> print(gaussian().link, gaussian().variance(0.5))
    identity 1.0
    """
    return Family("gaussian", link)


@r_function("binomial", matched=False)
def binomial(link: str = "logit") -> Family:
    """Make R's `binomial` family, whose variance function is mu (1 - mu).

    Parameters
    ----------
    link : str
        Usually "logit", "probit", "cauchit", "log" or "cloglog".

    Returns
    -------
    Family

    Examples
    --------
    >>> from rcompat import binomial
    >>> print(binomial().link, binomial().variance(0.5))
    logit 0.25
    """
    return Family("binomial", link)


@r_function("poisson", matched=False)
def poisson(link: str = "log") -> Family:
    """Make R's `poisson` family, whose variance function is mu.

    Parameters
    ----------
    link : str
        Usually "log", "identity" or "sqrt".

    Returns
    -------
    Family

    Examples
    --------
    >>> from rcompat import poisson
    >>> print(poisson().link, poisson().variance(0.5))
    log 0.5
    """
    return Family("poisson", link)


@r_function("Gamma", matched=False)
def Gamma(link: str = "inverse") -> Family:
    """Make R's `Gamma` family, whose variance function is mu^2.

    Parameters
    ----------
    link : str
        Usually "inverse", "identity" or "log".

    Returns
    -------
    Family

    Examples
    --------
    >>> from rcompat import Gamma
    >>> print(Gamma().link, Gamma().variance(0.5))
    inverse 0.25
    """
    return Family("Gamma", link)


@r_function("inverse.gaussian", matched=False)
def inverse_gaussian(link: str = "1/mu^2") -> Family:
    """Make R's `inverse.gaussian` family, whose variance function is mu^3.

    Parameters
    ----------
    link : str
        Usually "1/mu^2", "inverse", "identity" or "log".

    Returns
    -------
    Family

    Examples
    --------
    >>> from rcompat import inverse_gaussian
    >>> print(inverse_gaussian().link, inverse_gaussian().variance(0.5))
    1/mu^2 0.125
    """
    return Family("inverse.gaussian", link)


@r_function("quasibinomial", matched=False)
def quasibinomial(link: str = "logit") -> Family:
    """Make R's `quasibinomial` family, whose variance function is mu (1 - mu), with an estimated dispersion and no AIC.

    Parameters
    ----------
    link : str
        Usually "logit", "probit", "cauchit", "log" or "cloglog".

    Returns
    -------
    Family

    Examples
    --------
    >>> from rcompat import quasibinomial
    >>> print(quasibinomial().link, quasibinomial().variance(0.5))
    logit 0.25
    """
    return Family("quasibinomial", link)


@r_function("quasipoisson", matched=False)
def quasipoisson(link: str = "log") -> Family:
    """Make R's `quasipoisson` family, whose variance function is mu, with an estimated dispersion and no AIC.

    Parameters
    ----------
    link : str
        Usually "log", "identity" or "sqrt".

    Returns
    -------
    Family

    Examples
    --------
    >>> from rcompat import quasipoisson
    >>> print(quasipoisson().link, quasipoisson().variance(0.5))
    log 0.5
    """
    return Family("quasipoisson", link)


def as_family(value: Any) -> Family:
    """A family given as an object, as the function that makes one, or by that function's name."""
    value = unwrap_single_item(value)
    if isinstance(value, Family):
        return value
    if any(
        value is constructor
        for constructor in (gaussian, binomial, poisson, Gamma, inverse_gaussian, quasibinomial, quasipoisson)
    ):
        value = value.__name__
    if not isinstance(value, str):
        raise TypeError(
            'family must be a name such as "binomial", or one of rcompat\'s families such as '
            f'binomial(link="probit"), not a {type(value).__name__}.'
        )
    name = value.replace("_", ".")
    if name not in _FAMILIES:
        listed = ", ".join(map(repr, _FAMILIES))
        raise ValueError(f"family must be one of {listed}, not {value!r}.{suggest_name(name, _FAMILIES)}")
    return Family(name, _FAMILIES[name][1])
