"""The syntax of R expressions: formulas are parsed with it, and calls are printed with it."""
