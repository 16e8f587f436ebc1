# glmnet and cv.glmnet: each model under each option. The options are kept too, so the tests repeat the same calls.
set.seed(1)
n <- 90
x <- round(sweep(matrix(rnorm(n * 6), n) + rnorm(n) / 2, 2, c(1, 2, 0.5, 1, 3, 1), "*"), 2)
x[sample(length(x), 200)] <- 0
eta <- drop(x %*% c(0.8, -0.3, 1, 0, 0.1, 0))
time <- ceiling(8 * rexp(n, exp(eta / 2))); status <- rbinom(n, 1, 0.75); start <- floor(time * runif(n) / 2)
stratum <- rep(1:2, n / 2); hits <- rbinom(n, 5, plogis(eta))
y <- list(
  number = round(3 + 2 * eta + rnorm(n), 2),
  answer = ifelse(runif(n) < plogis(eta), "yes", "no"),
  counts = cbind(misses = 5 - hits + rbinom(n, 1, 0.3), hits = hits),
  count = rpois(n, exp(0.5 + eta / 2)),
  class = as.character(cut(eta + rlogis(n), c(-Inf, -0.7, 0.7, Inf), c("low", "mid", "high"))),
  numbers = round(cbind(a = eta + rnorm(n), b = 5 + 3 * x[, 4] - eta + rnorm(n), c = rnorm(n)), 2),
  size = round(rgamma(n, 3, 3 / exp(eta / 3)), 3),
  flag = rbinom(n, 1, pnorm(eta / 2))
)
offsets <- matrix(round(rnorm(3 * n) / 4, 2), n); folds <- sample(rep(1:5, length = n))
keep("data", list(x = x, y = y, time = time, status = status, start = start, stratum = stratum, offsets = offsets,
                  folds = folds))

models <- list(
  gaussian = list(y = y$number),
  naive = list(y = y$number, type.gaussian = "naive"),
  binomial = list(y = y$answer, family = "binomial"),
  modified = list(y = y$counts, family = "binomial", type.logistic = "modified.Newton"),
  poisson = list(y = y$count, family = "poisson"),
  multinomial = list(y = y$class, family = "multinomial"),
  grouped = list(y = y$class, family = "multinomial", type.multinomial = "grouped"),
  mgaussian = list(y = y$numbers, family = "mgaussian"),
  scaled = list(y = y$numbers, family = "mgaussian", standardize.response = TRUE),
  cox = list(y = Surv(time, status), family = "cox", cox.ties = "breslow"),
  efron = list(y = stratifySurv(Surv(start, time, status), stratum), family = "cox", cox.ties = "efron"),
  gamma = list(y = y$size, family = Gamma(link = "log")),
  probit = list(y = y$flag, family = binomial(link = "probit"))
)
several <- c("multinomial", "grouped", "mgaussian", "scaled")
weights <- replace(round(runif(n, 0.2, 2), 1), 3, 0)
# glmnet 5.0 does not centre the columns of a Cox model, so they are centred here.
centered <- sweep(x, 2, colMeans(x))
run <- function(fitter, model, ...) {
  given <- c(...)
  if (isTRUE(given$offset)) given$offset <- if (model %in% several) offsets else offsets[, 1]
  if (identical(given$type.measure, "C")) given$offset <- NULL # 5.0 omits it from the held-out predictions
  do.call(fitter, c(list(x = if (model %in% c("cox", "efron")) centered else x), models[[model]], given))
}
slopes <- function(fit) unname(as.matrix(if (is.list(fit$beta)) do.call(rbind, fit$beta) else fit$beta))
each <- function(names, f) sapply(names, f, simplify = FALSE)

