"""Implementations of `Loss`: the outer iteration of each family."""
