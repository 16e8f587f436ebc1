"""The rows of a formula whose right side only divides them into groups, as in `survfit` and `survdiff`."""

from collections.abc import Sequence
from typing import Any

from rcompat._data import Factor
from rcompat._formula import ModelFrame
from rcompat._inputs import as_factor, build_model_frame
from rcompat._output import measure_width, pad_text
from rcompat._runtime import match_arg
from rcompat._survival.sample import combine_factors


def read_frame(formula: str, data: Any, subset: Any, na_action: Any, weights: Any = None) -> ModelFrame:
    """Evaluate the variables of `formula`, which may have no interaction, on the complete rows."""
    action = match_arg("na.omit" if na_action is None else na_action, "na_action", ("na.omit", "na.exclude", "na.fail"))
    frame = build_model_frame(formula, data, per_row={"weights": weights}, subset=subset, codes_factors=False)
    if action == "na.fail" and len(frame.dropped):
        raise ValueError(f'{next(iter(frame.find_incomplete_rows()))} has missing values, and na_action is "na.fail".')
    for term in frame.terms.terms:
        if len(term) > 1:
            raise ValueError(
                f"formula cannot have the interaction {frame.terms.format_term(term)}. Join variables with +."
            )
    if frame.terms.offsets:
        raise ValueError(f"formula cannot have {frame.terms.offsets[0]}: offsets are ported only for coxph().")
    return frame


def read_groups(frame: ModelFrame, variables: Sequence[str]) -> Factor | None:
    """Return the combinations of `variables`, labelled as R labels them: "sex=1, stage=II"."""
    factors: list[Factor] = []
    for name in variables:
        factor = as_factor(frame.get_variable(name), name)
        labels = [f"{name}={level}" for level in factor.levels]
        if factors:  # R pads the labels of each variable but the first to one width
            width = max(map(measure_width, labels))
            labels = [pad_text(label, width) for label in labels]
        factors.append(Factor(factor.codes, labels))
    groups = combine_factors(factors)
    return None if groups is None else groups.drop_unused_levels()
