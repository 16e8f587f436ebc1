import pytest

from rcompat import options


def test_returned_values_restore_the_options():
    before = options()
    former = options(width=50, digits=3)
    assert former == {"width": 80, "digits": 7}
    assert options() == before | {"width": 50, "digits": 3}
    options(**former)
    assert options() == before


@pytest.mark.parametrize(
    ("bad", "message"),
    [({"digit": 3}, "Did you mean 'digits'"), ({"digits": 23}, "at most 22"), ({"threads": 0}, "at least 1")],
)
def test_one_bad_option_changes_nothing(bad, message):
    before = options()
    with pytest.raises((ValueError, TypeError), match=message):
        options(width=50, **bad)
    assert options() == before