path_options <- keep("path_options", list(
  default = list(alpha = 1), ridge = list(alpha = 0), mixed = list(alpha = 0.4, weights = weights),
  offset = list(offset = TRUE), raw = list(standardize = FALSE), origin = list(intercept = FALSE),
  factors = list(penalty.factor = c(1, 0, 2, Inf, 0.5, 1)), exclude = list(exclude = c(1, 5)),
  limits = list(lower.limits = -0.1, upper.limits = c(0.3, 1, 0.2, 1, 1, 1)),
  lambdas = list(lambda = c(0.02, 0.3, 0.1)), short = list(nlambda = 7, lambda.min.ratio = 0.1),
  tight = list(thresh = 1e-10), control = list(control = list(fdev = 1e-3, mnlam = 8)),
  dfmax = list(dfmax = 2), pmax = list(pmax = 3), maxit = list(maxit = 40)
))
keep("paths", each(names(models), function(model) {
  skipped <- c(if (model %in% c("gamma", "probit")) c("dfmax", "pmax", "maxit"), if (model %in% c("cox", "efron")) "origin")
  each(setdiff(names(path_options), skipped), function(option) {
    fit <- run(glmnet, model, path_options[[option]]); last <- length(fit$lambda)
    unname(c(fit$npasses, fit$jerr, last, sum(fit$df), fit$nulldev, fit$lambda[c(1, last)], fit$dev.ratio[last],
             if (length(fit$a0)) matrix(fit$a0, ncol = last)[, last], slopes(fit)[, last]))
  })
}))

keep("predictions", each(names(models), function(model) {
  fit <- run(glmnet, model, list(offset = TRUE)); s <- c(0.1, 0.013)
  shift <- if (model %in% several) offsets[1:3, ] else offsets[1:3, 1]
  types <- c("link", "response", if (model %in% c("binomial", "modified", "multinomial", "grouped")) "class")
  c(each(types, function(type) unname(predict(fit, x[1:3, ], s = s, type = type, newoffset = shift))),
    list(coefficients = coef(fit, s = s), deviance = deviance(fit)[1:3]))
}))

cv_summary <- function(cv) {
  at <- c(1, 4, length(cv$cvm))
  unname(c(length(cv$cvm), cv$index, cv$lambda.min, cv$lambda.1se, cv$cvm[at], cv$cvsd[at], cv$nzero[at]))
}
measures <- list(
  gaussian = c("mse", "deviance", "mae"), binomial = c("deviance", "class", "auc", "mse", "mae"),
  modified = c("deviance", "class", "auc"), poisson = c("deviance", "mse", "mae"),
  multinomial = c("deviance", "class", "mse", "mae"), grouped = "deviance", mgaussian = c("mse", "mae"),
  cox = c("deviance", "C"), efron = c("deviance", "C"), gamma = c("deviance", "mse", "mae"), probit = "deviance"
)
cv_options <- keep("cv_options", list(
  default = list(nlambda = 20), weighted = list(nlambda = 20, weights = weights, offset = TRUE),
  by_row = list(nlambda = 20, grouped = FALSE, alignment = "fraction"), lambdas = list(lambda = 0.4 / 2^(0:5))
))
keep("cv", each(names(measures), function(model) each(measures[[model]], function(measure) {
  runs <- lapply(cv_options, function(o) run(cv.glmnet, model, o, list(foldid = folds, type.measure = measure)))
  c(list(name = unname(runs$default$name)), lapply(runs, cv_summary))
})))
keep("preval", each(c("gaussian", "binomial", "multinomial", "cox"), function(model) {
  kept <- run(cv.glmnet, model, list(foldid = folds, keep = TRUE, nlambda = 4, offset = TRUE))$fit.preval
  if (model == "cox") kept <- kept + offsets[, 1] # as from glmnet 5.1 on
  unname(if (model == "multinomial") kept[1:4, , ] else kept[1:4, ])
}))

keep("relaxed", each(c("gaussian", "binomial", "poisson", "multinomial", "mgaussian", "cox", "gamma"), function(model) {
  cv <- run(cv.glmnet, model, list(foldid = folds, relax = TRUE, nlambda = 8))
  list(index = unname(cv$relaxed$index), cvm = unname(sapply(cv$relaxed$statlist, `[[`, "cvm")),
       dev_ratio = cv$glmnet.fit$relaxed$dev.ratio, blend = coef(cv$glmnet.fit, s = 0.05, gamma = 0.3),
       at_min = coef(cv, s = "lambda.min"), at_1se = coef(cv),
       predicted_at_min = predict(cv, s = "lambda.min", type = "coefficients"))
}))

