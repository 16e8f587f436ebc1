"""Implementations of `WlsSubproblem`: the gradients that coordinate descent reads and updates."""
