"""Subset selection, ridge and the lasso on mtcars: an R script, line by line.

It prints what R prints, byte for byte, and saves R's plots as PNG files in the current directory.
"""

# R: library(glmnet); library(leaps)
from pyglmnet_compat import cv_glmnet, glmnet
from pyleaps import regsubsets
from rcompat import data, model_matrix, plot, predict, rprint, seq, set_seed, summary

# R: data("mtcars")
mtcars = data("mtcars")

# R: reg.full = regsubsets(mpg~., data = mtcars, nvmax = 10)
reg_full = regsubsets("mpg ~ .", data=mtcars, nvmax=10)
# R: summary(reg.full)
print(summary(reg_full))
# R: plot(reg.full, scale = "bic")
plot(reg_full, scale="bic").figure.savefig("subsets_bic.png")

# R: reg.fwd = regsubsets(mpg~., data = mtcars, nvmax = 10, method = "forward")
reg_fwd = regsubsets("mpg ~ .", data=mtcars, nvmax=10, method="forward")
# R: summary(reg.fwd)
print(summary(reg_fwd))

# R: reg.bwd = regsubsets(mpg~., data = mtcars, nvmax = 10, method = "backward")
reg_bwd = regsubsets("mpg ~ .", data=mtcars, nvmax=10, method="backward")
# R: summary(reg.bwd)
print(summary(reg_bwd))

# R: x = model.matrix(mpg~., data = mtcars)[,-1]
x = model_matrix("mpg ~ .", data=mtcars).iloc[:, 1:]
# R: y = mtcars$mpg
y = mtcars["mpg"]
# R: grid = 10^seq(4, -2, length.out = 100)
grid = 10 ** seq(4, -2, length_out=100)

# R: ridge.fit = glmnet(x, y, alpha = 0, lambda = grid)
ridge_fit = glmnet(x, y, alpha=0, lambda_=grid)
# R: plot(ridge.fit, xvar = "norm", label = TRUE)
plot(ridge_fit, xvar="norm", label=True).figure.savefig("ridge_norm.png")
# R: plot(ridge.fit, xvar = "lambda", label = TRUE)
plot(ridge_fit, xvar="lambda", label=True).figure.savefig("ridge_lambda.png")
# R: set.seed(61)
set_seed(61)
# R: ridge.cv = cv.glmnet(x, y, alpha = 0, lambda = grid)
ridge_cv = cv_glmnet(x, y, alpha=0, lambda_=grid)
# R: plot(ridge.cv)
plot(ridge_cv).figure.savefig("ridge_cv.png")
# R: predict(ridge.cv, type = "coefficients", s = ridge.cv$lambda.min)[1:11,]
rprint(predict(ridge_cv, type="coefficients", s=ridge_cv.lambda_min).iloc[:11])

# R: lasso.fit = glmnet(x, y, alpha = 1, lambda = grid)
lasso_fit = glmnet(x, y, alpha=1, lambda_=grid)
# R: plot(lasso.fit, xvar = "norm", label = TRUE)
plot(lasso_fit, xvar="norm", label=True).figure.savefig("lasso_norm.png")
# R: plot(lasso.fit, xvar = "lambda", label = TRUE)
plot(lasso_fit, xvar="lambda", label=True).figure.savefig("lasso_lambda.png")
# R: lasso.cv = cv.glmnet(x, y, alpha = 1, lambda = grid)
lasso_cv = cv_glmnet(x, y, alpha=1, lambda_=grid)
# R: plot(lasso.cv)
plot(lasso_cv).figure.savefig("lasso_cv.png")
# R: predict(lasso.cv, type = "coefficients", s = lasso.cv$lambda.min)[1:11,]
rprint(predict(lasso_cv, type="coefficients", s=lasso_cv.lambda_min).iloc[:11])
