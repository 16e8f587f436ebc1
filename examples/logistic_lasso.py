"""A cross-validated logistic lasso for diabetes, on MASS's Pima data. Needs the extra `data`."""

import numpy as np

# R: library(glmnet)
from pyglmnet_compat import assess_glmnet, confusion_glmnet, cv_glmnet
from rcompat import coef, data, plot, predict, rprint, set_seed

# R: train = MASS::Pima.tr; test = MASS::Pima.te
train, test = data("Pima.tr"), data("Pima.te")
# R: x = as.matrix(train[, 1:7]); newx = as.matrix(test[, 1:7])
x, newx = train.iloc[:, :7], test.iloc[:, :7]

# R: set.seed(1); cv = cv.glmnet(x, train$type, family = "binomial", type.measure = "auc"); cv
set_seed(1)
cv = cv_glmnet(x, train["type"], family="binomial", type_measure="auc")
print(cv)
# R: plot(cv)
plot(cv).figure.savefig("logistic_cv.png")
# R: exp(coef(cv)[-1, 1])
rprint(np.exp(coef(cv).iloc[1:]))

# R: predict(cv, newx[1:5, ], type = "response")[, 1]
rprint(predict(cv, newx.iloc[:5], type="response"))
# R: c(assess.glmnet(cv, newx, test$type)$auc)
rprint(assess_glmnet(cv, newx, test["type"])["auc"])
# R: confusion.glmnet(cv, newx, test$type)
print(confusion_glmnet(cv, newx, test["type"]))
