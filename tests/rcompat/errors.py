import traceback
from pathlib import Path


def assert_raised_deliberately(error):
    """The first exception comes from a `raise` in this project, not from NumPy, pandas or a failed operation."""
    while str(error).startswith("In "):  # the evaluator adds the variable's name to any error
        error = error.__context__
    origin = traceback.extract_tb(error.__traceback__)[-1]
    assert "rcompat" in Path(origin.filename).parts, error
    assert origin.line.startswith("raise "), error
