"""The Python side of the solver: it presents x to the kernels, runs the path loop and rescales its output.

A *design* holds x for one call, either by columns or as a Gram matrix. Its *training splits*, all the rows or all but
one fold, share it without a copy.
"""
