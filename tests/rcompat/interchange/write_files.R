# Writes the files that these tests read. From this directory: Rscript write_files.R
# With glmnet 4.1 it writes only files/glmnet-4.1.rds. Each fit is stored with what R printed and predicted.
suppressMessages({library(glmnet); library(survival)})
options(warn = -1)
# The functions and expressions inside a fit are R's code, under the GPL, so the files hold stubs instead. Like the
# original, a stub's environment has an unevaluated argument, which R serialises with the unbound value.
stub <- (function(unused) function() NULL)(1 + 1)
remove_code <- function(object) {
  if (is.function(object) && !identical(environment(object), globalenv())) return(stub)
  if (is.expression(object) || inherits(object, "{")) return(expression())
  if (is.environment(attr(object, ".Environment"))) attr(object, ".Environment") <- globalenv()
  if (typeof(object) != "list") return(object)
  kept <- attributes(object)
  if (!is.null(kept$terms)) kept$terms <- remove_code(kept$terms)
  if (is.data.frame(object)) kept$row.names <- .row_names_info(object, 0L)
  `attributes<-`(lapply(unclass(object), remove_code), kept)
}
store <- function(object, name) saveRDS(remove_code(object), file.path("files", paste0(name, ".rds")), compress = "xz")
printed <- function(object) paste0(capture.output(print(object)), collapse = "\n")
x <- as.matrix(mtcars[c("cyl", "disp", "hp", "drat", "wt")]); y <- mtcars$mpg
folds <- rep(1:4, 8); w <- mtcars$gear; shift <- mtcars$qsec / 20; centred <- scale(x, scale = FALSE)

paths <- list(
  gaussian = glmnet(x, y, alpha = 0.5, nlambda = 8, lower.limits = -3),
  binomial = glmnet(x, factor(mtcars$vs, labels = c("v", "s")), family = "binomial", nlambda = 8, alpha = 0.5),
  poisson = glmnet(x, mtcars$carb, family = "poisson", offset = shift, weights = w, nlambda = 8),
  multinomial = glmnet(x, mtcars$gear, family = "multinomial", lambda = c(0.3, 0.1, 0.05, 0.02)),
  grouped = glmnet(x, mtcars$gear, family = "multinomial", type.multinomial = "grouped", lambda = c(0.3, 0.1, 0.02)),
  mgaussian = glmnet(x, cbind(mpg = y, qsec = mtcars$qsec), family = "mgaussian", nlambda = 8),
  cox = glmnet(centred, Surv(mtcars$qsec, mtcars$am), family = "cox", lambda = c(0.3, 0.1, 0.05, 0.02)),
  family_object = glmnet(x, y, family = Gamma("log"), nlambda = 8),
  relaxed = glmnet(x, y, relax = TRUE, nlambda = 8),
  big = bigGlm(x, y),
  cv = cv.glmnet(x, y, foldid = folds, keep = TRUE, nlambda = 8),
  cv_relaxed = cv.glmnet(x, y, foldid = folds, relax = TRUE, gamma = c(0, 0.5, 1), nlambda = 8)
)
describe_path <- function(fit) {
  blend <- if (inherits(fit, c("relaxed", "cv.relaxed"))) list(gamma = 0.4)
  offset <- if (isTRUE(fit$offset)) list(newoffset = shift)
  s <- if (inherits(fit, "bigGlm")) 0 else 0.06
  response <- do.call(predict, c(list(fit, x, s = s, type = "response"), blend, offset))
  list(fit = fit, printed = printed(fit), coef = do.call(coef, c(list(fit, s = s), blend)), response = response)
}
is_old <- packageVersion("glmnet") < "4.2"
if (is_old) paths$big <- NULL  # which glmnet 4.1 cannot predict from
store(lapply(paths, describe_path), if (is_old) "glmnet-4.1" else "glmnet")
if (is_old) quit()

suppressMessages({library(leaps); library(gglasso); library(MASS); library(splines); library(Matrix)})
groups <- c(1, 1, 2, 2, 3); signs <- 2 * mtcars$vs - 1; scaled <- scale(x)
store(lapply(list(
  ls = gglasso(scaled, y, groups, nlambda = 8),
  cv_logit = cv.gglasso(scaled, signs, groups, loss = "logit", foldid = folds, nlambda = 8, lambda.factor = 0.05)
), function(fit) list(fit = fit, coef = coef(fit, s = 0.1), response = predict(fit, scaled, s = 0.1))), "gglasso")

