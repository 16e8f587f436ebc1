"""Regression tests against R.

`assert_matches_r` needs neither R nor pytest. `pytest_plugins = ["rcompat.testing"]` adds the fixture `r_reference`.

PYTEST_DONT_REWRITE: a test module imports this one before pytest loads it as a plugin, which would be a warning.
"""

from rcompat._interchange.comparison import assert_matches_r

__all__ = ["assert_matches_r"]

pytest_plugins = ["_rcompat_pytest_options", "rcompat._interchange.pytest_plugin"]
