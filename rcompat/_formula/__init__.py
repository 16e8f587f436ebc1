"""R's formulas.

`rcompat._output.syntax` parses the text. The tree is expanded into `Terms` (`expansion`, `terms`), whose variables are
evaluated (`evaluation`, `calls`, `functions`) into a `ModelFrame`. That builds the model matrix (`model_matrix`,
`contrasts`), and a `Design` that codes new data in the same way.
"""

from rcompat._formula.design import Design
from rcompat._formula.evaluation import Evaluator
from rcompat._formula.expansion import Term
from rcompat._formula.functions.factors import format_intervals
from rcompat._formula.functions.summaries import compute_quantiles
from rcompat._formula.model_frame import ModelFrame
from rcompat._formula.model_matrix import TermCoding, choose_term_codings
from rcompat._formula.terms import Terms
from rcompat._output.syntax.parser import format_expression, format_formula

__all__ = [
    "Design",
    "Evaluator",
    "ModelFrame",
    "Term",
    "TermCoding",
    "Terms",
    "choose_term_codings",
    "compute_quantiles",
    "format_expression",
    "format_formula",
    "format_intervals",
]
