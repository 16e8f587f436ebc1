"""The benchmarks: the same call in R and in Python, on the same data."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from problems import (
    load_dataset,
    load_mtcars,
    simulate_centered,
    simulate_dense,
    simulate_frame,
    simulate_groups,
    simulate_hourly_counts,
    simulate_sparse,
    simulate_trial,
)


class Benchmark(NamedTuple):
    name: str
    make_variables: Callable[[], dict]
    r: str  # its value must equal that of the Python code
    translation: str | None = None
    peers: tuple[str, str] | None = None  # the family and the response, if other Python packages fit this path
    tolerance: float = 1e-7

    @property
    def python(self):
        """The R code, translated by the manual's rules."""
        if self.translation:
            return self.translation
        code = re.sub(r"(?<=[a-z])\.(?=[a-z])", "_", self.r).replace("$", ".").replace("TRUE", "True")
        return re.sub(r"\(((?:\w+|Surv\(.*?\)) ~ [^,]+),", r'("\1",', code)


RESPONSES = {
    "gaussian": "y",
    "mgaussian": "ys",
    "binomial": "binary",
    "poisson": "counts",
    "multinomial": "classes",
    "cox": "Surv(time, status)",
}


def make_path_case(name, make_variables, family="gaussian", options="", peers=False, **fields):
    code = f'glmnet(x, {RESPONSES[family]}, family = "{family}"{options})$dev.ratio'
    return Benchmark(name, make_variables, code, peers=(family, RESPONSES[family]) if peers else None, **fields)


def make_cv_case(name, make_variables, family="gaussian", options="", **fields):
    code = f'set.seed(1); cv.glmnet(x, {RESPONSES[family]}, family = "{family}"{options})$cvm'
    return Benchmark(name, make_variables, code, **fields)


def make_subsets_case(name, make_variables, options):
    return Benchmark(name, make_variables, f"summary(regsubsets(x, y, {options}))$rss")


def defer_dense(row_count, column_count, *args, **kwargs):
    return partial(simulate_dense, row_count, column_count, *args, **kwargs)


defer_noisy = partial(defer_dense, correlation=0.5, signal_to_noise=0.5)

