"""Stepwise search for the risk factors of a low birth weight, on MASS's birthwt data. Needs the extra `data`."""

import numpy as np

# R: library(MASS)
from pyleaps import stepAIC
from rcompat import binomial, coef, data, glm, rprint, summary

# R: births = transform(MASS::birthwt, race = factor(race, labels = c("white", "black", "other")))
births = data("birthwt")
births["race"] = births["race"].astype("category").cat.rename_categories(["white", "black", "other"])
# R: full = glm(low ~ . - bwt, binomial, births)
full = glm("low ~ . - bwt", binomial, births)

# Backward by AIC, showing each step. The two columns of race move together.
# R: chosen = stepAIC(full)
chosen = stepAIC(full)
# R: summary(chosen)
print(summary(chosen))

# Forward by BIC, silently.
# R: null = glm(low ~ 1, binomial, births)
null = glm("low ~ 1", binomial, births)
# R: coef(stepAIC(null, list(upper = full), direction = "forward", k = log(nrow(births)), trace = FALSE))
rprint(coef(stepAIC(null, {"upper": full}, direction="forward", k=np.log(len(births)), trace=False)))
