"""The likely reasons why a result differs from R's."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rcompat._interchange.fields import is_result
from rcompat._interchange.origin import Origin, get_origin
from rcompat._output.call import Call

# The releases whose results this package gives.
_REFERENCE_VERSIONS = {
    "R": "4.5",
    "glmnet": "5",
    "leaps": "3.2",
    "MASS": "7.3",
    "gglasso": "1.6",
    "survival": "3.8",
    "caret": "7.0",
    "pls": "2.9",
}
_DATA_ARGUMENTS = {"x", "y", "data", "object", "form", "fit"}
_LITERAL = re.compile(r'-?[0-9.]+(e[-+]?[0-9]+)?L?|TRUE|FALSE|".*"|.* ~ .*')
_RESAMPLED_FIELDS = re.compile(r"\b(cvm|cvsd|foldid|fit_preval|resample|results|validation)\b")
_FULL_FIT_FIELDS = ("glmnet_fit", "gglasso_fit")
_INNER_FITS = (*_FULL_FIT_FIELDS, "obj", "finalModel")


class Difference(NamedTuple):
    """A field that differs. If it is its labels that differ, both sides' are given."""

    path: str
    message: str
    actual_labels: Sequence[str] = ()
    expected_labels: Sequence[str] = ()


def list_likely_causes(actual: Any, expected: Any, differences: list[Difference]) -> list[str]:
    """One sentence or two for each explanation that the two objects support."""
    causes = [*_explain_labels(differences), *_explain_folds(differences)]
    for actual_fit, expected_fit in _iterate_fit_pairs(actual, expected):
        causes += _explain_arguments(getattr(actual_fit, "call", None), getattr(expected_fit, "call", None))
        for fit in (actual_fit, *(getattr(actual_fit, name, None) for name in _INNER_FITS)):
            corrections = _CORRECTIONS.get(type(fit).__name__, ())
            causes += [f"a documented correction of R. {text}" for applies, text in corrections if applies(fit)]
    causes += _explain_versions(get_origin(expected))
    return list(dict.fromkeys(causes))


def _iterate_fit_pairs(actual: Any, expected: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(actual, Mapping) and isinstance(expected, Mapping):
        for name in [name for name in actual if name in expected]:
            yield from _iterate_fit_pairs(actual[name], expected[name])
    elif is_result(actual):
        yield actual, expected


def _explain_labels(differences: list[Difference]) -> Iterator[str]:
    for difference in differences:
        actual_labels, expected_labels = difference.actual_labels, difference.expected_labels
        pairs = [
            (actual_label, expected_label)
            for actual_label, expected_label in zip(actual_labels, expected_labels, strict=False)
            if actual_label != expected_label
        ]
        is_permutation = bool(pairs) and sorted(actual_labels) == sorted(expected_labels)
        # A factor's columns are named by the factor and the level, so another order of levels keeps each prefix.
        has_same_prefixes = (
            bool(pairs)
            and len(actual_labels) == len(expected_labels)
            and all(_share_factor_name(*pair) for pair in pairs)
        )
        is_level_list = difference.message.startswith("levels") or difference.path.endswith("classnames")
        if is_level_list if is_permutation else has_same_prefixes:
            yield "the level order of a factor differs. Set R's with pd.Categorical, or read the data with readRDS."
        elif is_permutation:
            yield "the rows or columns are in another order. If they come from a factor, check its level order."


def _share_factor_name(first: str, second: str) -> bool:
    return first[:1] == second[:1] and first[:1].isalpha() and not first.startswith("s=")


def _explain_folds(differences: list[Difference]) -> Iterator[str]:
    paths = [difference.path for difference in differences]
    has_same_full_fit = not any(name in path for path in paths for name in _FULL_FIT_FIELDS)
    if has_same_full_fit and any(map(_RESAMPLED_FIELDS.search, paths)) and ".name" not in paths:
        yield (
            "other folds, since it is the resampled results that differ. Call set_seed with R's seed directly before "
            "the fit, with the same random draws in between as in R, or pass the same foldid."
        )


def _explain_arguments(actual: Any, expected: Any) -> Iterator[str]:
    """Compare the arguments that one call lacks, or that both give as literals. A variable's value is unknown."""
    if not isinstance(actual, Call) or not isinstance(expected, Call):
        return
    actual_arguments, expected_arguments = (
        {name: text for name, text in call.arguments if name} for call in (actual, expected)
    )
    descriptions = []
    for name in {**expected_arguments, **actual_arguments}:
        actual_code, expected_code = actual_arguments.get(name), expected_arguments.get(name)
        if name in _DATA_ARGUMENTS or (
            actual_code and expected_code and not _are_different_literals(name, actual_code, expected_code)
        ):
            continue
        descriptions.append(f"{name} is {actual_code or 'not given'} here and {expected_code or 'not given'} in R")
    if descriptions:
        yield f"the arguments of the two calls differ: {'; '.join(descriptions)}."


def _are_different_literals(name: str, first: str, second: str) -> bool:
    if name == "family":  # binomial, "binomial" and binomial(link = "logit") are left to the field `family`
        return re.findall(r"\w+", first)[:1] != re.findall(r"\w+", second)[:1]
    first, second = ({"T": "TRUE", "F": "FALSE"}.get(text, text).removesuffix("L") for text in (first, second))
    return first != second and all(_LITERAL.fullmatch(text) for text in (first, second))


def _explain_versions(origin: Origin | None) -> Iterator[str]:
    if origin is None or origin.r_version == "3.5.0":  # which is what our own saveRDS writes
        return
    versions = {"R": origin.r_version, **origin.packages}
    for name, reference in _REFERENCE_VERSIONS.items():
        if name in versions and not re.match(rf"{re.escape(reference)}\b", versions[name]):
            yield f"the version. The result is from {name} {versions[name]}, and we follow {name} {reference}."
    if tuple(map(int, origin.r_version.split(".")[:2])) < (3, 6):
        yield 'R before 3.6 samples differently. Use set_seed(seed, sample_kind="Rounding").'


def _is_centred_cox_fit(fit: Any) -> bool:
    return fit.family == "cox" and fit._options["control"].get("center", True)


# When each of the corrections in docs/differences.md applies, by the name of the fit's class.
_CORRECTIONS: dict[str, list[tuple[Callable[[Any], Any], str]]] = {
    "GlmnetFit": [
        (
            _is_centred_cox_fit,
            'We centre the columns of a Cox model; control={"center": False} gives glmnet 5.0\'s digits.',
        ),
        (
            lambda fit: not isinstance(fit.family, str) and any(map(fit._options["control"].get, ("dfmax", "pmax"))),
            "With a family object R ignores dfmax and pmax.",
        ),
    ],
    "GglassoFit": [(lambda fit: (fit.group[1:] < fit.group[:-1]).any(), "R fits other groups if they are not sorted.")],
    "Regsubsets": [
        (lambda fit: fit.lindep.any(), "With dependent columns R lists one size too many, and its Cp counts them."),
        (lambda fit: fit.method == "seqrep", 'With method="seqrep" R can list a subset that fits worse than ours.'),
        (lambda fit: fit._free_end < fit.np, "With force_out R's Cp mixes the error variances of two models."),
        (
            lambda fit: not fit.intercept,
            "Without an intercept R drops a formula's first column and ignores weights in nullrss.",
        ),
        (lambda fit: fit.nobs <= np.count_nonzero(~fit.lindep), "With no residual degrees of freedom R's Cp is -Inf."),
        (lambda fit: fit._coding.terms and fit._coding.terms.offsets, "R's regsubsets ignores offset() in a formula."),
    ],
}
