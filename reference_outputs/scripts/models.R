# Families, lm and glm.
for (link in c("identity", "log", "logit", "probit", "cauchit", "cloglog", "inverse", "sqrt", "1/mu^2")) {
  made <- make.link(link)
  eta <- c(-800, -40, -30.1, -29.9, -8.5, -1, 0.2, 3.7, 8.5, 29.9, 30.1, 701)
  mu <- c(0.01, 0.3, 0.9)
  keep(paste("link", link), list(eta = eta, linkinv = made$linkinv(eta), mu.eta = made$mu.eta(eta), mu = mu,
    linkfun = made$linkfun(mu), valideta = sapply(c(-1, 0, 1, Inf), made$valideta)))
}
for (name in c("gaussian", "binomial", "poisson", "Gamma", "inverse.gaussian", "quasibinomial", "quasipoisson")) {
  family <- get(name)()
  y <- c(0, 0.5, 1); mu <- c(0.2, 0.3, 0.9)
  keep(paste("family", name), list(text = .printed(family), y = y, mu = mu, variance = family$variance(mu),
    dev.resids = family$dev.resids(y, mu, c(1, 2, 3)), validmu = sapply(c(-1, 0, 0.5, 1, Inf), family$validmu)))
}

m <- transform(mtcars, twice = 2 * wt, g = factor(gear), w = c(0, 0, rep(1:3, 10)), gaps = replace(mpg, c(3, 9), NA))
keep("m", m)
few <- m[1:7, ]
fits <- list(
  lm_plain = lm(mpg ~ wt * g + hp, m),
  lm_aliased = lm(mpg ~ wt + twice + hp, m),
  lm_weighted = with(list(w = m$w), lm(mpg ~ wt + offset(qsec), m, weights = w)),
  lm_missing = lm(gaps ~ wt + g - 1, m, na.action = "na.exclude"),
  lm_subset = lm(mpg ~ wt, m, subset = gaps>15, weights = 1 / hp, na.action = "na.exclude", offset = log(qsec)),
  lm_row_numbers = lm(mpg ~ wt, m, subset = -c(1,5:9)),
  lm_few_rows = lm(mpg ~ wt, few),
  lm_mean = lm(mpg ~ 1, m),
  glm_logistic = glm(am ~ wt + hp, binomial, m),
  glm_factor = glm(g ~ mpg, binomial(link = "probit"), m),
  glm_counts = glm(cbind(carb, 8 - carb) ~ hp + g, binomial(link = "cloglog"), m, w),
  glm_poisson = glm(carb ~ wt + twice + offset(log(cyl)), "poisson", m),
  glm_gamma = glm(gaps ~ wt + hp, Gamma, m),
  glm_inverse_gaussian = glm(mpg ~ wt, inverse.gaussian(link = "log"), m),
  glm_started = glm(carb ~ hp, poisson, m, mustart = gear),
  glm_quasi = glm(carb ~ hp - 1, quasipoisson, m),
  glm_gaussian = glm(mpg ~ wt, gaussian(link = "inverse"), m)
)
for (name in names(fits)) {
  fit <- fits[[name]]
  types <- c("working", "response", "deviance", "pearson")
  keep(name, list(text = .printed(fit), summary = .printed(summary(fit)), coef = coef(fit), vcov = vcov(fit),
    table = coef(summary(fit)), deviance = deviance(fit), fitted = fitted(fit),
    criteria = c(AIC(fit), BIC(fit), logLik(fit), nobs(fit), extractAIC(fit, k = 3)),
    residuals = lapply(setNames(types, types), function(type) unname(residuals(fit, type))),
    predicted = predict(fit, few, type = "response", se.fit = TRUE)[c("fit", "se.fit", "residual.scale")]))
}

fit <- fits$lm_plain
keep("lm_fields", summary(fit)[c("sigma", "r.squared", "adj.r.squared", "fstatistic", "df", "cov.unscaled")])
shuffled <- lm(gaps ~ wt, m, subset = c(6, 3, 1, 20, 9, 3, 6, 2), na.action = "na.exclude")
keep("shuffled", unname(residuals(shuffled)))
keep("offset_code", c(predict(lm(mpg ~ wt, m, offset = sqrt(hp)), few)))
keep("weights_code", predict(fit, few, interval = "prediction", weights = ~ 1/carb))
keep("confidence", predict(fit, few, interval = "confidence", level = 0.9))
keep("prediction", predict(fit, few, interval = "prediction", weights = 1:7))
keep("known_scale", predict(fit, few, interval = "prediction", scale = 2, df = 9, pred.var = 3))
keep("terms", predict(fit, few, type = "terms", se.fit = TRUE)[c("fit", "se.fit")])
keep("partial", residuals(fits$glm_logistic, "partial"))
keep("glm_fields", fits$glm_counts[c("linear.predictors", "weights", "prior.weights", "y", "residuals",
  "null.deviance", "df.null", "df.residual", "iter")])
keep_text("known_dispersion", summary(fits$glm_logistic, dispersion = 2, correlation = TRUE))
keep_text("no_coefficients", {print(lm(mpg ~ 0, m)); print(summary(lm(mpg ~ 0, m))); print(glm(am ~ 0, binomial, m))})
keep_text("no_residuals", summary(lm(mpg ~ wt + hp + disp + qsec + drat + cyl, few)))
keep_text("digits", for (fit in fits[c("lm_plain", "lm_few_rows", "glm_gamma")]) for (digits in c(2, 6)) {
  print(fit, digits = digits); print(summary(fit, correlation = TRUE), digits = digits)
})
keep_text("narrow", {for (width in c(25, 36, 37, 45, 46)) {options(width = width); print(summary(fits$lm_mean))}; options(width = 80)})
fit <- fits$lm_plain
keep_text("updated", update(fit, . ~ . - hp + qsec))
keep_text("path_digits", print(step(lm(mpg ~ wt + hp + drat, m), trace = 0)$anova, digits = 3))

edge <- data.frame(y = c(0, 1, 2, 5, 3, 9), x = 1:6)
keep("halved", glm(y ~ x, poisson("identity"), edge, start = c(1, 1))[c("coefficients", "deviance", "iter", "boundary")])
keep("mustart", glm(y ~ x, poisson, edge, mustart = rep(30, 6), maxit = 3)[c("coefficients", "deviance", "iter")])
