# Model matrices of a small simulated frame, their coding of new rows, level order, terms and Surv.
library(splines)
set.seed(1)
simulate <- function(n) data.frame(
  y = round(rnorm(n), 2), x = round(rnorm(n), 2), z = round(runif(n, 0.5, 4), 2), k = rep_len(c(3L, 1L, 2L, 1L, 3L), n),
  id = rep_len(c(100000L, 20L), n), f = factor(rep_len(c("a", "c", "b", "b"), n), c("c", "a", "b", "unused")),
  text = rep_len(c("b", "B", "_c"), n), flag = rep_len(c(TRUE, TRUE, FALSE, TRUE, FALSE, FALSE, FALSE), n),
  size = ordered(rep_len(c("S", "L", "M", "M", "S"), n), c("S", "M", "L")),
  gap = replace(round(rnorm(n), 2), 2, NA), `a b` = round(runif(n), 2), check.names = FALSE
)
train <- keep("train", simulate(14))
new <- keep("new", simulate(4))

formulas <- c(
  "y ~ .", "log(z) ~ . - gap", "y ~ x + y", "y + x ~ 0 + .", "y ~ 1", "y ~ 1 * x", "~ (x + z + flag)^2 - x:z",
  "y ~ z + x + x:z", "y ~ f:text", "y ~ x:f", "y ~ f * flag - 1", "y ~ 0 + x + x:f", "y ~ (f + flag)/size",
  "y ~ x:z + x:f", "y ~ x + z %in% f", "y ~ size * x", "y ~ size - 1", "y ~ x + (z - 1)", "y ~ x - (z - 1)",
  "y ~ (x > 0) + `a b` + log(`a b`)", "y ~ x + offset(log(z)) + offset(k)", "y ~ x + offset(z):f",
  "y ~ I(k^2) + I(z**-.5) + I(-x^2) + I(2^-k^2) + I(x/1e5) + I(x*2.50) + I(k + 1L) + I(x * pi * 0x10)",
  "y ~ I(x %% 0.3) + I(-k %/% 2) + I(x * !k - 1) + I(flag + flag) + I(k %in% 2:3) + I(gap %in% NA)",
  "y ~ I(gap > 0 & k == 3) + I(gap > 0 | k == 1) + xor(flag, x < 0)", "y ~ I(gap >= 0) + is.na(gap)",
  "y ~ I(text == 'b') + I(text < 'B') + I(f != \"a\") + I(size > 'S') + I(f %in% c('a', 'c')) + I(k == '3')",
  "y ~ I(id != '100000') + I(id %in% c('100000', '3')) + I(id * 1 == '1e+05')",
  "y ~ log(z, 2) + log(z, base = 3) + log1p(z) + log2(z) + log10(z) + exp(x) + expm1(x) + sqrt(z) + abs(x)",
  "y ~ sin(x) + cos(x) + tan(x) + atan(x) + asin(`a b`) + acos(`a b`) + sinh(x) + cosh(x) + tanh(x) + asinh(x)",
  "y ~ sign(x) + floor(x) + ceiling(x) + trunc(x) + round(x) + round(x, 1) + signif(z, 2) + is.finite(gap)",
  "y ~ gamma(z) + lgamma(z) + plogis(x) + qlogis(z/5) + pnorm(x) + qnorm(z/5) + acosh(z + 1) + atanh(z/5)",
  "y ~ as.Date(k) + I(as.Date(k) < '1970-01-03')", "y ~ sqrt(x)", "y ~ gamma(k - 1) + as.integer(1/(k - 1))", "y ~ pmin(x, 0) + pmax(x, gap, na.rm = TRUE)",
  "y ~ ifelse(gap > 0, x, 0) + ifelse(flag, 'up', 'down') + ifelse(flag, x > 0, TRUE) + ifelse(flag, f, 0)",
  "y ~ as.numeric(f) + as.numeric(flag) + as.integer(z) + as.double(as.character(k)) + as.logical(k - 1)",
  "y ~ factor(k) + factor(id) + factor(id * 1) + factor(k/3) + factor(f) + factor(flag) + as.factor(f)",
  "y ~ factor(k, levels = c(3, 1))", "y ~ factor(k, 1:3, c('one', 'more', 'more')) + factor(text, labels = 'L')",
  "y ~ ordered(k) + as.ordered(text) + as.ordered(f) + c(f) + factor(size, ordered = FALSE) + droplevels(f) + addNA(factor(gap > 0))",
  "y ~ relevel(f, 'b') + relevel(factor(k), ref = 2) + relevel(factor(k), ref = '3')",
  "y ~ C(f, sum) + C(size, contr.treatment) + C(factor(k), helmert) + C(factor(text), SAS) + C(f, poly)",
  "y ~ C(f, base = 2) + C(factor(k), treatment, base = 3):x + C(f, contr.treatment(4, base = 3)) + C(flag, sum)",
  "y ~ C(f, contr.sum(4)) + C(f, contr.poly(4)) + C(f, contr.SAS(4)) + C(f, poly, 2) + C(f, how.many = 1)",
  "y ~ C(f, c(1, -1, 0, 0)) + C(f, cbind(a = c(1, -1, 0, 0), b = c(0, 0, 1, -1))) + C(size, scores = c(1, 2, 8))",
  "y ~ interaction(k, flag) + interaction(f, size, drop = TRUE, sep = '_') + I(f:size)",
  "y ~ toupper(text) + tolower(text) + trimws(text) + as.character(id)", "y ~ strata(k) + strata(k > 1) + strata(f, size)",
  "y ~ cut(x, c(-100, 0, Inf)) + as.matrix(cbind(x, z))",
  "y ~ cut(x, c(-Inf, 0, 1.23456, Inf)) + cut(z * 1000, seq(0, 4000, by = 2000), dig.lab = 4)",
  "y ~ cut(k, 1:3, right = FALSE, include.lowest = TRUE) + cut(k, 1:3, include = T) + cut(z, 0:4, labels = FALSE)",
  "y ~ cut(z, c(0, 2, 5), c('lo', 'hi'), ordered_result = TRUE)", "y ~ cut(k, 1:3)",
  "y ~ poly(x, 3) + poly(z, 1) + poly(k, degree = 2, raw = TRUE)", "y ~ poly(x, z, degree = 2) + poly(gap, 2, raw = T)",
  "y ~ poly(x, 2):poly(z, 2)", "y ~ scale(gap) + scale(x, center = FALSE) + scale(z, center = 1, scale = 2)",
  "y ~ scale(cbind(x, z)) + cbind(x, z^2) + cbind(x + 1, z + 1) + cbind(a = x, b = 1) + exp(poly(x, 2, raw = TRUE))",
  "y ~ bs(x, df = 5) + splines::bs(z, knots = c(2, 3), degree = 1)", "y ~ bs(gap, 5, intercept = TRUE) + bs(k, 6)",
  "y ~ ns(x, 4) + ns(z) + ns(k, 4)", "y ~ ns(gap, knots = 0, Boundary.knots = c(-0.5, 0.5), intercept = TRUE)"
)
# R cannot code new rows for these, or codes them by their own levels, range or mean.
training_only <- c(
  "y ~ I((x - mean(x))/sd(x)) + I(x/var(x)) + I(gap > median(gap, na.rm = T)) + I(z/max(z) - min(z)/sum(z))",
  "y ~ I(rank(k)/length(k)) + rank(gap) + I(x/IQR(x)) + I(x > quantile(x, 0.3))",
  "y ~ I(scale(x))", "y ~ C(f, contr.treatment(levels(f), base = 3)) + C(f, contr.helmert(nlevels(f)))",
  "y ~ cut(x, 3) + cut(z + 1000, 2)", "y ~ cut(z, quantile(z), include.lowest = TRUE) + ns(x, Boundary.knots = range(x))"
)
bare <- function(matrix) list(names = colnames(matrix), values = c(matrix), rows = as.integer(rownames(matrix)))
keep("matrices", sapply(c(formulas, training_only), simplify = FALSE, function(text) {
  frame <- model.frame(as.formula(text), train)
  terms <- terms(frame)
  result <- list(train = bare(model.matrix(terms, frame)))
  if (text %in% formulas) {
    fresh <- model.frame(terms, new, na.action = na.pass, xlev = .getXlevels(terms, frame))
    coded <- model.matrix(terms, fresh, contrasts.arg = attr(model.matrix(terms, frame), "contrasts"))
    result$new <- bare(coded[, attr(coded, "assign") > 0, drop = FALSE])
    result$offset <- model.offset(fresh)
  }
  result
}))

