import numpy as np

from rcompat._random.folds import select_min_and_1se


def test_one_se_rule_uses_the_standard_error_at_the_minimum():
    assert select_min_and_1se(np.array([5.0, 3.0, 2.0, 2.5]), np.array([9.0, 0.0, 1.0, 9.0])) == [2, 1]


def test_rounding_error_does_not_break_ties():
    assert select_min_and_1se(np.array([1.0, 0.1 + 0.2, 0.3]), np.zeros(3)) == [1, 1]


def test_the_bound_is_cvup_to_the_last_bit():
    """Rates of error can lie on it, and R then leaves the choice to rounding."""
    below = np.nextafter(0.125, 0)
    assert select_min_and_1se(np.array([0.125, 0.0625]), np.array([0.0, 0.0625])) == [1, 0]
    assert select_min_and_1se(np.array([0.125, 0.0625]), np.array([0.0, below - 0.0625])) == [1, 1]
