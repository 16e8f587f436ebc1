"""Implementations of `Penalty`: the update of one block of coefficients."""