# Dates are kept as their days.
dated <- data.frame(y = 1:6, t = as.Date("2020-01-30") + c(0, 3, 1, NA, 3, 1), us = paste0("2/", 6:1, "/2020"))
keep("dated", transform(dated, t = as.numeric(t)))
keep("dates", sapply(simplify = FALSE, c(
  "y ~ t + I(t) + I(t - min(t, na.rm = TRUE)) + I(t + 7 > as.Date('2020-02-07'))",
  "y ~ I(t < '2020-02-01') + I('2020/1/31' >= t) + I(t != '2020-01-31') + I(t %in% c('2020-01-30', '2020-02-02'))",
  "y ~ factor(t) + as.character(t) + relevel(factor(t), '2020-02-02') + ordered(t) + factor(as.numeric(t))",
  "y ~ cut(t, as.Date(c('2020-01-30', '2020-01-31', '2020-02-02')), include.lowest = TRUE)",
  "y ~ cut(t, c(min(t, na.rm = TRUE), as.Date('2020-01-31') + 0:1 * 3)) + cut(t, seq(as.Date('2020-01-30'), by = 2, length.out = 3))",
  "y ~ cut(as.numeric(t), as.Date('2020-01-29') + c(0, 2, 4)) + factor(1 + t) + I(t - 7 > '2020-01-24 10:00') + factor(t - as.Date(0))",
  "y ~ as.Date(y, '1899-12-30') + as.Date(y, origin = t) + factor(pmin(t, as.Date('2020-01-31')))",
  "y ~ factor(t, c(as.Date('2020-01-31'), as.Date('2020-01-30'))) + I(as.Date(us, '%m/%d/%Y') > t)"
), function(text) bare(model.matrix(as.formula(text), dated))))

