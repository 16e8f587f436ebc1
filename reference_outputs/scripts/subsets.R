# regsubsets, its methods, and leaps.
m <- mtcars[c("mpg", "cyl", "disp", "hp", "drat", "wt", "qsec")]
x <- as.matrix(mtcars[-1]); y <- mtcars$mpg; w <- mtcars$carb

# A factor, an interaction, missing values, and more columns than fit on a line.
set.seed(1)
plants <- data.frame(matrix(round(rnorm(60 * 9), 2), 60, dimnames = list(NULL, paste0("measure", 1:9))))
plants$soil <- factor(sample(c("clay", "loam", "sand"), 60, replace = TRUE))
plants$yield <- round(plants$measure1 * (plants$soil == "sand") + plants$measure2 - plants$measure7 + rnorm(60), 2)
plants$measure3[c(5, 17)] <- NA
keep("plants", plants)

fits <- list(
  default = regsubsets(mpg ~ ., mtcars),
  exhaustive = regsubsets(mpg ~ ., data = mtcars, nvmax = 10),
  forward = regsubsets(mpg ~ ., data = mtcars, nvmax = 10, method = "forward"),
  backward = regsubsets(mpg ~ ., data = mtcars, nvmax = 10, method = "backward"),
  seqrep = regsubsets(x[, 1:6], y, nvmax = 1, nbest = 2, method = "seqrep"),
  nbest = regsubsets(mpg ~ ., m, nbest = 12, nvmax = 3),
  forward_nbest = regsubsets(x, y, nbest = 3, method = "forward"),
  backward_nbest = regsubsets(x, y, nbest = 2, method = "backward"),
  backward_not_nested = regsubsets(x, y, method = "backward", nested = FALSE),
  nested_nbest = regsubsets(x, y, nbest = 2, nvmax = 3, method = "forward", nested = TRUE),
  weighted = regsubsets(unname(x), y, w),
  forced_first = regsubsets(x, y, force.in = 1:2, nbest = 2, nvmax = 5),
  plants = regsubsets(yield ~ . + measure1:soil, data = plants, nvmax = 13, really.big = TRUE)
)
# R prints the wrong names for these, so only their values count.
unprinted <- list(
  forced = regsubsets(mpg ~ ., mtcars, force.in = "qsec", nbest = 2),
  no_intercept = regsubsets(x, y, intercept = FALSE)
)
for (name in names(fits)) keep_text(paste0(name, "_text"), print(summary(fits[[name]])))
fits <- c(fits, unprinted)
for (name in names(fits)) {
  fit <- fits[[name]]
  keep(name <- paste0(name, "_values"), c(summary(fit)[1:6], list(coef = coef(fit, 2), vcov = vcov(fit, 2))))
}

keep("outmat", summary(fits$nbest)$outmat)
keep("coefs", coef(fits$default, 1:3))
keep("df", summary(fits$default, df = 20)[c("adjr2", "cp", "bic")])
keep("force_out", summary(regsubsets(mpg ~ ., mtcars, force.out = c(1, 5)))[c("which", "rss", "bic")])
keep_text("logical_text", print(summary(fits$nbest, all.best = FALSE, matrix.logical = TRUE)))
keep_text("no_matrix_text", print(summary(fits$default, matrix = FALSE)))
keep_text("fit_text", print(fits$default))
keep("seqrep_rss", summary(regsubsets(x, y, nvmax = 10, method = "seqrep"))$rss)

keep_text("leaps_text", print(leaps(x, y, nbest = 2)))
keep_text("leaps_named_text", print(leaps(x, y, w, method = "adjr2", nbest = 1, strictly.compatible = FALSE)))
keep_text("leaps_origin_text", print(leaps(x[, 1:4], y, int = FALSE, method = "r2", names = c("p", "q", "r", "s"))))

# What R users write by hand to cross-validate the size.
set.seed(7)
folds <- sample(rep(1:4, length = 32))
errors <- sapply(1:4, function(k) {
  fit <- regsubsets(mpg ~ ., mtcars[folds != k, ])
  sapply(1:8, function(size) {
    beta <- coef(fit, size)
    mean((y[folds == k] - model.matrix(mpg ~ ., mtcars)[folds == k, names(beta)] %*% beta)^2)
  })
})
keep("cv", list(cvm = rowMeans(errors), cvsd = apply(errors, 1, sd) / 2))
