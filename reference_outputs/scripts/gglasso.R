# gglasso and cv.gglasso: each loss under each option. The options are kept too, so the tests repeat the same calls.
set.seed(2)
n <- 60
x <- round(matrix(rnorm(n * 9), n) + rnorm(n) / 2 + 0.3, 2); group <- c(1, 1, 1, 2, 3, 3, 4, 4, 4)
eta <- drop(x %*% c(1, -1, 0.5, 0, 0.4, 0.4, 0, 0, 0))
y <- list(ls = round(2 + eta + rnorm(n), 2), logit = 2 * rbinom(n, 1, plogis(eta)) - 1)
folds <- sample(rep(1:4, length = n))
keep("data", list(x = x, y = y, group = group, folds = folds))
each <- function(names, f) sapply(names, f, simplify = FALSE)

options <- keep("options", list(
  default = list(nlambda = 100), short = list(nlambda = 12, lambda.factor = 0.1), origin = list(intercept = FALSE),
  lambdas = list(lambda = c(0.01, 0.2, 0.05)), factors = list(pf = c(1, 0, 2, 0.5)), tight = list(eps = 1e-12),
  dfmax = list(dfmax = 2, pmax = 4), pmax = list(pmax = 2)
))
keep("paths", each(names(y), function(loss) lapply(options, function(given) {
  fit <- do.call(gglasso, c(list(x, y[[loss]], group, loss), given)); last <- length(fit$lambda)
  unname(c(fit$npasses, fit$jerr, last, sum(fit$df), fit$lambda[c(1, last)], coef(fit)[, c(2, last)]))
})))

measures <- list(ls = c("L2", "L1"), logit = c("misclass", "loss"))
keep("cv", each(names(y), function(loss) each(measures[[loss]], function(measure) {
  set.seed(3)
  cv <- cv.gglasso(x, y[[loss]], group, loss = loss, pred.loss = measure, nlambda = 15)
  c(cv[c("cvm", "cvsd", "cvupper", "cvlo", "lambda.min", "lambda.1se")], list(
    name = unname(cv$name), coef = coef(cv, s = "lambda.min"), class = predict(cv, x[1:8, ]),
    link = predict(cv$gglasso.fit, x[1:3, ], s = c(0.1, 0.02), type = "link")
  ))
})))

keep("cut_short", cv.gglasso(x, y$ls, group, foldid = folds, pmax = 2)[c("cvm", "cvsd")])

response <- y$ls
keep_text("print", print(gglasso(x, response, group, nlambda = 12)))
cars <- model.matrix(mpg ~ factor(cyl) + poly(hp, 2) + wt, mtcars)
keep("terms", coef(gglasso(cars[, -1], mtcars$mpg, attr(cars, "assign")[-1]), s = c(0.5, 0.05)))
