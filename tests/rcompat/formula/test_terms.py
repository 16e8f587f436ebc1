"""Parsing, spelling and the algebra of terms. The expected text is R's."""

import pytest

from rcompat._formula import Terms, format_formula

COLUMNS = ["mpg", "wt", "hp", "cyl"]


@pytest.mark.parametrize(
    ("written", "formatted"),
    [
        ("y~.-x", "y ~ . - x"),
        ("~ a:b/ c*d", "~a:b/c * d"),
        ("y~(a+b)**2", "y ~ (a + b)^2"),
        ("y ~ a%in%b+I(a %% b)+I(a %/% b)", "y ~ a %in% b + I(a%%b) + I(a%/%b)"),
        ("y~I(100000)+I(.50)+I(1e-4)+I(0x10)+I(2L)", "y ~ I(1e+05) + I(0.5) + I(1e-04) + I(16) + I(2L)"),
        ("y~f('a\"b', `k 1`=1, 'j'=T)", 'y ~ f("a\\"b", `k 1` = 1, j = T)'),
        ("`y`~`in`+`a b`+`a\\`b`+é.x_1", "y ~ `in` + `a b` + `a\\`b` + é.x_1"),
        ("y ~ a +  # a comment\n  splines::ns (b,3) + f()", "y ~ a + splines::ns(b, 3) + f()"),
    ],
)
def test_deparsed_text(written, formatted):
    assert format_formula(written) == formatted


@pytest.mark.parametrize(
    ("formula", "text", "labels", "intercept"),
    [
        ("mpg ~ .", "mpg ~ wt + hp + cyl", "wt hp cyl", True),
        ("mpg ~ . - wt", "mpg ~ (wt + hp + cyl) - wt", "hp cyl", True),
        ("mpg ~ . + hp:wt", "mpg ~ wt + hp + cyl + hp:wt", "wt hp cyl wt:hp", True),
        ("mpg ~ -1 + .", "mpg ~ -1 + (wt + hp + cyl)", "wt hp cyl", False),
        ("log(mpg) + wt ~ .^2", "log(mpg) + wt ~ (hp + cyl)^2", "hp cyl hp:cyl", True),
        ("mpg ~ wt/.", "mpg ~ wt/(wt + hp + cyl)", "wt wt:hp wt:cyl", True),
        ("mpg ~ wt - (hp + 1)", "mpg ~ wt - (hp + 1)", "wt", False),
        ("mpg ~ offset(hp)*wt + NULL", "mpg ~ offset(hp) * wt + NULL", "wt", True),
    ],
)
def test_expansion(formula, text, labels, intercept):
    terms = Terms.parse(formula, COLUMNS)
    assert (terms.text, terms.labels, terms.intercept) == (text, labels.split(), intercept)


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        ("y ~ wt + hp + wt:hp", "~ . - wt", "y ~ hp + wt:hp"),
        ("y ~ a + b + offset(z) - 1", "~ . + c:a", "y ~ a + b + a:c + offset(z) - 1"),
        ("y ~ a + offset(z)", "~ . - a", "y ~ offset(z)"),
        ("y ~ a - 1", "~ . - a", "y ~ 1 - 1"),
        ("y ~ a + offset(z)", "~ b", "y ~ b"),
        ("y ~ a + b", "log(.) ~ .^2", "log(y) ~ a + b + a:b"),
    ],
)
def test_update(old, new, result):
    assert Terms.parse(old).update(new).text == result


def test_labels_move_when_a_term_does():
    terms = Terms.parse("y ~ wt + hp + wt:hp")
    smaller = terms.drop(terms.terms[0])
    assert smaller.labels == ["hp", "hp:wt"]
    assert smaller.add(terms.terms[0], terms).text == "y ~ hp + wt + hp:wt"


def test_scopes_respect_marginality():
    terms = Terms.parse("y ~ a*b + c + d")
    assert [terms.format_term(term) for term in terms.list_droppable(Terms.parse("~ c"))] == ["d", "a:b"]
    upper = Terms.parse("y ~ (c + b + a)^3")
    assert [upper.format_term(term) for term in Terms.parse("y ~ a + b").list_addable(upper)] == ["c", "b:a"]


def test_column_names_never_become_code():
    columns = ["mark()", "x` + mark() + `x", "a:b", "1"]
    terms = Terms.parse("y ~ .", columns).update("~ .^2")
    terms = terms.drop(terms.terms[-1])
    assert [(node.kind, node.value) for node in terms.variables.values()] == [("name", n) for n in ["y", *columns]]
    assert Terms.parse(terms.text).terms == terms.terms


def test_a_sum_of_ten_thousand_terms():
    terms = Terms.parse("y ~ log(a) + " + " + ".join(f"x{k}" for k in range(10_000)))
    assert terms.drop(terms.terms[0]).labels == [f"x{k}" for k in range(10_000)]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("", "empty"),
        ("y", "no ~"),
        ("y ~", "incomplete"),
        ("y ~ a ~ b", "only one ~"),
        ("y ~ (a", "closing parenthesis"),
        ("y ~ a)", "No parenthesis is open"),
        ("y ~ my var", "backticks"),
        ("y ~ a + * b", r"Unexpected '\*'"),
        ("y ~ `a", "never closed"),
        ("d$y ~ x[, 1]", "Name a column"),
        ("y ~ a, b", "Unexpected ','"),
        ("y ~ f(a + 1 = 2)", "Unexpected '='"),
        ("y ~ 'a'", "backticks"),
        ("y ~ 2:a", r"inside I\(\)"),
        ("y ~ (a + b)^0.5", "power"),
        ("y ~ a^b", "power"),
    ],
)
def test_bad_syntax(formula, message):
    with pytest.raises(ValueError, match=message):
        Terms.parse(formula)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        pytest.param("y ~ " + "(" * 5000 + "x" + ")" * 5000, "100 levels", id="parentheses"),
        pytest.param("y ~ " + "log(1 + " * 60 + "x" + ")" * 60, "100 levels", id="calls"),
        pytest.param("y ~ " + "-" * 100_000 + "x", "100 levels", id="signs"),
        pytest.param("y ~ I(" + "x^" * 50_000 + "x)", "100 levels", id="powers"),
        pytest.param("y ~ " + "x + " * 100_000 + "x", "longer than", id="length"),
        pytest.param("y ~ " + "*".join(f"x{k}" for k in range(60)), "too many", id="crossing"),
        pytest.param("y ~ .^1e300", "too many", id="power"),
    ],
)
def test_limits(formula, message):
    with pytest.raises(ValueError, match=message):
        Terms.parse(formula, [f"x{k}" for k in range(100)])
