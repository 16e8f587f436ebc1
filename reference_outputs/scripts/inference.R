# Intervals, tests and diagnostics of lm and glm.
d <- transform(mtcars, twice = 2 * wt, gear = factor(gear), cyl = factor(cyl), w = c(0, 0, rep(1:3, 10)))
d$gap <- ifelse(d$drat < 3, NA, d$wt)
keep("d", d)
fits <- list(
  lm = lm(mpg ~ wt + cyl + hp, d, contrasts = list(cyl = "contr.sum")),
  lm_weighted = lm(mpg ~ wt * cyl + twice + hp + offset(qsec / 3), d, weights = w),
  lm_excluded = lm(mpg ~ gap + gear + hp, d, na.action = na.exclude),
  logistic = glm(vs ~ wt + hp, binomial, d),
  probit = glm(cbind(carb, 9 - carb) ~ wt + cyl + twice + hp, binomial("probit"), d, weights = w),
  poisson = glm(carb ~ gap + gear + hp + offset(log(qsec)), poisson, d, na.action = na.exclude),
  quasi = glm(carb ~ wt + cyl + hp, quasipoisson, d),
  gamma = glm(mpg ~ wt + twice + cyl + hp, Gamma, d, weights = w),
  gaussian = glm(mpg ~ wt + hp, gaussian, d)
)
for (name in names(fits)) {
  fit <- fits[[name]]
  is_glm <- inherits(fit, "glm")
  tables <- list(anova = .printed(anova(fit)))
  for (test in c("Chisq", "F", "Cp", if (is_glm) "Rao")) {
    tables[[paste("anova", test)]] <- .printed(anova(fit, test = test))
    tables[[paste("compare", test)]] <- .printed(anova(update(fit, ~ . - hp), fit, update(fit, ~ . - hp), test = test))
  }
  for (test in c("none", "Chisq", "F", if (is_glm) "Rao")) {
    tables[[paste("drop1", test)]] <- .printed(drop1(fit, test = test))
    tables[[paste("scaled", test)]] <- .printed(drop1(fit, ~., scale = 3, test = test, k = 3))
    # R's score test of an addition is wrong if the model has an offset.
    if (name != "poisson" || test != "Rao") tables[[paste("add1", test)]] <- .printed(add1(fit, ~ . + drat + gear, test = test))
  }
  keep(name, list(
    tables = tables,
    confint = suppressMessages(confint(fit)),
    narrow = suppressMessages(confint(fit, c(2, 1), level = 0.8, test = "Rao")),
    wald = confint.default(fit, level = 0.999),
    influence = cbind(hatvalues(fit), rstandard(fit), rstudent(fit), cooks.distance(fit), rstandard(fit, type = "p")),
    vif = if (!anyNA(coef(fit))) suppressMessages(car::vif(fit))
  ))
}
keep("single_limit", suppressMessages(confint(fits$logistic, "wt", level = 0.999)))
keep("unreached_limit", suppressMessages(confint(glm(am ~ gear + hp, binomial, d), "gear5")))
keep("vif_by_predictor", suppressMessages(car::vif(lm(mpg ~ wt * hp + hp * qsec + cyl, d), type = "predictor")))
keep_text("step_f", invisible(step(fits$lm, ~ . + qsec, test = "F")))
keep_text("stepAIC_f", invisible(stepAIC(fits$lm, ~ . + qsec, test = "F")))
keep_text("stepAIC_chisq", invisible(stepAIC(fits$logistic, ~ . + drat, test = "Chisq")))
keep_text("updated", update(lm(mpg ~ wt, d), ~ . + hp, weights = w, subset = wt > 2))
keep_text("updated_family", update(glm(am ~ wt, binomial(link = "logit"), d), family = binomial("probit"), maxit = 50))
keep("lowess", lapply(c(robust = 3, plain = 0), function(iter) lowess(fitted(fits$lm), resid(fits$lm), iter = iter)$y))
keep("lowess_long", lowess(round(sin(1:500), 2), tan(1:500))$y)
