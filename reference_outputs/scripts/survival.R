# Cox models, survival curves and their tests. The tests in tests/rcompat/survival make the same calls in Python.
lung <- transform(survival::lung, count = 1 + age %% 3, share = age / 50, month = ceiling(time / 30),
                  ecog = factor(pmin(ph.ecog, 2)), late = as.numeric(time > 500))[1:100, ]
heart <- transform(survival::heart, count = 1 + id %% 3, late = as.numeric(stop > 300))[1:90, ]
veteran <- survival::veteran
rownames(lung) <- rownames(heart) <- NULL
for (name in c("lung", "heart", "veteran")) keep(name, get(name))

fits <- list(
  factors = coxph(Surv(time, status) ~ age + ecog + wt.loss, lung, na.action = "na.exclude"),
  weighted = coxph(Surv(month, status) ~ age + ecog + strata(sex), lung, weights = count),
  robust = coxph(Surv(month, status) ~ age + sex, lung, weights = share),
  offset = coxph(Surv(month, status) ~ sex + ph.karno + offset(age / 30), lung, weights = count, ties = "breslow"),
  interaction = coxph(Surv(time, status) ~ age * strata(sex), lung),
  intervals = coxph(Surv(start, stop, event) ~ age + surgery + transplant, heart, weights = count),
  single = coxph(Surv(time, status) ~ karno, veteran, subset = trt == 1)
)
for (name in names(fits)) {
  fit <- fits[[name]]
  new <- eval(fit$call$data)[2:4, ]
  keep_text(paste(name, "text"), {print(fit); print(summary(fit)); print(concordance(fit)); print(cox.zph(fit))})
  keep(paste(name, "fit"), fit[c("coefficients", "var", "loglik", "score", "iter", "means", "wald.test", "concordance")])
  keep(paste(name, "criteria"), c(AIC(fit), BIC(fit), extractAIC(fit), logLik(fit), nobs(fit), confint(fit)))
  types <- c("martingale", "deviance", "score", "schoenfeld", "dfbeta", "dfbetas", "scaledsch", "partial")
  keep(paste(name, "residuals"), sapply(types, function(type) head(residuals(fit, type), 8), simplify = FALSE))
  types <- c("lp", "risk", "expected", "terms", "survival")
  keep(paste(name, "predictions"), sapply(types, function(type) predict(fit, new, type, TRUE), simplify = FALSE))
  keep(paste(name, "references"), sapply(c("strata", "sample", "zero"), function(r) head(predict(fit, reference = r), 8)))
  keep(paste(name, "zph"), with(cox.zph(fit, "rank"), list(table = table, y = head(y, 8), var = var)))
  keep_text(paste(name, "curves text"), {
    if (name != "interaction") print(survfit(fit))
    print(survfit(fit, newdata = new)); print(summary(survfit(fit, newdata = new), times = c(3, 9)))
  })
  keep(paste(name, "curves"), summary(survfit(fit, new), times = c(3, 9))[c("surv", "std.err", "lower", "upper")])
  keep(paste(name, "product limit"), summary(survfit(fit, new, stype = 1), times = 9)$surv)
  if (name != "interaction") keep(paste(name, "basehaz"), head(basehaz(fit, centered = FALSE)$hazard, 8))
}

keep_text("aliased", summary(coxph(Surv(time, status) ~ karno + I(2 * karno) + celltype, veteran, subset = celltype != "adeno")))
keep_text("null", {print(coxph(Surv(time, status) ~ 1, lung)); print(coxph(Surv(time, status) ~ strata(ecog), lung))})
warned <- function(expr) tryCatch(expr, warning = conditionMessage)
keep_text("infinite", coxph(Surv(time, status) ~ age + late, lung))
keep("warnings", c(
  warned(coxph(Surv(time, status) ~ age + late, lung)),
  warned(coxph(Surv(start, stop, event) ~ age + late, heart)),
  warned(coxph(Surv(time, status) ~ age + sex, lung, iter.max = 2))
))
keep("iterates", sapply(0:4, function(k) coef(coxph(Surv(time, status) ~ karno + age, veteran, init = c(0.1, 0.1), iter.max = k))))

small <- coxph(Surv(time, status) ~ karno + strata(trt), veteran)
large <- coxph(Surv(time, status) ~ karno + celltype + age + prior + strata(trt), veteran)
keep_text("tables", {
  print(anova(large)); print(anova(small, large)); print(drop1(large, test = "Chisq"))
  print(add1(small, ~ . + celltype + age, test = "Chisq")); print(concordance(small, large))
  print(concordance(large, newdata = veteran))
})
keep_text("stepAIC", stepAIC(large, ~ . + karno:celltype)$anova)
keep_text("step", step(coxph(Surv(start, stop, event) ~ (age + surgery + transplant)^2, heart))$anova)
keep("smooth", plot(cox.zph(large)[2], plot = FALSE))
keep("collapsed", residuals(fits$intervals, "deviance", collapse = heart$id))
keep_text("concordance", concordance(Surv(month, status) ~ age + strata(ecog), lung, weights = share, reverse = TRUE))
keep("null variance", concordance(fits$weighted)$cvar)

curves <- list(
  single = survfit(Surv(month, status) ~ 1, lung),
  groups = survfit(Surv(month, status) ~ sex + ecog, lung, conf.int = 0.9, conf.type = "log-log"),
  counts = survfit(Surv(month, status) ~ sex, lung, weights = count, conf.type = "logit"),
  robust = survfit(Surv(month, status) ~ sex, lung, weights = share, conf.type = "plain"),
  intervals = survfit(Surv(start, stop, event) ~ surgery, heart, conf.type = "arcsin"),
  `robust intervals` = survfit(Surv(start, stop, event) ~ 1, heart, weights = count/2),
  hazard = survfit(Surv(month, status) ~ 1, lung, stype = 2, ctype = 2, conf.lower = "modified"),
  conditional = survfit(Surv(month, status) ~ sex, lung, start.time = 3, conf.lower = "peto")
)
for (name in names(curves)) {
  curve <- curves[[name]]
  keep(paste(name, "km"), unclass(curve)[c("time", "n.risk", "n.event", "n.censor", "surv", "cumhaz", "std.err", "std.chaz", "lower", "upper")])
  keep_text(paste(name, "km text"), {
    print(curve); print(curve, rmean = "common"); print(summary(curve)); print(summary(curve, times = c(4, 12, 30)))
  })
}
keep_text("survdiff", {
  print(survdiff(Surv(time, status) ~ trt + celltype, veteran))
  print(survdiff(Surv(month, status) ~ ecog + strata(sex), lung, rho = 1))
})
