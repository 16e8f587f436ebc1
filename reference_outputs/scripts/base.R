# Number formats, printed layouts, calls, the random stream and seq.

numbers <- list(
  c(1, 2.5, -100), c(1e5, 1), 1e5, 123456, 1e-4, 1e-5, c(1e-10, 1, 1000), c(pi, NA, Inf, -Inf), 99999.97,
  c(1.5e-100, -2e5), 0.1 + 0.2, 1e15, 123456789012, c(0, -0), 1 / 3 * 10^(-2:3)
)
keep("numbers", numbers)
for (digits in c(3, 7, 15)) keep(paste0("format_", digits), lapply(numbers, format, digits = digits))
halves <- c(0.15, 0.25, 0.35, 2.675, -1.005, 1234.5, 15, 25, 1e-17, 123456.789)
keep("halves", halves)
keep("round", sapply(-1:2, round, x = halves))
keep("signif", sapply(1:4, signif, x = halves))
keep("zapsmall", zapsmall(halves, 5))
p <- c(0.5, 0.012345, 1.2345e-4, 3e-9, 1e-20, NA)
keep("p", p)
keep("format_pval", lapply(1:6, format.pval, pv = p))

keep_text("wrapped", (1:30) / 7)
keep_text("integers", c(100000L, 2L))
keep_text("logicals", c(TRUE, NA, FALSE))
keep_text("strings", c("a\"b", "tab\t", NA, "日本語"))
keep_text("scalar", 1e-5)
keep_text("empty", numeric())
keep_text("named", sapply(mtcars, mean))
keep_text("matrix", unname(as.matrix(mtcars[1:10, ])) / 3)
keep_text("text_matrix", matrix(c("*", " ", " ", "*"), 2, dimnames = list(c("1  ( 1 )", "2  ( 1 )"), c("cyl", "wt"))))
keep_text("mtcars", mtcars)
keep_text("mixed_frame", data.frame(f = factor(c("u", NA)), s = c("long text", NA), x = c(NA, 0.5), l = c(TRUE, FALSE)))
keep_text("no_rows", mtcars[0, 1:2])
keep_text("factor", factor(c("lo", "hi", NA), c("lo", "hi"), ordered = TRUE))
keep_text("list", list(mse = 1.5, `two words` = list(1:2, NULL)))
keep_text("sparse", Matrix::sparseMatrix(c(1, 2, 3), c(1, 1, 3), x = c(1.5, -20, 1e-10)))
options(width = 40, digits = 3, scipen = 5)
keep_text("with_options", sapply(mtcars, mean) / 1e5)
options(width = 80, digits = 7, scipen = 0)

fit.model <- function(x, y, weights, lambda, lambda.min.ratio, family, scope, ...) match.call()
keep_text("call_constants", fit.model(x, thresh = 1e-7, lambda = c(1, 0.5), weights = NULL, family = "poisson",
                                      intercept = FALSE, maxit = 100000, exclude = 2:4))
keep_text("call_formula", fit.model(mpg~cyl+disp+hp+drat+wt+qsec+vs+am+gear+carb+I(wt^2)+log(hp), cars, weights = hp,
                                    scope = list(lower = ~wt, upper = ~.^2)))
keep_text("call_objects", fit.model(x, cars$mpg, family = Gamma(link = "log"), control = list(trace.it = 1)))

draws <- function(key, expr, kind = "Rejection") {
  set.seed(42, sample.kind = kind)
  keep(key, c(expr, runif(1)))
}
draws("permutation", sample(10))
draws("rounding", sample(10), "Rounding")
draws("replace", sample(70000, 9, TRUE))
draws("long_permutation", tail(sample(70000)))
draws("huge", sample(1e12, 4))
draws("tied_weights", sample(6, 4, prob = c(1, 2, 1, 2, 0, 1)))
draws("weights_replace", sample(4, 12, TRUE, c(1, 1, 3, 1)))
draws("aliases", sample(300, 12, TRUE, 1:300))
draws("folds", sample(rep(seq(10), length = 32)))
draws("runif", runif(5, -1, c(2, -1)))
draws("rnorm", rnorm(60, 1:2, 3))

keep("seq_length", seq(4, -2, length.out = 100))
keep("seq_by", seq(0, 0.7, by = 0.1))
keep("seq_back", seq(to = 1, by = 0.3, length.out = 5))
keep("cars", mtcars)
