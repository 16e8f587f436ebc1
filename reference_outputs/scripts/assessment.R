# assess.glmnet, roc.glmnet, confusion.glmnet, Cindex, survfit, makeX, and what the plots draw.
set.seed(1)
n <- 60
x <- keep("x", round(matrix(rnorm(n * 4), n), 3))
y <- keep("y", round(x[, 1] - x[, 2] / 2 + rnorm(n), 3))
w <- keep("w", round(runif(n, 0.2, 2), 2))
o <- keep("o", round(rnorm(n) / 3, 2))
time <- keep("time", ceiling(5 * rexp(n, exp(x[, 1]))))
status <- keep("status", rbinom(n, 1, 0.7))
start <- keep("start", round(time * runif(n, 0, 0.9), 1))
g <- keep("g", rep(c("b", "a", "c"), 20))
yb <- ifelse(y > 0, "yes", "no")
ym <- ifelse(y > 0.7, "ccc", ifelse(y > -0.7, "bb", "a"))
S <- Surv(time, status)
s <- c(0.1, 0.02)
centered <- sweep(x, 2, colMeans(x)) # glmnet 5.0 does not centre the columns of a Cox model

responses <- list(
  gaussian = y, binomial = yb, poisson = round(y^2), multinomial = ym, mgaussian = cbind(y, y^2), cox = S,
  gamma = y^2 + 1, counts = cbind(round(y^2), 1 + (y > 0)), strata = stratifySurv(Surv(start, time, status), g)
)
families <- list(gamma = Gamma("log"), counts = "binomial", strata = "cox")
for (name in names(responses)) {
  family <- if (name %in% names(families)) families[[name]] else name
  fit <- glmnet(if (identical(family, "cox")) centered else x, responses[[name]], family = family)
  keep(paste("assess", name), lapply(assess.glmnet(fit, x, responses[[name]], s = s), as.vector))
  keep(paste("weighted", name), lapply(assess.glmnet(fit, x, responses[[name]], w, s = s), as.vector))
}
fit <- glmnet(centered, S, family = "cox", offset = o, cox.ties = "efron")
keep("assess offset", lapply(assess.glmnet(fit, x, S, s = s, newoffset = o), as.vector))
cv <- cv.glmnet(x, y, foldid = rep(1:5, 12), relax = TRUE)
keep("assess relaxed", lapply(assess.glmnet(cv, x, y), as.vector))
keep("Cindex", c(Cindex(x[, 1], S), Cindex(round(x[, 1]), S, w), Cindex(x[, 1], responses$strata)))

fit <- glmnet(x, yb, family = "binomial")
keep("roc", as.matrix(roc.glmnet(fit, x, yb, s = 0.1)))
keep("roc ties", as.matrix(roc.glmnet(round(x[, 1]), newy = yb)))
keep_text("confusion list", confusion.glmnet(fit, x, yb, s = s))
cv <- cv.glmnet(x, ym, family = "multinomial", foldid = rep(1:5, 12), keep = TRUE)
keep_text("confusion cv", confusion.glmnet(cv, x, ym))
keep_text("confusion preval", confusion.glmnet(cv$fit.preval, newy = ym, family = "multinomial")[[20]])

curves <- function(key, result) {
  keep_text(paste(key, "text"), result)
  keep(key, unclass(result)[c("n", "time", "n.risk", "n.event", "n.censor", "surv", "cumhaz")])
}
newx <- x[1:3, ]
fit <- glmnet(centered, S, family = "cox")
curves("mean", survfit(fit, s = 0.05, x = x, y = S))
curves("new", survfit(fit, s = 0.05, x = x, y = S, newx = newx))
curves("breslow", survfit(fit, s = 0.05, x = x, y = S, ctype = 1))
keep_text("curve list", survfit(fit, s = s, x = x, y = S))
keep("summary", unclass(summary(survfit(fit, s = 0.05, x = x, y = S), times = c(0, 2, 4.5, 1000)))[
  c("time", "n.risk", "n.event", "surv")
])
cv <- cv.glmnet(centered, S, family = "cox", foldid = rep(1:5, 12))
curves("cv", survfit(cv, s = "lambda.min", x = x, y = S))
S <- stratifySurv(Surv(start, time, status), g)
fit <- glmnet(centered, S, family = "cox", weights = w, offset = o)
newoffset <- o[1:3]
newstrata <- c("c", "a", "c")
curves("strata", survfit(fit, s = 0.05, x = x, y = S, weights = w, offset = o))
curves("new strata", survfit(
  fit, s = 0.05, x = x, y = S, weights = w, offset = o, newx = newx, newoffset = newoffset, newstrata = newstrata
))
S <- stratifySurv(Surv(time + (1:n %% 2) * 1e-10, status), rep(c(10, 2), 30))
fit <- glmnet(centered, S, family = "cox")
curves("near ties", survfit(fit, s = 0.05, x = x, y = S))

train <- data.frame(
  first = c(TRUE, FALSE, TRUE), a = c(1, NA, 3), f = factor(c("u", NA, "v"), c("v", "z", "u")),
  l = c(TRUE, FALSE, NA), t = c("b", "a", "b"), r = ordered(c(1, 2, 2))
)
test <- data.frame(first = FALSE, a = c(NA, 7), f = c("new", "b"), l = TRUE, t = c("aa", NA), r = ordered(2))
keep("makeX", makeX(train))
keep("makeX both", makeX(train, test))
keep("makeX imputed", makeX(train, test, na.impute = TRUE))

# The first curve of a plot, from the device's list of drawing operations.
dev.control("enable")
keep_plot <- function(key, plot_call) {
  force(plot_call)
  steps <- Filter(function(step) identical(step[[2]][[1]]$name, "C_plotXY"), as.list(recordPlot()[[1]]))
  steps <- Filter(function(step) step[[2]][[3]] == "l", steps)
  keep(key, lapply(steps[[1]][[2]][[2]][c("x", "y")], as.vector))
}
fit <- glmnet(x, y, relax = TRUE, nlambda = 12)
keep_plot("plot lambda", plot(fit))
keep_plot("plot dev", plot(fit, xvar = "dev", gamma = 0.5))
keep_plot("plot norm", plot(glmnet(x, y, nlambda = 12), xvar = "norm"))
fit <- glmnet(x, ym, family = "multinomial", nlambda = 12, type.multinomial = "grouped")
keep_plot("plot last class", plot(fit, sign.lambda = 1))
keep_plot("plot 2norm", plot(fit, xvar = "norm", type.coef = "2norm"))
keep_plot("plot groups", plot(gglasso(x, y, group = c(1, 1, 2, 2), nlambda = 12)))
