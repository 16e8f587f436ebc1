"""Unpenalized models: families, `lm` and `glm`, and the inference that they share with other models."""

from rcompat._stats.anova import tabulate_anova
from rcompat._stats.anova_table import AnovaTable
from rcompat._stats.families import Family, as_family
from rcompat._stats.glm import Glm
from rcompat._stats.irls import fit_glm
from rcompat._stats.linear_fit import LinearFit
from rcompat._stats.links import (
    BINOMIAL,
    compute_inverse_link,
    compute_link_derivative,
    compute_normal_cdf,
    compute_unit_deviance,
    compute_variance,
    is_valid_eta,
    is_valid_mean,
)
from rcompat._stats.lm import Lm
from rcompat._stats.model import LogLikelihood, ModelFit, copy_call, get_data_fields, require_fit
from rcompat._stats.printing import (
    format_anova,
    format_call,
    format_call_heading,
    format_coefficient_table,
    format_estimate_table,
    format_missing_note,
    get_print_digits,
)
from rcompat._stats.response import require_in_range
from rcompat._stats.scoring.glm_scorer import GlmScorer
from rcompat._stats.scoring.lm_scorer import LmScorer
from rcompat._stats.scoring.moves import CandidateColumns, Move
from rcompat._stats.scoring.scorer import Comparison, Scorer, Scores, compute_chi_squared_p_values, make_scorer
from rcompat._stats.single_terms import read_scope_model
from rcompat._stats.source import ModelSource, read_row_values, read_row_weights, read_source
from rcompat._stats.step_path import StepPath

__all__ = [
    "BINOMIAL",
    "AnovaTable",
    "CandidateColumns",
    "Comparison",
    "Family",
    "Glm",
    "GlmScorer",
    "LinearFit",
    "Lm",
    "LmScorer",
    "LogLikelihood",
    "ModelFit",
    "ModelSource",
    "Move",
    "Scorer",
    "Scores",
    "StepPath",
    "as_family",
    "compute_chi_squared_p_values",
    "compute_inverse_link",
    "compute_link_derivative",
    "compute_normal_cdf",
    "compute_unit_deviance",
    "compute_variance",
    "copy_call",
    "fit_glm",
    "format_anova",
    "format_call",
    "format_call_heading",
    "format_coefficient_table",
    "format_estimate_table",
    "format_missing_note",
    "get_data_fields",
    "get_print_digits",
    "is_valid_eta",
    "is_valid_mean",
    "make_scorer",
    "read_row_values",
    "read_row_weights",
    "read_scope_model",
    "read_source",
    "require_fit",
    "require_in_range",
    "tabulate_anova",
]
