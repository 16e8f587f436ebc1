"""From a logistic lasso to a table of odds ratios, on MASS's Pima data. Needs the extra `data`.

The intervals and tests treat the selected predictors as if they had been chosen in advance, so they are optimistic.
"""

import numpy as np

# R: library(glmnet)
from pyglmnet_compat import cv_glmnet
from rcompat import binomial, coef, confint, data, drop1, glm, plot, rprint, set_seed

# R: pima = MASS::Pima.tr
pima = data("Pima.tr")

# R: set.seed(1); cv = cv.glmnet(as.matrix(pima[, 1:7]), pima$type, family = "binomial")
set_seed(1)
cv = cv_glmnet(pima.iloc[:, :7], pima["type"], family="binomial")
# R: beta = coef(cv, s = "lambda.1se")[-1, 1]; selected = names(beta)[beta != 0]; selected
beta = coef(cv, s="lambda.1se").iloc[1:]
selected = beta.index[beta != 0].tolist()
rprint(selected)

# R: fit = glm(type ~ ., binomial, pima[c("type", selected)])
fit = glm("type ~ .", binomial, pima[["type", *selected]])
# R: round(exp(cbind(OR = coef(fit), confint(fit))), 3)
table = confint(fit)
table.insert(0, "OR", coef(fit))
rprint(np.exp(table).round(3))

# R: drop1(fit, test = "LRT")
print(drop1(fit, test="LRT"))
# R: plot(fit, which = 5)
plot(fit, which=5).figure.savefig("odds_ratios_leverage.png")
