"""The base class of `lm` and `glm` fits."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from rcompat._data import require_same_order
from rcompat._formula import ModelFrame
from rcompat._inputs import ModelData, build_model_data
from rcompat._linalg import invert_triangular, split_row_blocks
from rcompat._output import r_function
from rcompat._output.labels import label_numbers, make_square_frame
from rcompat._runtime import Floats, Ints, check_bool, match_arg
from rcompat._stats.diagnostic_plots import DiagnosticPanels, draw_diagnostics, read_labels, read_plot_options
from rcompat._stats.influence import Influence
from rcompat._stats.least_squares import LeastSquaresSolution, compute_linear_predictor
from rcompat._stats.model import ModelFit, get_data_fields
from rcompat._stats.printing import format_call
from rcompat._stats.source import ModelSource

# The fields of pickle formats 1 and 2, with their current names.
RENAMED_FIELDS = {name: f"_{name}" for name in ("source", "coding", "rows", "solution", "response", "eta", "path")}
RENAMED_FIELDS["prior"] = "_prior_weights"

_LEVERAGE_TOLERANCE = 1e-11  # a leverage this near to 1 is 1 up to rounding error


class _CallableFloat(float):
    def __call__(self) -> float:
        return float(self)


class _CallableProperty(property):
    """A name that is both a field and a generic in R: `fit.name` and `fit.name()` give the same number."""

    def __init__(self, getter: Callable[[Any], float]) -> None:
        super().__init__(lambda fit: _CallableFloat(getter(fit)))
        self.__doc__ = getter.__doc__

    def __call__(self, fit: Any) -> float:
        return self.__get__(fit)()


@dataclass(eq=False, repr=False, kw_only=True)
class LinearFit(ModelFit):
    """A model with a linear predictor, fitted by weighted least squares.

    Values with one entry per row are pandas Series if the data was pandas, and arrays otherwise.
    """

    assign: Ints  # the term of each coefficient, from 1; the intercept's is 0
    _solution: LeastSquaresSolution
    _response: Floats
    _eta: Floats
    _prior_weights: Floats | None
    offset: Floats | None
    df_residual: int

    _is_glm: ClassVar[bool] = False

    @property
    def rank(self) -> int:
        """The number of coefficients that are not aliased."""
        return len(self._solution.estimable)

    @property
    def coefficients(self) -> pd.Series:
        """The coefficients by name, NaN where aliased."""
        return label_numbers(self._estimates, self._names)

    @property
    def fitted_values(self) -> Any:
        """The fitted means of the rows used."""
        return self._label_rows(self._get_means())

    @property
    def residuals(self) -> Any:
        """The working residuals of the rows used. `resid` gives every type."""
        return self._label_rows(self._compute_residuals("working"))

    @_CallableProperty
    def deviance(self) -> float:
        """The residual deviance; for lm, the weighted residual sum of squares. It can also be called."""
        return self._get_deviance()

    @r_function("coef")
    def coef(self, complete: bool = True) -> pd.Series:
        """The coefficients by name. Aliased ones are NaN, or omitted if `complete` is False."""
        coefficients = self.coefficients
        return coefficients if check_bool(complete, "complete") else coefficients.iloc[self._solution.estimable]

    @r_function("vcov")
    def vcov(self, complete: bool = True) -> pd.DataFrame:
        """The covariance matrix of the coefficients. Aliased ones are NaN, or omitted if `complete` is False."""
        estimable = self._solution.estimable
        covariance = self._estimate_dispersion() * self._compute_unscaled_covariance()
        frame = make_square_frame(covariance, self._names, estimable)
        return frame if check_bool(complete, "complete") else frame.iloc[estimable, estimable]

    def fitted(self) -> Any:
        """The fitted means, with NaN for rows omitted by `na_action="na.exclude"`."""
        return self._label_rows(self._get_means(), padded=True)

    @r_function("residuals")
    def resid(self, type: str | None = None) -> Any:
        """Residuals: "working" (the default for lm), "deviance" (for glm), "pearson", "response" or "partial"."""
        choices = ("working", "response", "deviance", "pearson", "partial")
        default_type = "deviance" if self._is_glm else "working"
        residual_type = match_arg(default_type if type is None else type, "type", choices)
        if residual_type == "partial":
            working = np.asarray(self.resid("working"))
            return self.predict(type="terms") + working[:, None]
        return self._label_rows(self._compute_residuals(residual_type), padded=True)

    @r_function("plot")
    def plot(
        self,
        which: Any = (1, 2, 3, 5),
        caption: Any = None,
        sub_caption: str | None = None,
        main: str = "",
        *,
        id_n: int | None = 3,
        labels_id: Any = None,
        qqline: bool = True,
        cook_levels: Any = (0.5, 1.0),
        add_smooth: bool = True,
        iter_smooth: int | None = None,
        ax: Any = None,
    ) -> Any:
        """Draw R's diagnostic plots. Rows of weight zero are omitted.

        Parameters
        ----------
        which : int or list of int
            1: residuals against fitted values; 2: Q-Q plot; 3: scale-location; 4: Cook's distances; 5: residuals
            against leverage; 6: Cook's distance against leverage. They are drawn in this order.
        caption : str or list of six str, optional
            The panels' titles in place of R's.
        sub_caption, main : str, optional
            The title of a new figure (by default the call), and a title above each panel's caption.
        id_n : int
            The number of extreme rows to label.
        labels_id : (n,) array, optional
            The labels of the rows used. By default their index, or their numbers from 1.
        qqline, add_smooth : bool
            Whether to draw the Q-Q plot's line through the quartiles, and LOWESS curves.
        cook_levels : list of float
            The contours of Cook's distance in plot 5.
        iter_smooth : int, optional
            LOWESS's robustness iterations: by default 3 for `lm` and 0 for `glm`.
        ax : Axes or array of Axes, optional
            One for each plot. By default they are the panels of a new figure.

        Returns
        -------
        Axes, or an array of Axes if there are several plots

        Examples
        --------
        >>> from rcompat import data, lm, plot
        >>> [panel.get_title() for panel in plot(lm("mpg ~ wt", data("mtcars")), which=[1, 2])]
        ['Residuals vs Fitted', 'Q-Q Residuals']
        """
        influence = self._compute_influence()
        require_same_order(labels_id, "labels_id", self._source.get_index(self._rows))
        labels = read_labels(self._get_row_names() if labels_id is None else labels_id, influence)
        options = read_plot_options(id_n, qqline, cook_levels, add_smooth, iter_smooth, influence.is_glm)
        frame = self._source.build_frame(self.terms)
        panels = DiagnosticPanels(influence, self._eta[influence.is_weighted], labels, frame, options)
        title = format_call(self.call) if sub_caption is None else sub_caption
        return draw_diagnostics(panels, which, caption, title, main, ax)

    @abstractmethod
    def predict(self, *args: Any, **kwargs: Any) -> Any:
        """R's `predict`, whose arguments differ between lm and glm."""

    @property
    def _names(self) -> list[str]:
        return ["(Intercept)"] * self.terms.intercept + (self._coding.names or [])

    @property
    def _estimates(self) -> Floats:
        """The coefficients as a new array, NaN where aliased."""
        estimable = self._solution.estimable
        estimates = np.full(len(self.assign), np.nan)
        estimates[estimable] = self._solution.coefficients[estimable]
        return estimates

    def _count_observations(self) -> int:
        return self.df_residual + self.rank

    def _build_predictors(self) -> Floats:
        """The model matrix of the rows used, without the intercept's column."""
        return build_model_data(self._source.build_frame(self.terms), self.terms).x.values

    def _compute_unscaled_covariance(self) -> Floats:
        """The inverse of X'WX over the estimable columns."""
        inverse = invert_triangular(self._solution.r_factor)
        return inverse @ inverse.T

    @np.errstate(invalid="ignore")
    def _compute_unscaled_variances(self, x: Floats) -> Floats:
        """The variance of the linear predictor at each row of `x`, divided by the dispersion."""
        variances, whitening = np.empty(len(x)), self._solution.compute_whitening_matrix()
        for rows in split_row_blocks(*x.shape):
            whitened = compute_linear_predictor(x[rows], whitening, self.terms.intercept)
            variances[rows] = np.vecdot(whitened, whitened)
        return variances

    def _compute_influence(self) -> Influence:
        """The leverages and residuals of the rows with a nonzero weight."""
        leverages, weights = self._compute_unscaled_variances(self._build_predictors()), self._get_working_weights()
        if weights is not None:
            leverages *= weights
        leverages[leverages > 1 - _LEVERAGE_TOLERANCE] = 1.0
        is_weighted = np.full(len(leverages), True) if self._prior_weights is None else self._prior_weights > 0
        return Influence(
            is_weighted=is_weighted,
            leverages=leverages[is_weighted],
            response_residuals=self._compute_residuals("response")[is_weighted],
            deviance_residuals=self._compute_residuals("deviance")[is_weighted],
            pearson_residuals=self._compute_residuals("pearson")[is_weighted],
            dispersion=self._estimate_dispersion(),
            has_fixed_dispersion=self._has_fixed_dispersion(),
            rank=self.rank,
            is_glm=self._is_glm,
        )

    @abstractmethod
    def _get_working_weights(self) -> Floats | None:
        """The weights of the last least-squares problem, or None if there are none."""

    @abstractmethod
    def _has_fixed_dispersion(self) -> bool:
        """Whether the dispersion is 1 rather than estimated."""

    @abstractmethod
    def _get_means(self) -> Floats:
        """The fitted means."""

    @abstractmethod
    def _get_deviance(self) -> float:
        """The residual deviance."""

    @abstractmethod
    def _compute_residuals(self, residual_type: str) -> Floats:
        """The "working", "response", "deviance" or "pearson" residuals."""

    @abstractmethod
    def _estimate_dispersion(self) -> float:
        """The error variance, or the factor that scales the family's variance function."""


def get_linear_fields(source: ModelSource, frame: ModelFrame, data: ModelData) -> dict[str, Any]:
    """The fields of a LinearFit that describe its data."""
    assign = np.concatenate([np.zeros(int(bool(data.intercept)), dtype=np.int64), data.assign + 1])
    return get_data_fields(source, frame, data.coding) | {"assign": assign}


def require_full_rank(fit: LinearFit, singular_ok: Any) -> None:
    """Raise ValueError if `fit` has an aliased column and `singular_ok` is False."""
    if not check_bool(singular_ok, "singular_ok") and fit.rank < len(fit.assign):
        name = fit._names[int(np.argmax(np.isnan(fit._estimates)))]
        raise ValueError(f"The column {name!r} is a combination of earlier ones, and singular_ok is False.")
