"""The compiled solver: one path loop and one coordinate descent loop, with three kinds of components.

A *loss* builds each weighted least-squares subproblem and tests the convergence of IRLS. A *subproblem* keeps the
gradients of that problem current. A *penalty* updates one block of coefficients: a column, or a group of columns.
`protocols.py` defines the three interfaces, and `signatures.py` lists the combinations that are compiled.
"""

import rcompat._jit  # noqa: F401  (it imports numba safely from Ctrl-C, so it must come first)
