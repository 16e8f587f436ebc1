"""The elastic net as scikit-learn estimators. They need the extra `sklearn`."""

import numbers
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, check_random_state
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pyglmnet_compat._api.cv_glmnet import cv_glmnet
from pyglmnet_compat._api.glmnet import glmnet
from pyglmnet_compat._families import get_family
from pyglmnet_compat._families.classes import ClassFamily
from rcompat._data import Matrix, require_consistent_rows
from rcompat._inputs import as_matrix, as_vector
from rcompat._runtime import Floats, Ints, check_bool, check_float, check_int, match_arg

__all__ = ["GlmnetClassifier", "GlmnetRegressor"]

_VALIDATION_OPTIONS: dict[str, Any] = {"accept_sparse": ("csc", "csr", "coo"), "dtype": np.float64}
_ESTIMATOR_PARAMETERS = ("s", "cv", "type_measure", "random_state", "fit_intercept", "family")
_MIN_FOLD_COUNT = 3


class _GlmnetEstimator(BaseEstimator):
    """The fit and the choice of lambda that both estimators share."""

    lambda_: Any
    s: str
    cv: Any
    type_measure: str
    fit_intercept: bool
    random_state: Any
    coef_: Any
    intercept_: Any
    alpha: float

    @property
    def penalty(self) -> str:
        """Either "l1" or, for ridge, "l2". SelectFromModel keeps the nonzero coefficients of an "l1" estimator."""
        return "l2" if self.alpha == 0 else "l1"

    def get_metadata_routing(self) -> MetadataRouter:
        """Route the metadata of `fit`, such as `groups`, to the splitter in `cv`."""
        mapping = MethodMapping().add(caller="fit", callee="split")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(splitter=check_cv(self.cv), method_mapping=mapping)

    def _route_to_splitter(self, sample_weight: Any, params: dict[str, Any]) -> dict[str, Any]:
        """The keyword arguments of the splitter's `split`."""
        if get_config()["enable_metadata_routing"]:
            return dict(process_routing(self, "fit", sample_weight=sample_weight, **params).splitter.split)
        if unknown := sorted(params.keys() - {"groups"}):
            raise TypeError(f"fit() has no argument {unknown[0]!r}. It takes sample_weight and groups.")
        if params.get("groups") is not None and not hasattr(self.cv, "split"):
            raise ValueError("groups needs a splitter in cv, such as GroupKFold().")
        return params

    def _attach_feature_names(self, X: Any) -> Any:
        """Restore the column names that validation removed, so that labelled parameters are matched by name."""
        if not hasattr(self, "feature_names_in_"):
            return X
        matrix = as_matrix(X, "X", sparse=True, check_finite=False)
        return Matrix(matrix.values, self.feature_names_in_.tolist(), None)

    def _fit(
        self, X: Any, y: Any, family: Any, classes: Ints | None, sample_weight: Any, params: dict[str, Any]
    ) -> tuple[Floats, Floats]:
        """The coefficients, as responses x features, and the intercepts."""
        split_params, x = self._route_to_splitter(sample_weight, params), self._attach_feature_names(X)
        weights = None if sample_weight is None else as_vector(sample_weight, "sample_weight", X.shape[0])
        arguments = {
            name: value for name, value in self.get_params(deep=False).items() if name not in _ESTIMATOR_PARAMETERS
        }
        arguments |= {
            "family": family,
            "weights": weights,
            "intercept": check_bool(self.fit_intercept, "fit_intercept"),
        }
        is_lambda_min = match_arg(self.s, "s", ["lambda.1se", "lambda.min"]) == "lambda.min"
        if isinstance(self.lambda_, numbers.Real):
            self.best_lambda_ = check_float(self.lambda_, "lambda_", 0)
            self.cv_glmnet_, self.glmnet_ = None, glmnet(x, y, **arguments)
        else:
            folds = self._assign_folds(X, y if classes is None else classes, classes, split_params)
            self.cv_glmnet_ = cv = cv_glmnet(x, y, type_measure=self.type_measure, foldid=folds + 1, **arguments)
            self.best_lambda_, self.glmnet_ = cv.lambda_min if is_lambda_min else cv.lambda_1se, cv.glmnet_fit
        point = self.glmnet_._path.interpolate(np.array([self.best_lambda_]))
        coefficients = np.zeros((len(point.coefficients), X.shape[1]))
        coefficients[:, point.support] = point.coefficients[:, :, 0]
        return coefficients, point.intercepts[:, 0]

    def _assign_folds(self, X: Any, y: Any, classes: Ints | None, split_params: dict[str, Any]) -> Ints:
        """Each row's fold. Random folds are stratified by class, and do not use R's random stream."""
        n = X.shape[0]
        folds = np.full(n, -1)
        if isinstance(self.cv, numbers.Real):
            count = check_int(self.cv, "cv", _MIN_FOLD_COUNT)
            if n < _MIN_FOLD_COUNT:
                raise ValueError(f"Cross-validation needs 3 rows, but n_samples={n}. Give lambda_ instead.")
            order = check_random_state(self.random_state).permutation(n)
            folds[order if classes is None else order[np.argsort(classes[order], kind="stable")]] = np.arange(n) % count
            return folds
        splitter = check_cv(self.cv, y, classifier=classes is not None)
        for fold, (train, test) in enumerate(splitter.split(X, y, **split_params)):
            if len(train) + len(test) != n or (folds[test] >= 0).any():
                folds[:] = -1
                break
            folds[test] = fold
        if folds.min() < 0 or folds.max() + 1 < _MIN_FOLD_COUNT:
            raise ValueError(
                "cv must test each row once, in at least 3 folds, and train on all the others. "
                "For other schemes, tune lambda_ with GridSearchCV."
            )
        return folds

    def _predict(self, X: Any, type: str) -> Floats:
        check_is_fitted(self)
        return self.glmnet_.predict(validate_data(self, X, reset=False, **_VALIDATION_OPTIONS), self.best_lambda_, type)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")  # the default would take the parameter lambda_ for a result

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class GlmnetRegressor(RegressorMixin, _GlmnetEstimator):
    """Lasso, ridge or elastic-net regression by `glmnet`, with lambda chosen by `cv_glmnet` unless it is given.

    Parameters
    ----------
    lambda_ : float or sequence, optional
        A number is the penalty to use. A sequence holds candidates to cross-validate, instead of glmnet's own.
    alpha : float
        glmnet's alpha, which scikit-learn calls `l1_ratio`: 1 is the lasso and 0 is ridge.
    family : "gaussian", "poisson" or a family object
        With "gaussian", a `y` of several columns is fitted as "mgaussian".
    s : {"lambda.1se", "lambda.min"}
        Which lambda of the cross-validation to use.
    cv : int, splitter or list of (train, test)
        A number of random folds, or splits that test each row once. A group splitter takes `fit(..., groups=)`.
    random_state : int, RandomState or None
        For the random folds. R's random stream is neither used nor moved.
    fit_intercept : bool
    type_measure, standardize, nlambda, lambda_min_ratio, penalty_factor, lower_limits, upper_limits, thresh, maxit
        As in `cv_glmnet`. A Series or dict with a value per column is matched by name.

    Attributes
    ----------
    coef_ : (n_features,) or (n_targets, n_features) array
    intercept_ : float or (n_targets,) array
    best_lambda_ : float
        The lambda in use, chosen or given.
    glmnet_ : GlmnetFit
    cv_glmnet_ : CvGlmnetFit, or None if lambda was given

    Examples
    --------
    >>> from pyglmnet_compat.sklearn import GlmnetRegressor
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> GlmnetRegressor(2.0).fit(cars[["wt", "hp", "qsec"]], cars["mpg"]).coef_ != 0
    array([ True,  True, False])
    """

    family: Any

    def __init__(
        self,
        lambda_: Any = None,
        *,
        alpha: float = 1.0,
        family: Any = "gaussian",
        s: str = "lambda.1se",
        cv: Any = 10,
        type_measure: str = "default",
        standardize: bool = True,
        fit_intercept: bool = True,
        nlambda: int = 100,
        lambda_min_ratio: float | None = None,
        penalty_factor: Any = None,
        lower_limits: Any = -np.inf,
        upper_limits: Any = np.inf,
        thresh: float | None = None,
        maxit: int | None = None,
        random_state: Any = None,
    ) -> None:
        _store_parameters(self, locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """Fit dense or sparse `X`. `sample_weight` is glmnet's `weights`, and `groups=` goes to the splitter `cv`."""
        require_consistent_rows({"X": X, "y": y, "sample_weight": sample_weight, **params}, None)
        X, y = validate_data(self, X, y, y_numeric=True, multi_output=True, ensure_min_samples=2, **_VALIDATION_OPTIONS)
        family, is_multi_output = get_family(self.family), y.ndim > 1 and y.shape[1] > 1
        if isinstance(family, ClassFamily) or not family.has_intercept:
            raise ValueError(
                'family must be "gaussian", "poisson" or a family object. For classes use GlmnetClassifier.'
            )
        name = "mgaussian" if is_multi_output and family.is_least_squares else self.family
        coefficients, intercepts = self._fit(X, y, name, None, sample_weight, params)
        self.coef_, self.intercept_ = (
            (coefficients, intercepts) if is_multi_output else (coefficients[0], float(intercepts[0]))
        )
        return self

    def predict(self, X: Any) -> Floats:
        """The fitted mean, of shape (n_samples,) or (n_samples, n_targets)."""
        return self._predict(X, "response")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self.family == "gaussian"
        return tags


class GlmnetClassifier(ClassifierMixin, _GlmnetEstimator):
    """Penalised logistic regression by `glmnet`: binomial for two classes, and multinomial for more.

    The parameters and attributes are those of `GlmnetRegressor`, with `type_multinomial` in place of `family`. Random
    folds are stratified by class.

    Attributes
    ----------
    classes_ : (n_classes,) array
    coef_ : (1, n_features) array for two classes, or else (n_classes, n_features)
    intercept_ : (1,) or (n_classes,) array

    Examples
    --------
    >>> from pyglmnet_compat.sklearn import GlmnetClassifier
    >>> from rcompat import data
    >>> cars = data("mtcars")
    >>> model = GlmnetClassifier(0.05).fit(cars[["wt", "hp"]], cars["am"] == 1)
    >>> model.predict(cars[["wt", "hp"]][2:4])
    array([ True, False])
    """

    def __init__(
        self,
        lambda_: Any = None,
        *,
        alpha: float = 1.0,
        type_multinomial: str = "ungrouped",
        s: str = "lambda.1se",
        cv: Any = 10,
        type_measure: str = "default",
        standardize: bool = True,
        fit_intercept: bool = True,
        nlambda: int = 100,
        lambda_min_ratio: float | None = None,
        penalty_factor: Any = None,
        lower_limits: Any = -np.inf,
        upper_limits: Any = np.inf,
        thresh: float | None = None,
        maxit: int | None = None,
        random_state: Any = None,
    ) -> None:
        _store_parameters(self, locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """Fit dense or sparse `X`. `sample_weight` is glmnet's `weights`, and `groups=` goes to the splitter `cv`."""
        require_consistent_rows({"X": X, "y": y, "sample_weight": sample_weight, **params}, None)
        X, y = validate_data(self, X, y, **_VALIDATION_OPTIONS)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, and a classifier needs at least two.")
        # As columns of counts, a class of two rows can be cross-validated; as labels, glmnet refuses it.
        counts = {str(label): classes == k for k, label in enumerate(self.classes_)}
        family = "binomial" if len(counts) == 2 else "multinomial"
        self.coef_, self.intercept_ = self._fit(X, counts, family, classes, sample_weight, params)
        return self

    def decision_function(self, X: Any) -> Floats:
        """Linear predictors: (n_samples,) for the second of two classes, or else (n_samples, n_classes)."""
        return self._predict(X, "link")

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities, of shape (n_samples, n_classes)."""
        probabilities = self._predict(X, "response")
        return np.column_stack([1 - probabilities, probabilities]) if probabilities.ndim == 1 else probabilities

    def predict_log_proba(self, X: Any) -> Floats:
        """Log probabilities, of shape (n_samples, n_classes). They are finite even where a probability underflows."""
        link = self.decision_function(X)
        scores = np.column_stack([np.zeros_like(link), link]) if link.ndim == 1 else link
        return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row."""
        link = self.decision_function(X)
        return self.classes_[ClassFamily().predict_class_indices(np.atleast_2d(link.T))]


def _store_parameters(estimator: _GlmnetEstimator, arguments: dict[str, Any]) -> None:
    for name in arguments.keys() - {"self"}:
        setattr(estimator, name, arguments[name])
