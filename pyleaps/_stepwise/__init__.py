"""Stepwise search by AIC.

`step` has the public functions and `search` their loop. `scope` says which terms may be dropped or added, and `trace`
prints the steps. The scorers in `rcompat._stats` evaluate the moves.
"""