store(lapply(list(
  exhaustive = regsubsets(mpg ~ ., mtcars, nbest = 2, nvmax = 4),
  forward = regsubsets(x, y, method = "forward"),
  backward = regsubsets(mpg ~ ., mtcars, method = "backward", force.in = 3),
  no_intercept = regsubsets(x, y, intercept = FALSE),
  dependent = regsubsets(cbind(x[, 1:2], sum = x[, 1] + x[, 2], x[, 3:5]), y, force.in = 6)
), function(fit) list(fit = fit, summary = summary(fit), which = summary(fit)$which, coef = coef(fit, 3))), "regsubsets")

cars <- transform(mtcars, gear = ordered(gear), cyl = factor(cyl, c(8, 4, 6)), manual = am == 1, twice = 2 * wt,
                  engine = c("v", "Straight")[vs + 1], day = as.Date("2020-01-01") + carb)
cars$drat[c(2, 9)] <- NA
new <- transform(cars[c(1, 3, 15, 20), ], hp = hp + 7, wt = wt * 0.9, twice = twice * 0.9)
degree <- 2; cube <- function(value) value^3
models <- list(
  bases = lm(mpg ~ poly(hp, degree) + ns(wt, 3) + bs(disp, df = 4) + scale(qsec), cars),
  factors = lm(mpg ~ cyl * wt + gear + manual + engine + day, cars, contrasts = list(cyl = "contr.sum")),
  contrast_matrix = lm(mpg ~ C(cyl, contr.helmert, 1) + poly(hp, wt, degree = 2), cars),
  rows = lm(log(mpg) ~ drat + wt + twice, cars, subset = hp > 60, weights = carb, offset = qsec / 10, na.action = na.exclude),
  no_model_frame = lm(mpg ~ 0 + cyl + log(hp), cars, model = FALSE),
  stepped = stepAIC(lm(mpg ~ wt + hp + disp + qsec + cyl, cars), trace = 0),
  probit = glm(cbind(carb, 8 - carb) ~ poly(hp, 2) + engine, binomial("probit"), cars),
  poisson = step(glm(carb ~ hp + drat + offset(log(wt)), poisson, na.omit(cars)), trace = 0),
  gamma = glm(mpg ~ wt + cyl, Gamma("log"), cars, weights = carb)
)
describe_model <- function(fit) list(
  fit = fit, summary = summary(fit), printed = printed(fit), printed_summary = printed(summary(fit)),
  predicted = predict(fit, new, se.fit = TRUE, type = "response")[1:2], residuals = residuals(fit),
  anova = anova(fit), hatvalues = hatvalues(fit), printed_steps = if (!is.null(fit$anova)) printed(fit$anova)
)
store(c(lapply(models, describe_model), list(cars = cars, new = new)), "models")
store(list(own_function = lm(mpg ~ cube(wt) + mtcars[, "hp"], mtcars), subclass = rlm(mpg ~ wt, mtcars),
           own_link = glm(mpg ~ wt, quasi(power(1 / 3), "mu"), mtcars)), "unusual-models")

