"""The group lasso on factors: all the columns of a factor enter the model together, or none does."""

# R: library(gglasso)
from pyglmnet_compat import cv_gglasso
from rcompat import coef, data, plot, rprint, set_seed

# gglasso does not standardise, so the numeric columns are scaled in the formula.
# R: formula = mpg ~ factor(cyl) + factor(gear) + factor(carb) + factor(am) + scale(wt) + scale(hp)
formula = "mpg ~ factor(cyl) + factor(gear) + factor(carb) + factor(am) + scale(wt) + scale(hp)"

# R needs the matrix and each column's group. Given a formula, we make each term a group.
# R: x = model.matrix(formula, mtcars)
# R: set.seed(1); cv = cv.gglasso(x[, -1], mtcars$mpg, group = attr(x, "assign")[-1], pred.loss = "L2")
set_seed(1)
cv = cv_gglasso(formula, data=data("mtcars"), pred_loss="L2")
# R: c(cv$lambda.min, cv$lambda.1se)
rprint([cv.lambda_min, cv.lambda_1se])
# R: coef(cv, s = "lambda.min")[, 1]
rprint(coef(cv, s="lambda.min"))
# R: plot(cv$gglasso.fit)
plot(cv.gglasso_fit).figure.savefig("group_lasso_path.png")
