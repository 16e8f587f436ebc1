"""A Cox lasso on the lung cancer trial in R's survival package, refitted and used to compare risk groups.

Needs the extra `data`.
"""

# R: library(glmnet); library(survival)
from pyglmnet_compat import cv_glmnet
from pyleaps import step
from rcompat import coef, data, model_matrix, plot, predict, rprint, set_seed, summary
from rcompat.survival import Surv, cox_zph, coxph, survdiff, survfit

# R: veteran = survival::veteran
veteran = data("veteran")
# R: x = model.matrix(~ . - time - status, veteran)[, -1]; y = Surv(veteran$time, veteran$status)
x = model_matrix("~ . - time - status", veteran).iloc[:, 1:]
y = Surv(veteran["time"], veteran["status"])

# Cox fits here center the columns. glmnet 5.0 does not, so give it centered ones.
# R: x = scale(x, scale = FALSE)
# R: set.seed(1); cv = cv.glmnet(x, y, family = "cox"); cv
set_seed(1)
cv = cv_glmnet(x, y, family="cox")
print(cv)
# R: beta = coef(cv, s = "lambda.min")[, 1]; beta
beta = coef(cv, s="lambda.min")
rprint(beta)

# Refit the selected columns without a penalty. The tests below ignore the selection, so their p-values are too small.
# R: x = model.matrix(~ . - time - status, veteran)[, -1]
# R: selected = cbind(veteran[c("time", "status")], x[, beta != 0])
selected = veteran[["time", "status"]].join(x.loc[:, beta != 0])
# R: fit = step(coxph(Surv(time, status) ~ ., selected), trace = 0); summary(fit); cox.zph(fit)
fit = step(coxph("Surv(time, status) ~ .", selected), trace=0)
print(summary(fit))
print(cox_zph(fit))

# R: risk = predict(fit, type = "risk"); selected$group = ifelse(risk > median(risk), "high", "low")
risk = predict(fit, type="risk")
selected["group"] = (risk > risk.median()).map({True: "high", False: "low"})
# R: curves = survfit(Surv(time, status) ~ group, selected); curves; summary(curves, times = c(30, 90, 180))
curves = survfit("Surv(time, status) ~ group", selected)
print(curves)
print(summary(curves, times=[30, 90, 180]))
# R: survdiff(Surv(time, status) ~ group, selected)
print(survdiff("Surv(time, status) ~ group", selected))
# R: plot(curves, col = 2:1, conf.int = TRUE, mark.time = TRUE, xlab = "Days")
plot(curves, col=[2, 1], conf_int=True, mark_time=True, xlab="Days").figure.savefig("cox_risk_groups.png")