frame <- data.frame(
  number = c(1.5, NA, NaN), count = c(1L, NA, 3L), flag = c(TRUE, NA, FALSE), text = c("né 日本", NA, "NA"),
  level = factor(c("lo", NA, "hi"), c("lo", "mid", "hi")), rank = ordered(c(2, 1, 2)),
  day = as.Date(c("2020-02-29", NA, "1900-01-01")), gap = as.difftime(c(1.5, NA, 60), units = "secs"),
  time = as.POSIXct(c("2020-06-01 12:00:00.25", NA, "1960-01-01 00:00:00"), tz = "Europe/Paris"),
  row.names = c("a", "é", "c")
)
sparse <- sparseMatrix(c(1, 3), c(1, 2), x = c(2, NA), dims = c(3, 2), dimnames = list(NULL, c("u", "v")))
values <- list(
  frame = frame, numbered = data.frame(a = 1:3), selected = data.frame(a = 1:3)[c(3, 1), , drop = FALSE],
  named = c(a = 1, b = NA), scalar = 2.5, text = "one", missing = NA, empty = numeric(), bytes = as.raw(0:2),
  matrix = matrix(c(1L, NA, 3L, 4L, 5L, 6L), 2), labelled = matrix(1:4 / 2, 2, dimnames = list(NULL, c("p", "q"))),
  cube = array(1:8 / 2, c(2, 2, 2)), sparse = sparse, unnamed = list(1, 2), nested = list(a = list(b = NULL)),
  partly_named = list(a = 1, 2), classed = structure(list(a = 1), class = "mine", note = "kept"),
  series = ts(c(1, 2), start = 2000), times = Surv(c(1, 2), c(1, 0)), complex = c(1i, 2)
)
store(values, "values")
store(list(
  symmetric = forceSymmetric(Matrix(c(1, 2, 2, 0), 2, sparse = TRUE)), triplets = as(sparse, "TsparseMatrix"),
  identity = Diagonal(2), deferred = as.character(c(100000L, NA)), sequence = 3:1, sorted = sort(c(2, 1)),
  latin1 = iconv("né", "UTF-8", "latin1"), table = table(am = mtcars$am, vs = mtcars$vs),
  call = quote(file.create("ran", x[1, ], -(a + b)^2)), closure = compiler::cmpfun(function(a) file.create("ran")),
  environments = list(.BaseNamespaceEnv, as.environment("package:stats"), new.env()),
  long_formula = reformulate(paste0("x", 1:2000), "y"), matrix_column = data.frame(m = I(diag(2)))
), "other-values")
saveRDS(frame, "files/ascii.rds", ascii = TRUE, compress = "gzip")
saveRDS(frame, "files/version-2.rds", version = 2, compress = "bzip2")
fit <- paths$gaussian
save(fit, x, file = "files/workspace.RData")

aging <- transform(lung[1:80, c("time", "status", "age", "sex", "ph.ecog")], w = age / 60)
subjects <- data.frame(age = c(50, 70), sex = 1:2, ph.ecog = 0:1)
cox <- coxph(Surv(time, status) ~ ns(age, 2) + factor(sex) + ph.ecog, aging, model = TRUE)
stratified <- coxph(Surv(time, status) ~ age + ph.ecog + strata(sex), aging, weights = w)
shifted <- coxph(Surv(time / 2, time, status) ~ age + offset(sex / 2), aging, ties = "breslow")
curves <- survfit(Surv(time, status) ~ sex, aging)
store(c(lapply(list(
  cox = cox, stratified = stratified, shifted = shifted, framed = update(shifted, model = TRUE),
  null = coxph(Surv(time, status) ~ 1, aging),
  summary = summary(stratified), curves = curves, curve = survfit(Surv(time, status) ~ 1, aging),
  curves_summary = summary(curves, times = c(100, 300)), predicted_curves = survfit(cox, subjects),
  difference = survdiff(Surv(time, status) ~ sex + strata(ph.ecog), aging), zph = cox.zph(cox),
  concordance = concordance(cox)
), function(fit) list(
  fit = fit, printed = printed(fit),
  predicted = if (inherits(fit, "coxph") && length(coef(fit))) predict(fit, subjects, reference = "sample")
)), list(data = aging, subjects = subjects)), "survival")

suppressMessages({library(pls); library(caret)})
cars <- transform(mtcars[c("mpg", "wt", "hp", "qsec")], cyl = factor(mtcars$cyl), vs = factor(mtcars$vs, labels = c("v", "s")))
tune <- function(...) {
  set.seed(1)
  fit <- train(..., trControl = trainControl("cv", 3, savePredictions = "final"))
  result <- list(printed = printed(fit), predicted = predict(fit, cars))
  fit$modelInfo <- NULL  # caret's code
  if (fit$method == "glmnet") fit$finalModel$call <- NULL  # glmnet's code
  c(result, list(fit = fit))
}
set.seed(1)
store(c(lapply(list(
  pcr = pcr(mpg ~ wt + hp + cyl, data = cars, scale = TRUE, validation = "CV"),
  plsr = plsr(mpg ~ ., 2, data = cars)
), function(fit) list(fit = fit, printed = printed(fit), predicted = predict(fit, cars, ncomp = 2))), list(
  glmnet = tune(vs ~ wt + hp + cyl, cars, method = "glmnet", preProcess = c("center", "scale"), tuneLength = 2),
  lm = tune(mpg ~ wt + cyl, cars, method = "lm"),
  leapForward = tune(cars[2:4], cars$mpg, method = "leapForward", tuneLength = 2),
  pls = tune(vs ~ wt + hp + qsec, cars, method = "pls"),
  data = cars
)), "tuned")
