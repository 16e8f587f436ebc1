"""A fitted path of coefficients, and its values between the fitted lambdas."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pyglmnet_compat._kernels.path_ops import interpolate_rows
from rcompat._runtime import Floats, Ints, storable

# R gives the penalised fit this much weight even at gamma = 0.
_MIN_GAMMA = 1e-5


@storable("path", renamed={"slopes": "coefficients", "explained": "deviance_ratio", "passes": "pass_count"})
@dataclass(eq=False)
class Path:
    """Coefficients on the data's scale, stored only for the columns that were ever active."""

    lambdas: Floats
    intercepts: Floats  # responses x lambdas
    support: Ints  # the indices of those columns, ascending
    coefficients: Floats  # responses x support x lambdas
    deviance_ratio: Floats
    null_deviance: float = 0.0
    pass_count: int = 0
    error_code: int = 0  # R's jerr
    notes: list[str] = field(default_factory=list)  # warnings, for the calling thread to issue

    def take_points(self, indices: Any) -> "Path":
        """The path at these `indices` into `lambdas`."""
        return replace(
            self,
            lambdas=self.lambdas[indices],
            intercepts=self.intercepts[:, indices],
            coefficients=self.coefficients[:, :, indices],
            deviance_ratio=self.deviance_ratio[indices],
        )

    def interpolate(self, requested_lambdas: Floats) -> "Path":
        """The path at `requested_lambdas`: linear between the fitted ones, and constant beyond them."""
        response_count, support_size, lambda_count = self.coefficients.shape
        coefficient_rows = self.coefficients.reshape(response_count * support_size, lambda_count)
        values = np.concatenate([self.intercepts, coefficient_rows, self.deviance_ratio[None]])
        count = len(requested_lambdas)
        result, workspace = np.empty((len(values), count)), (np.zeros(count, np.int64), np.zeros(count))
        # The copies are contiguous and writable, as the kernel's signature requires.
        interpolate_rows(
            self.lambdas.copy(), requested_lambdas.copy(), np.ascontiguousarray(values), *workspace, result
        )
        coefficients = result[response_count:-1].reshape(response_count, support_size, count)
        return Path(requested_lambdas, result[:response_count], self.support, coefficients, result[-1])

    def blend(self, relaxed: "Path", indices: Ints, gamma: float) -> "Path":
        """`gamma` times this path plus `1 - gamma` times `relaxed`, which has points only at `indices`."""
        if gamma == 1:
            return self
        gamma = max(gamma, _MIN_GAMMA)
        relaxed_indices = np.full(len(self.lambdas), len(indices) - 1)
        relaxed_indices[indices] = np.arange(len(indices))
        other = relaxed.take_points(relaxed_indices)
        return replace(
            self,
            intercepts=gamma * self.intercepts + (1 - gamma) * other.intercepts,
            coefficients=gamma * self.coefficients + (1 - gamma) * other.coefficients,
            deviance_ratio=gamma * self.deviance_ratio + (1 - gamma) * other.deviance_ratio,
        )

    def count_nonzero(self) -> Ints:
        """How many columns are nonzero for some response, at each lambda."""
        return self.coefficients.any(axis=0).sum(axis=0)

    def to_sparse(self, response_index: int, column_count: int) -> Any:
        """One response's coefficients as a SciPy array, columns x lambdas."""
        from scipy.sparse import csc_array

        packed = csc_array(self.coefficients[response_index])
        rows = self.support[packed.indices].astype(packed.indptr.dtype)
        return csc_array((packed.data, rows, packed.indptr), shape=(column_count, len(self.lambdas)))
