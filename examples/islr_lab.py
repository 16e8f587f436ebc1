"""Which statistics predict a baseball player's salary? Subsets, shrinkage and components on the Hitters data.

The analyses are those of chapter 6 of An Introduction to Statistical Learning (James, Witten, Hastie and Tibshirani),
whose R package ISLR2 supplies the data. Every printed result is R's, byte for byte. Needs the extra `data`.
"""

import numpy as np

# R: library(glmnet); library(leaps)
from pyglmnet_compat import cv_glmnet, glmnet
from pyleaps import cv_regsubsets, regsubsets
from rcompat import coef, data, lm, model_matrix, plot, predict, rprint, sample, seq, set_seed, summary
from rcompat.pls import MSEP, pcr, plsr, validationplot

# ---- The players whose salary is known

# R: players = na.omit(ISLR2::Hitters); n = nrow(players); dim(players)
players = data("Hitters").dropna()
n = len(players)
rprint(players.shape)
# R: x = model.matrix(Salary ~ ., players)[, -1]; y = players$Salary
x = model_matrix("Salary ~ .", players).iloc[:, 1:]
y = players["Salary"]

# ---- The best model of each size. Adjusted R squared, Cp and BIC each prefer another.

# R: best = regsubsets(Salary ~ ., players, nvmax = 19); scores = summary(best); scores
best = regsubsets("Salary ~ .", players, nvmax=19)
scores = summary(best)
print(scores)
# R: scores$rsq
rprint(scores.rsq)
# R: c(which.max(scores$adjr2), which.min(scores$cp), which.min(scores$bic))
rprint([scores.best("adjr2"), scores.best("cp"), scores.best("bic")])
# R: coef(best, which.min(scores$bic))
rprint(coef(best, scores.best("bic")))
plot(scores)[0].figure.savefig("hitters_criteria.png")
plot(best, scale="bic").figure.savefig("hitters_subsets.png")

# ---- Greedy searches are cheaper, and at seven variables both miss the best model.

# R: for (method in c("exhaustive", "forward", "backward"))
# R:   print(coef(regsubsets(Salary ~ ., players, nvmax = 19, method = method), 7))
for method in ["exhaustive", "forward", "backward"]:
    rprint(coef(regsubsets("Salary ~ .", players, nvmax=19, method=method), 7))

# ---- Choosing the size on a validation set. R's leaps cannot predict, so R needs a function for that.

# R: test.errors = function(train) {
# R:   fit = regsubsets(Salary ~ ., players[train, ], nvmax = 19)
# R:   sapply(1:19, function(id) {
# R:     b = coef(fit, id)
# R:     mean((y[!train] - b[1] - x[!train, names(b)[-1], drop = FALSE] %*% b[-1])^2)
# R:   })
# R: }
# R: set.seed(1); train = sample(c(TRUE, FALSE), n, replace = TRUE)
set_seed(1)
train = sample([True, False], n, replace=True)
# R: errors = test.errors(train); errors
trained = regsubsets("Salary ~ .", players[train], nvmax=19)
errors = [np.mean((y[~train] - predict(trained, players[~train], size)) ** 2) for size in range(1, 20)]
rprint(errors)
# R: coef(best, which.min(errors))
rprint(coef(best, np.argmin(errors) + 1))

# ---- Choosing it by cross-validation, with a new search in each fold

# R: set.seed(1); folds = sample(rep(1:10, length = n))
# R: errors = apply(sapply(1:10, function(k) test.errors(folds != k)), 1, weighted.mean, table(folds)); errors
set_seed(1)
by_size = cv_regsubsets("Salary ~ .", players, nvmax=19)
rprint(by_size.cvm)
# R: coef(best, which.min(errors))
rprint(coef(by_size, s="size.min"))
plot(by_size).figure.savefig("hitters_sizes.png")

# ---- Ridge: a smaller lambda lets the coefficients grow.

# R: grid = 10^seq(10, -2, length = 100); ridge = glmnet(x, y, alpha = 0, lambda = grid)
grid = 10 ** seq(10, -2, length_out=100)
ridge = glmnet(x, y, alpha=0, lambda_=grid)
# R: for (k in c(50, 60)) print(c(ridge$lambda[k], sqrt(sum(coef(ridge)[-1, k]^2))))
for k in [50, 60]:
    rprint([ridge.lambda_[k - 1], np.linalg.norm(coef(ridge).iloc[1:, k - 1])])
