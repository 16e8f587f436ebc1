# step and stepAIC.
m <- mtcars
g <- transform(mtcars, twice = 2 * wt, gear = factor(gear), cyl = factor(cyl), w = c(0, 0, rep(1:3, 10)))
keep("g", g)
searches <- list(
  backward = quote(stepAIC(lm(mpg ~ ., m))),
  both = quote(step(lm(mpg ~ ., m), direction = "both", k = log(32))),
  forward = quote(step(lm(mpg ~ 1, m), list(lower = lm(mpg ~ 1, m), upper = lm(mpg ~ ., m)), direction = "forward")),
  interactions = quote(stepAIC(lm(mpg ~ wt + hp + cyl + drat, g), list(lower = ~drat, upper = ~ .^2))),
  aliased = quote(step(lm(mpg ~ wt + twice + drat + gear, g), ~ . + hp + qsec)),
  empty_cell = quote(step(lm(mpg ~ gear * cyl + wt, g))),
  cp = quote(stepAIC(lm(mpg ~ wt + drat, g), ~ . + twice + hp, scale = 6)),
  weights = quote(step(lm(mpg ~ wt + drat + offset(qsec), g, weights = w), ~ . + hp)),
  long_formula = quote(stepAIC(lm(mpg ~ (wt + hp + qsec + drat + disp)^2, m), steps = 2)),
  no_steps = quote(stepAIC(lm(mpg ~ . - hp, m), steps = 0)),
  logistic = quote(stepAIC(glm(vs ~ mpg + drat + wt, binomial, m), ~ . + hp)),
  separated = quote(step(glm(am ~ ., binomial, m), steps = 1, trace = 0)),
  poisson = quote(step(glm(carb ~ hp + gear + wt + qsec, poisson, g), ~ .^2, k = 1)),
  gamma = quote(stepAIC(glm(mpg ~ wt + drat + cyl, Gamma(link = "log"), g), ~ . + hp)),
  gaussian = quote(step(glm(mpg ~ wt + drat, gaussian, g), ~ . + hp))
)
for (name in names(searches)) {
  trace <- .printed(fit <- eval(searches[[name]]))
  # The last digits of a deviance near zero are rounding error.
  anova <- if (name != "separated") .printed(fit$anova)
  keep(name, list(trace = trace, fit = .printed(fit), anova = anova, AIC = fit$anova[[6]]))
}
