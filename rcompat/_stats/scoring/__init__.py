"""Scoring the models that differ from a fit by one term, for `drop1`, `add1` and the stepwise search.

`moves` expresses each such model as a change of columns. `scorer` has the protocol, and `lm_scorer` and `glm_scorer`
implement it without refitting from the formula.
"""