# R: coef(ridge, s = 50)[, 1]
rprint(coef(ridge, s=50))

# ---- On held-out players, some shrinkage beats both the mean (a huge lambda) and least squares (none).

# R: set.seed(1); train = sample(1:n, n / 2); test = -train
set_seed(1)
train = sample(range(n), n / 2)
test = np.setdiff1d(range(n), train)
x_train, y_train, x_test, y_test = x.iloc[train], y.iloc[train], x.iloc[test], y.iloc[test]
# R: ridge = glmnet(x[train, ], y[train], alpha = 0, lambda = grid, control = list(thresh = 1e-12))
ridge = glmnet(x_train, y_train, alpha=0, lambda_=grid, control={"thresh": 1e-12})
# R: for (s in c(1e10, 4)) print(mean((predict(ridge, x[test, ], s = s) - y[test])^2))
for s in [1e10, 4]:
    rprint(np.mean((predict(ridge, x_test, s=s) - y_test) ** 2))
# R: mean((predict(ridge, x[test, ], s = 0, exact = TRUE, x = x[train, ], y = y[train]) - y[test])^2)
rprint(np.mean((predict(ridge, x_test, s=0, exact=True, x=x_train, y=y_train) - y_test) ** 2))
# R: mean((predict(lm(Salary ~ ., players[train, ]), players[test, ]) - y[test])^2)
rprint(np.mean((predict(lm("Salary ~ .", players.iloc[train]), players.iloc[test]) - y_test) ** 2))

# ---- Cross-validation chooses lambda. The lasso predicts about as well as ridge, and leaves variables out.

# R: for (alpha in 0:1) {
for name, alpha in [("ridge", 0), ("lasso", 1)]:
    # R: set.seed(1); cv = cv.glmnet(x[train, ], y[train], alpha = alpha); print(cv$lambda.min)
    set_seed(1)
    cv = cv_glmnet(x_train, y_train, alpha=alpha)
    rprint(cv.lambda_min)
    plot(cv).figure.savefig(f"hitters_{name}_cv.png")
    # R: print(mean((predict(cv, x[test, ], s = "lambda.min") - y[test])^2))
    rprint(np.mean((predict(cv, x_test, s="lambda.min") - y_test) ** 2))
    # R: b = coef(glmnet(x, y, alpha = alpha, lambda = grid), s = cv$lambda.min)[, 1]; print(b[b != 0]) }
    b = coef(glmnet(x, y, alpha=alpha, lambda_=grid), s=cv.lambda_min)
    rprint(b[b != 0])

# ---- Principal component regression and partial least squares use a few combinations of all the variables.

# R: library(pls, warn.conflicts = FALSE)
# R: set.seed(2); components = pcr(Salary ~ ., data = players, scale = TRUE, validation = "CV"); summary(components)
set_seed(2)
components = pcr("Salary ~ .", data=players, scale=True, validation="CV")
print(summary(components))
validationplot(components, val_type="MSEP").figure.savefig("hitters_pcr_cv.png")

# ---- On the held-out players both are close to ridge. Partial least squares needs fewer components.

# R: for (regress in c(pcr, plsr)) {
for regress in [pcr, plsr]:
    # R: set.seed(1); fit = regress(Salary ~ ., data = players[train, ], scale = TRUE, validation = "CV")
    set_seed(1)
    fit = regress("Salary ~ .", data=players.iloc[train], scale=True, validation="CV")
    # R: ncomp = unname(which.min(MSEP(fit, "CV", intercept = FALSE)$val[1, 1, ])); print(ncomp)
    ncomp = np.argmin(MSEP(fit, "CV", intercept=False).val[0, 0]) + 1
    rprint(ncomp)
    # R: print(mean((predict(fit, x[test, ], ncomp = ncomp) - y[test])^2))
    rprint(np.mean((predict(fit, x_test, ncomp=ncomp) - y_test) ** 2))
    # R: summary(regress(Salary ~ ., data = players, scale = TRUE, ncomp = ncomp)) }
    print(summary(regress("Salary ~ .", data=players, scale=True, ncomp=ncomp)))
