"""Number formats, printed layouts and deparsed calls against R's, on seeded random input."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rcompat import options, rprint
from rcompat._output.deparse import deparse_lines
from rcompat._output.format import format_number, format_numbers, format_pval, round_like_r, signif, zapsmall
from rcompat._output.printing import format_matrix, format_vector

SEEDS = 100
WORDS = [
    "a",
    "",
    "two words",
    'say "hi"',
    "tab\t",
    "back\\slash",
    "line\n",
    "é",
    "e\u0301",
    "日本語",
    "😀",
    "\x01",
    "NA",
]
WORDS += ["a_rather_long_name.indeed", "\x85", "\u200b", "\xa0", "\u2028"]


def draw_numbers(rng, size):
    """Values of one or many magnitudes, some rounded, some just below a power of ten, some not finite."""
    centre = rng.choice([0, 0, 0, 0, 3, -3, 5, -5, 14, -14, 99, -99, 290, -290])
    values = rng.normal(size=size) * 10.0 ** (centre + rng.choice([0, 1, 3]) * rng.normal(size=size))
    if rng.random() < 0.5:
        digits = rng.integers(4)
        values = np.array([float(f"{value:.{digits}e}") for value in values])
    special = [0.0, -0.0, 1.0, 1e5, 99999.7, 9999.96, 0.99999996, 1e-4, 1e15, np.nan, np.inf, -np.inf]
    values = np.where(rng.random(size) < rng.choice([0, 0.3]), rng.choice(special, size), values)
    return np.abs(values) if rng.random() < 0.4 else values


def draw_words(rng, size):
    return np.array(rng.choice(rng.choice(WORDS, 4), size).tolist(), dtype=object)


def draw_column(rng, size, kinds="dddils"):
    kind = rng.choice(list(kinds))
    if kind == "d":
        return draw_numbers(rng, size)
    if kind == "i":
        return rng.integers(-2, 3, size) * 10 ** rng.integers(7)
    if kind == "f":
        levels = [f"level{k}" for k in range(rng.integers(1, 25))]
        return pd.Categorical.from_codes(rng.integers(-1, len(levels), size), levels, ordered=rng.random() < 0.3)
    values = rng.random(size) < 0.7 if kind == "l" else draw_words(rng, size)
    return np.where(np.arange(size) == 1, None, values) if rng.random() < 0.3 else values


def draw_vector(rng):
    return draw_column(rng, rng.integers(1, 40), "dddilsf")


def draw_named_vector(rng):
    values = draw_vector(rng)
    return pd.Series(values, index=draw_words(rng, len(values)))


def draw_matrix(rng):
    shape = rng.integers(1, 13, 2)
    return draw_column(rng, shape.prod()).reshape(shape)


def draw_array(rng):
    shape = rng.integers(1, 4, rng.integers(3, 5))
    return draw_column(rng, shape.prod()).reshape(shape)


def draw_frame(rng):
    size = rng.integers(1, 12)
    names = [f"{word}{k}" for k, word in enumerate(draw_words(rng, rng.integers(1, 10)))]
    columns = {name: draw_column(rng, size, "dddilsf") for name in names}
    table = pd.DataFrame(columns | {"last": draw_numbers(rng, size)})
    if rng.random() < 0.5:
        return table.set_axis([f"{word}{k}" for k, word in enumerate(draw_words(rng, size))])
    return table


def draw_named_list(rng):
    return {"a": draw_vector(rng), "b c": {"inner": draw_matrix(rng), "if": None}, "d": draw_frame(rng)}


def draw_sparse_matrix(rng):
    shape = rng.integers(1, 13, 2)
    return sparse.csc_array(np.where(rng.random(shape) < 0.4, draw_numbers(rng, shape.prod()).reshape(shape), 0))


def set_random_options(r, rng):
    chosen = {"width": rng.integers(30, 110), "digits": rng.integers(1, 14), "scipen": rng.choice([0, 0, 0, -2, 3, 20])}
    options(**chosen)
    r.run(f"options({', '.join(f'{name} = {value}' for name, value in chosen.items())})")


@pytest.mark.parametrize(
    "make", [draw_vector, draw_named_vector, draw_matrix, draw_array, draw_frame, draw_named_list, draw_sparse_matrix]
)
def test_rprint(r, capsys, make):
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        set_random_options(r, rng)
        value = make(rng)
        r.assign(value=value)
        rprint(value)
        assert capsys.readouterr().out == r.capture_output("print(value)"), seed


def test_layout_arguments(r):
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        set_random_options(r, rng)
        values, quote, right, gap = draw_matrix(rng), rng.random() < 0.5, rng.random() < 0.5, int(rng.integers(1, 4))
        rows, columns, titles = draw_words(rng, len(values)), draw_words(rng, values.shape[1]), ("Predicted", "True")
        r.assign(m=values, rows=rows, columns=columns, quote=quote, right=right, gap=gap)
        actual = format_vector(values[0], columns, quote=quote, gap=gap)
        expected = r.capture_output("print(setNames(m[1, ], columns), quote = quote, print.gap = gap)")
        assert actual + "\n" == expected, seed
        actual = format_matrix(values, rows, columns, quote=quote, right=right)
        expected = r.capture_output("dimnames(m) <- list(rows, columns); print(m, quote = quote, right = right)")
        assert actual + "\n" == expected, seed
        actual = format_matrix(values, rows, columns, titles=titles)
        assert actual + "\n" == r.capture_output("names(dimnames(m)) <- c('Predicted', 'True'); m"), seed


def test_number_formats_and_rounding(r):
    for seed in range(3 * SEEDS):
        rng = np.random.default_rng(seed)
        x, digits, p = draw_numbers(rng, 6), int(rng.integers(1, 13)), 10 ** -rng.exponential(rng.choice([1, 10]), 6)
        r.assign(x=x, digits=digits, p=p)
        expected = r.evaluate("""list(format(x, digits = digits),
            sapply(x + 0, function(v) sub("_real_", "", deparse(v))),
            format.pval(p, digits), signif(x, digits), round(x, digits - 3), zapsmall(x[!is.infinite(x)], digits))""")
        assert format_numbers(x, digits) == list(expected[0]), seed
        assert [format_number(value, nan="NA") for value in x] == list(expected[1]), seed
        assert format_pval(p, digits) == list(expected[2]), seed
        np.testing.assert_array_equal(signif(x, digits), expected[3], str(seed))
        np.testing.assert_array_equal(round_like_r(x, digits - 3), expected[4], str(seed))
        np.testing.assert_array_equal(zapsmall(x[~np.isinf(x)], digits), expected[5], str(seed))


def draw_expression(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(["x", "wt", "a_long_name", "1e-07", '"a, b + c"', "`odd, name`", "TRUE", "-1", "größe"])
    parts = [draw_expression(rng, depth - 1) for _ in range(rng.integers(2, 5))]
    if rng.random() < 0.4:
        return f"f({', '.join(rng.choice(['', 'name = ']) + part for part in parts)})"
    operators = rng.choice([" + ", " + ", " - ", " * ", ":", "/", " %in% ", " & "], len(parts) - 1)
    joined = parts[0] + "".join(operator + part for operator, part in zip(operators, parts[1:], strict=True))
    return rng.choice(["{}", "{}", "({})", "I(({}) > 0)"]).format(joined)


def test_line_breaks_of_calls(r):
    for seed in range(2 * SEEDS):
        rng = np.random.default_rng(seed)
        code = f"lm(formula = {draw_expression(rng, 1)} ~ {draw_expression(rng, 3)}, data = {draw_expression(rng, 2)})"
        cutoff = int(rng.choice([20, 60, 70]))
        r.assign(code=code, cutoff=cutoff)
        expected = np.atleast_1d(r.evaluate("deparse(str2lang(code), cutoff)")).tolist()
        assert deparse_lines(code, cutoff) == expected, seed