keep("contr.poly", contr.poly(12))
keep("sorted", sort(c(
  strsplit("_-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$ ", "")[[1]], "", "10", "9", "1.5", "-2", "<5", ">=5", "5+", "a b", "ab",
  "a_b", "a-b", "a.b", "aB", "Ab", "AB", "apple", "Apple", "banana", "Z", "z", "e", "E", "\u00e9", "\u00c9", "\u00e8", "f",
  "cote", "c\u00f4te", "cot\u00e9", "c\u00f4t\u00e9", "\u00f8l", "ol", "om", "Stra\u00dfe", "Strasse", "Strast",
  "\u00c5s", "\u03b1", "\u0416", "\u20ac5", "\u22655", "\u4e2d"
)))

keep_text("right", print(Surv(c(1, 2.5, 10, NA), c(1, 0, NA, 1))))
keep_text("counting", print(Surv(c(0, 1, 12), c(1.5, 20, 13), c(2, 1, 2))))
keep_text("wrapped", print(Surv(1:30 * 1.5, rep(c(FALSE, TRUE), 15))))

candidates <- c(
  "\u0e2d\u0e32\u0e22\u0e38", "\u0e19\u0e49\u0e33", "\u0906\u092f\u0941", "\u0909\u092e\u094d\u0930", "m\u00b2", "\u00b5g",
  "e\u0301", "\u00e9", "x\u2081", "\u0639\u064f\u0645\u0631", "\u0967a", "temp\u00b0", "\u5e74\u9f62"
)
keep("names", candidates)
keep("deparsed_names", vapply(candidates, function(name) deparse(as.name(name), backtick = TRUE), "", USE.NAMES = FALSE))