BENCHMARKS = [
    Benchmark("regsubsets, mtcars", load_mtcars, "summary(regsubsets(mpg ~ ., mtcars, nvmax = 10))$bic"),
    make_path_case("lasso, mtcars", load_mtcars),
    make_cv_case("lasso CV, mtcars", load_mtcars),
    make_subsets_case("exhaustive, 30 columns", defer_noisy(500, 30), "nvmax = 30"),
    make_subsets_case("exhaustive, 36 columns, nbest 10", defer_noisy(500, 36), "nvmax = 36, nbest = 10"),
    make_subsets_case("exhaustive, 40 columns", defer_noisy(500, 40), "nvmax = 40"),
    make_subsets_case("exhaustive, 5 of 100 columns", defer_noisy(500, 100), "nvmax = 5, really.big = TRUE"),
    Benchmark(
        "forward, 20,000 x 400",
        partial(simulate_frame, 20_000, 400),
        'summary(regsubsets(y ~ ., frame, nvmax = 100, method = "forward"))$rss',
    ),
    Benchmark(
        "stepAIC on lm, 5,000 x 40",
        partial(simulate_frame, 5_000, 40),
        'coef(stepAIC(lm(y ~ ., frame), direction = "both", trace = 0))',
    ),
    Benchmark(
        "stepAIC on glm, 2,000 x 30",
        partial(simulate_frame, 2_000, 30, "binary"),
        "coef(stepAIC(glm(y ~ ., binomial, frame), trace = 0))",
    ),
    Benchmark(
        "train glmnet, Boston, 100 candidates, 5 x 10 folds",
        partial(load_dataset, "Boston"),
        'library(caret); set.seed(1); train(medv ~ ., Boston, method = "glmnet", tuneLength = 10, '
        'trControl = trainControl("repeatedcv", number = 10, repeats = 5))$results$RMSE',
        translation='set_seed(1); train("medv ~ .", Boston, method="glmnet", tuneLength=10, '
        'trControl=trainControl("repeatedcv", number=10, repeats=5)).results["RMSE"]',
    ),
    Benchmark(
        "train lmStepAIC, Boston, 25 bootstrap resamples",
        partial(load_dataset, "Boston"),
        'library(caret); set.seed(1); train(medv ~ ., Boston, method = "lmStepAIC", trace = 0)$resample$RMSE',
        translation='set_seed(1); train("medv ~ .", Boston, method="lmStepAIC", trace=0).resample["RMSE"]',
    ),
    Benchmark(
        "pcr with CV, 5,000 x 200",
        partial(simulate_frame, 5_000, 200),
        'library(pls); set.seed(1); fit <- pcr(y ~ ., data = frame, validation = "CV"); drop(MSEP(fit)$val)',
        translation='set_seed(1); MSEP(pcr("y ~ .", data=frame, validation="CV")).val[:, 0]',
    ),
    Benchmark(
        "coxph, 100,000 x 30", partial(simulate_trial, 100_000, 30), "coef(coxph(Surv(time, status) ~ ., frame))"
    ),
    Benchmark(
        "coxph and summary, 100,000 x 30, tied times",
        partial(simulate_trial, 100_000, 30, decimals=2),
        "summary(coxph(Surv(time, status) ~ ., frame))$concordance",
    ),
    Benchmark(
        "step on coxph, 1,000 x 30",
        partial(simulate_trial, 1_000, 30),
        "coef(step(coxph(Surv(time, status) ~ ., frame), trace = 0))",
    ),
    make_path_case("lasso, 100,000 x 100", defer_dense(100_000, 100), peers=True),
    make_cv_case("lasso CV, 100,000 x 100", defer_dense(100_000, 100)),
    make_path_case("lasso, 5,000 x 1,000", defer_dense(5_000, 1_000), peers=True),
    make_cv_case("lasso CV, 5,000 x 1,000", defer_dense(5_000, 1_000)),
    make_path_case("lasso, 200 x 20,000", defer_dense(200, 20_000), peers=True),
    make_cv_case("lasso CV, 200 x 20,000", defer_dense(200, 20_000)),
    make_path_case("lasso, 1,000 x 10,000", defer_dense(1_000, 10_000)),
    make_path_case("ridge, 500 x 2,000", defer_dense(500, 2_000), options=", alpha = 0"),
    make_cv_case("ridge CV, 500 x 2,000", defer_dense(500, 2_000), options=", alpha = 0"),
    make_path_case("binomial, 20,000 x 100", defer_dense(20_000, 100), "binomial", peers=True),
    make_cv_case("binomial CV, 20,000 x 100", defer_dense(20_000, 100), "binomial"),
    make_path_case("binomial, 300 x 10,000", defer_dense(300, 10_000), "binomial", peers=True),
    make_cv_case("binomial CV, 300 x 10,000", defer_dense(300, 10_000), "binomial"),
    make_path_case("poisson, 10,000 x 100", defer_dense(10_000, 100), "poisson", peers=True),
    make_path_case("multinomial, 3,000 x 100", defer_dense(3_000, 100), "multinomial", tolerance=1e-5),
    make_path_case("Cox, 1,000 x 300", partial(simulate_centered, 1_000, 300), "cox"),
    make_cv_case("Cox CV, 1,000 x 300", partial(simulate_centered, 1_000, 300), "cox"),
    make_path_case("sparse lasso, 10,000 x 20,000", partial(simulate_sparse, 10_000, 20_000, 0.002)),
    make_cv_case("sparse lasso CV, 10,000 x 20,000", partial(simulate_sparse, 10_000, 20_000, 0.002)),
    Benchmark(
        "group lasso, 500 x 2,000", partial(simulate_groups, 500, 2_000, 5), "coef(gglasso(x, y, group), s = 0.05)"
    ),
    Benchmark(
        "predict, 100,000 x 100",
        defer_dense(100_000, 100),
        "colMeans(predict(glmnet(x[1:500, ], y[1:500]), x))",
        translation="predict(glmnet(x[:500], y[:500]), x).mean(axis=0)",
    ),
    make_subsets_case("regsubsets, mtcars as a matrix", load_mtcars, "nvmax = 10"),
    make_subsets_case("exhaustive, 32 AR(1) columns", defer_dense(200, 32, 0.9, 1, autoregressive=True), "nvmax = 32"),
    make_subsets_case("exhaustive, 22 columns, nbest 40", defer_dense(200, 22), "nvmax = 22, nbest = 40"),
    make_subsets_case("backward, 2,000 x 200", defer_dense(2_000, 200), 'nvmax = 200, method = "backward"'),
    Benchmark(
        "exhaustive, Hitters, nbest 3",
        partial(load_dataset, "Hitters"),
        "summary(regsubsets(Salary ~ ., Hitters, nbest = 3))$cp",
    ),
    Benchmark(
        "stepAIC, Carseats with interactions",
        partial(load_dataset, "Carseats"),
        "coef(stepAIC(lm(Sales ~ .^2, Carseats), trace = 0))",
    ),
    Benchmark(
        "step towards interactions, College",
        partial(load_dataset, "College"),
        "coef(step(lm(log(Apps) ~ ., College), ~ .^2, k = 6.66, trace = 0))",
        translation='coef(step(lm("log(Apps) ~ .", College), "~ .^2", k=6.66, trace=0))',
    ),
    Benchmark(
        "step in a bootstrap, Hitters",
        partial(load_dataset, "Hitters"),
        "set.seed(1); replicate(50, {rows <- Hitters[sample(263, replace = TRUE), ]; "
        "step(lm(Salary ~ ., rows), trace = 0)$rank})",
        translation="set_seed(1); "
        '[step(lm("Salary ~ .", Hitters.iloc[sample(range(263), replace=True)]), trace=0).rank for _ in range(50)]',
    ),
    Benchmark(
        "glm with factors, 8,645 rows",
        partial(simulate_hourly_counts, 8_645),
        "coef(glm(y ~ month + hour * workday + weather + X0, poisson, frame))",
    ),
    Benchmark(
        "step on glm with factors, 8,645 rows",
        partial(simulate_hourly_counts, 8_645),
        "coef(step(glm(y ~ ., poisson, frame), trace = 0))",
    ),
    Benchmark(
        "poisson CV on dummy columns, 8,645 rows",
        partial(simulate_hourly_counts, 8_645),
        "x <- model.matrix(y ~ month + hour * workday + weather + X0, frame)[, -1]; "
        'set.seed(1); cv.glmnet(x, frame$y, family = "poisson")$cvm',
        translation='set_seed(1); cv_glmnet("y ~ month + hour * workday + weather + X0", frame, family="poisson").cvm',
    ),
    Benchmark(
        "confint on glm, 5,000 x 20",
        partial(simulate_frame, 5_000, 20, "binary"),
        "confint(glm(y ~ ., binomial, frame))",
    ),
    Benchmark(
        "lasso CV, Hitters with interactions",
        partial(load_dataset, "Hitters"),
        "set.seed(1); cv.glmnet(model.matrix(Salary ~ .^2, Hitters)[, -1], Hitters$Salary)$cvm",
        translation='set_seed(1); cv_glmnet("Salary ~ .^2", Hitters).cvm',
    ),
    make_path_case("binomial, mtcars", load_mtcars, "binomial"),
    Benchmark("coef at one lambda, mtcars", load_mtcars, "coef(glmnet(x, y), s = 0.5)"),
    make_path_case("lasso, 1,000,000 x 10", defer_dense(1_000_000, 10)),
    make_path_case("lasso, 30,000 x 300, column-major", defer_dense(30_000, 300, order="F")),
    make_cv_case("lasso CV, 30,000 x 300, column-major", defer_dense(30_000, 300, order="F")),
    make_path_case("lasso, 2,000 x 2,000, AR(1)", defer_dense(2_000, 2_000, 0.8, autoregressive=True)),
    make_path_case("lasso, 5,000 x 1,000, little noise", defer_dense(5_000, 1_000, 0.0, 1e4)),
    make_path_case("lasso, 100 x 400, correlation 0.9", defer_dense(100, 400, 0.9)),
    make_path_case("elastic net, 400 x 8,000, weights", defer_dense(400, 8_000), options=", alpha = 0.3, weights = w"),
    make_path_case("ridge, 100 x 20,000", defer_dense(100, 20_000), options=", alpha = 0"),
    make_path_case("ridge, 1,000 x 4,000", defer_dense(1_000, 4_000), options=", alpha = 0"),
    make_path_case("lasso, 1,000 x 1,500", defer_dense(1_000, 1_500, signal_to_noise=1)),
    make_path_case("binomial, 500 x 50", defer_dense(500, 50), "binomial"),
    make_path_case("binomial, 200,000 x 20", defer_dense(200_000, 20), "binomial"),
    make_path_case("binomial ridge, 1,000 x 300", defer_dense(1_000, 300), "binomial", ", alpha = 0"),
    make_cv_case(
        "binomial CV by AUC, 5,000 x 50",
        defer_dense(5_000, 50),
        "binomial",
        ', type.measure = "auc"',
    ),
    make_path_case("sparse binomial, 20,000 x 5,000", partial(simulate_sparse, 20_000, 5_000, 0.002), "binomial"),
    make_path_case("sparse lasso, 100,000 x 200", partial(simulate_sparse, 100_000, 200, 0.05)),
    make_path_case(
        "grouped multinomial, 500 x 200",
        defer_dense(500, 200),
        "multinomial",
        ', type.multinomial = "grouped"',
    ),
    make_path_case("mgaussian, 500 x 2,000", defer_dense(500, 2_000), "mgaussian"),
    make_path_case("Cox, 20,000 x 30", partial(simulate_centered, 20_000, 30), "cox"),
    Benchmark(
        "Gamma, 2,000 x 100", defer_dense(2_000, 100), 'glmnet(x, amounts, family = Gamma(link = "log"))$dev.ratio'
    ),
    make_cv_case("relaxed lasso CV, 500 x 100", defer_dense(500, 100), options=", relax = TRUE"),
    Benchmark(
        "logistic group lasso, 1,000 x 200",
        partial(simulate_groups, 1_000, 200, 4),
        'coef(gglasso(x, 2 * binary - 1, group, loss = "logit"), s = 0.01)',
    ),
]