number <- y$number; answer <- y$answer; kind <- y$class; size <- y$size; surv <- Surv(time, status)
fit <- glmnet(x, number, nlambda = 10)
keep("exact", coef(fit, s = 0.07, exact = TRUE, x = x, y = number))
keep("nonzero", unname(as.list(predict(fit, s = c(1, 0.3), type = "nonzero"))))
keep("big", coef(bigGlm(x, answer, family = "binomial", lower.limits = -0.1)))
keep("relax_later", coef(relax.glmnet(fit, x = x, y = number, maxp = 5), s = c(1, 0.01), gamma = 0))
weakest <- function(x, y, ...) which.min(abs(cor(x, y)))
keep("filtered", cv.glmnet(x, number, exclude = weakest, foldid = folds, nlambda = 10)$cvm)
keep("uncentered_cox", coef(glmnet(x + 3, surv, family = "cox"), s = 0.02))
keep("weightless_fold", cv.glmnet(centered, surv, family = "cox", weights = 1 * (folds != 2), foldid = folds)[c("cvm", "cvsd")])
set.seed(5); drawn <- cv.glmnet(x, number, nfolds = 4, keep = TRUE, relax = TRUE, nlambda = 5)
keep("drawn", list(foldid = drawn$foldid, next_number = runif(1)))

keep_text("print_gaussian", print(glmnet(x, number)))
keep_text("print_ridge", print(glmnet(x, number, alpha = 0, nlambda = 6)))
keep_text("print_multinomial", print(glmnet(x, kind, family = "multinomial", nlambda = 6)))
keep_text("print_cox", print(with(list(x = centered), glmnet(x, surv, family = "cox", nlambda = 6))))
keep_text("print_gamma", print(glmnet(x, size, family = Gamma(link = "log"), nlambda = 6)))
keep_text("print_relaxed", print(glmnet(x, number, nlambda = 6, relax = TRUE)))
keep_text("print_cv", print(cv.glmnet(x, number, foldid = folds)))
keep_text("print_inner", print(cv.glmnet(x, number, foldid = folds, keep = TRUE, nlambda = 4, alpha = 0.5)$glmnet.fit))
keep_text("print_refits", print(glmnet(x, number, nlambda = 4, relax = TRUE)$relaxed))
keep_text("digits", { print(glmnet(x, number, nlambda = 4), digits = 7); print(cv.glmnet(x, number, foldid = folds), digits = 2) })
keep_text("print_cv_auc", print(cv.glmnet(x, answer, type.measure = "auc", foldid = folds, family = "binomial")))
keep_text("print_cv_cox", print(with(list(x = centered), cv.glmnet(x, surv, type.measure = "C", foldid = folds, family = "cox"))))
keep_text("print_cv_relaxed", print(cv.glmnet(x, number, foldid = folds, relax = TRUE)))

cars <- model.matrix(mpg ~ ., data = mtcars)[, -1]; grid <- 10^seq(4, -2, length.out = 100)
set.seed(61)
for (alpha in 0:1) {
  cv <- cv.glmnet(cars, mtcars$mpg, alpha = alpha, lambda = grid)
  keep_text(paste0("mtcars_", alpha), print(predict(cv, type = "coefficients", s = cv$lambda.min)[1:11, ]))
}

# Family objects keep rules of their own for a constant column's penalty factor, and for a limit of zero.
keep("constant_column", each(c("gaussian", "gamma", "probit"), function(model) {
  do.call(glmnet, c(list(x = cbind(x, 1), penalty.factor = c(1, 2, 1, 1, 0.5, 1, 7), nlambda = 5), models[[model]]))$lambda
}))
keep("zero_limit", each(c("gamma", "probit"), function(model) run(glmnet, model, list(lower.limits = 0))$dev.ratio))

# One value dwarfs the rest of its column, as a code for a missing value does.
keep("outlier", list(
  x = cv.glmnet(replace(x, 1, 99999999999), y$number, foldid = folds, nlambda = 8)$cvm,
  y = cv.glmnet(x, replace(y$number, 1, 99999999999), foldid = folds, nlambda = 8)$cvm
))
