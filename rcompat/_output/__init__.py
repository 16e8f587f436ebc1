"""R's number formats, printed layouts, calls and plot parts."""

from rcompat._output.call import Call, r_function, record_call
from rcompat._output.format import (
    format_name,
    format_number,
    format_numbers,
    format_pval,
    measure_width,
    pad_text,
    round_like_r,
    signif,
)
from rcompat._output.labels import attach_index, make_label_index
from rcompat._output.plotting import (
    LITERAL,
    PALETTE,
    apply_style,
    draw_errors,
    draw_legend,
    draw_top_counts,
    get_axes,
    get_size_in_points,
    label_curve_ends,
    mark_choices,
)
from rcompat._output.printing import format_frame, format_matrix, format_vector
from rcompat._output.spelling import find_variable_name

__all__ = [
    "LITERAL",
    "PALETTE",
    "Call",
    "apply_style",
    "attach_index",
    "draw_errors",
    "draw_legend",
    "draw_top_counts",
    "find_variable_name",
    "format_frame",
    "format_matrix",
    "format_name",
    "format_number",
    "format_numbers",
    "format_pval",
    "format_vector",
    "get_axes",
    "get_size_in_points",
    "label_curve_ends",
    "make_label_index",
    "mark_choices",
    "measure_width",
    "pad_text",
    "r_function",
    "record_call",
    "round_like_r",
    "signif",
]
