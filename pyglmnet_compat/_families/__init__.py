"""One file for each family. To add one, subclass `Family` and list it in `_BY_NAME`."""

from typing import Any

from pyglmnet_compat._families.base import Family
from pyglmnet_compat._families.binomial import Binomial
from pyglmnet_compat._families.cox import Cox
from pyglmnet_compat._families.gaussian import Gaussian, MultiGaussian
from pyglmnet_compat._families.glm_family import GlmFamily
from pyglmnet_compat._families.multinomial import Multinomial
from pyglmnet_compat._families.poisson import Poisson
from rcompat._runtime import match_arg, unwrap_single_item
from rcompat._stats import as_family

_BY_NAME = {family.name: family for family in (Gaussian, Binomial, Poisson, Multinomial, Cox, MultiGaussian)}


def get_family(value: Any) -> Family:
    """Return the family for glmnet's `family` argument: a name, or a family object."""
    value = unwrap_single_item(value)
    if not isinstance(value, str):
        return GlmFamily(as_family(value))
    try:
        return _BY_NAME[match_arg(value, "family", list(_BY_NAME))]()
    except ValueError as error:
        raise ValueError(f'{error} For other families pass an object, such as Gamma(link="log").') from None
