"""Operator precedence, and the recurrence behind `poly`."""

import numpy as np
import pytest

from rcompat._formula.functions.bases import apply_recurrence, fit_recurrence
from rcompat._output.syntax.parser import parse_expression
from rcompat._output.syntax.tree import deparse


def format_bracketed(node):
    parts = [format_bracketed(arg) for arg in node.args]
    if node.kind == "chain":
        return "[" + "".join(symbol + part for symbol, part in zip(("", *node.tags), parts, strict=True)) + "]"
    return f"{node.value}<{','.join(parts)}>" if parts else deparse(node)


@pytest.mark.parametrize(
    ("code", "tree"),
    [
        ("a + b * c - d", "[a+[b*c]-d]"),
        ("a ^ b ^ c", "[a^[b^c]]"),
        ("-a ^ b : c", "[-<[a^b]>:c]"),
        ("a ^ -b * c", "[[a^-<b>]*c]"),
        ("a * !b + c & d", "[[a*!<[b+c]>]&d]"),
        ("a * b %in% c:d", "[a*[b%in%[c:d]]]"),
        ("a > 1 & b < 2 | c", "[[[a>1]&[b<2]]|c]"),
        ("(a + b) + f(c, k = d)^2", "[<[a+b]>+[f<c,d>^2]]"),
        ("-d$x^2", "-<[x<d>^2]>"),
        ("~ a + b", "~<[a+b]>"),
    ],
)
def test_precedence_matches_r(code, tree):
    assert format_bracketed(parse_expression(code)) == tree


def test_polynomials_are_orthonormal_and_reuse_their_training_state():
    x = np.random.default_rng(0).normal(size=30)
    recurrence = fit_recurrence(x, 4)
    basis = apply_recurrence(x, 4, recurrence)
    q, r = np.linalg.qr(np.vander(x, 5, increasing=True))
    np.testing.assert_allclose(basis, (q * np.sign(np.diag(r)))[:, 1:], atol=1e-12)
    recomputed = apply_recurrence(np.array([x[3], np.nan]), 4, recurrence)
    np.testing.assert_array_equal(recomputed, [basis[3], np.full(4, np.nan)])
