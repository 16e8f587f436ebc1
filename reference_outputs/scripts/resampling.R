# caret's splits and train, caTools' sample.split, and pls. Each case ends with a uniform, which checks the stream.
suppressMessages({library(caret); library(caTools); library(pls)})
cars <- mtcars
flowers <- keep("flowers", iris[c(1:20, 51:70, 101:120), ])
pima <- keep("pima", Pima.tr[1:60, c("glu", "bmi", "ped", "age", "type")])

responses <- list(numeric = cars$disp, tied = cars$carb, binary = cars$am, classes = pima$type)
for (name in names(responses)) {
  y <- responses[[name]]
  set.seed(1)
  keep(paste("splits", name), unname(c(
    createDataPartition(y, times = 2, p = 0.7, list = FALSE), createFolds(y, 5, list = FALSE),
    unlist(createFolds(y, 20)), unlist(createMultiFolds(y, 3, 2)),
    sample.split(y, 0.7), sample.split(y, 0.01), sample.split(y, 7), runif(1)
  )))
}

components <- list(
  pcr = quote(pcr(mpg ~ ., data = cars, scale = TRUE, validation = "CV")),
  plsr = quote(plsr(mpg ~ ., ncomp = 4, data = cars, validation = "LOO")),
  wide = quote(plsr(mpg ~ ., data = cars, subset = 1:9, validation = "CV", segments = 3)),
  uncentred = quote(pcr(mpg ~ wt * hp, data = cars, center = FALSE, validation = "CV", segment.type = "consecutive")),
  simpls = quote(plsr(mpg ~ wt + hp + qsec, data = cars, method = "simpls"))
)
for (name in names(components)) {
  set.seed(2)
  fit <- eval(components[[name]])
  keep_text(paste("components text", name), {print(fit); summary(fit); print(RMSEP(fit))})
  keep(paste("components", name), unname(c(
    MSEP(fit, "all", newdata = cars[20:32, ])$val, coef(fit, intercept = TRUE), explvar(fit),
    predict(fit, cars[1:3, ]), abs(fit$scores[1, ]), runif(1)
  )))
}

folds <- trainControl("cv", number = 4)
repeated <- trainControl("repeatedcv", number = 3, repeats = 2, selectionFunction = "oneSE", returnResamp = "all")
bootstrap <- trainControl(number = 6)
roc <- trainControl("cv", number = 3, classProbs = TRUE, summaryFunction = twoClassSummary)
standardize <- c("center", "scale")
tunings <- list(
  glmnet = quote(train(mpg ~ ., cars, method = "glmnet", preProcess = standardize, trControl = folds)),
  constant = quote(train(mpg ~ ., cars, method = "glmnet", tuneGrid = data.frame(alpha = 1, lambda = 0.1),
                         trControl = folds)),
  binomial = quote(train(type ~ ., pima, method = "glmnet", metric = "ROC", trControl = roc)),
  multinomial = quote(train(flowers[1:4], flowers$Species, method = "glmnet", tuneLength = 2, trControl = folds)),
  forward = quote(train(cars[-1], cars$mpg, method = "leapForward", tuneLength = 5, trControl = repeated)),
  backward = quote(train(mpg ~ ., cars, method = "leapBackward", trControl = trainControl("LOOCV"))),
  replacement = quote(train(mpg ~ wt + hp + qsec + am, cars, method = "leapSeq", metric = "MAE", trControl = folds)),
  lm = quote(train(mpg ~ factor(cyl) + log(wt), cars, method = "lm", weights = drat, trControl = bootstrap)),
  factor_column = quote(train(flowers[2:5], flowers[[1]], method = "lm", preProcess = standardize, trControl = folds)),
  glm = quote(train(type ~ ., pima, method = "glm", metric = "Kappa", trControl = repeated)),
  lm_step = quote(train(mpg ~ ., cars, method = "lmStepAIC", trace = FALSE, trControl = bootstrap)),
  glm_step = quote(train(type ~ ., pima, method = "glmStepAIC", trace = FALSE, metric = "ROC", trControl = roc)),
  pcr = quote(train(mpg ~ ., cars, method = "pcr", trControl = trainControl(index = list(1:20, 5:30)))),
  pls = quote(train(mpg ~ ., cars, method = "pls", scale = TRUE, metric = "Rsquared", trControl = repeated)),
  pls_classes = quote(train(Species ~ ., flowers, method = "pls", trControl = folds))
)
for (name in names(tunings)) {
  set.seed(3)
  fit <- eval(tunings[[name]])
  keep_text(paste("train text", name), print(fit))
  newdata <- if (name == "lm") cars  # without it, caret cannot evaluate factor(cyl)
  keep(paste("train", name), list(
    results = Filter(is.numeric, fit$results), resample = fit$resample, uniform = runif(1),
    predicted = unname(as.matrix(predict(fit, newdata, type = if (fit$modelType == "Regression") "raw" else "prob")))
  ))
}

set.seed(4)
logged <- trainControl("cv", number = 2, verboseIter = TRUE, savePredictions = "final")
keep_text("log", fit <- train(mpg ~ ., cars, method = "glmnet", tuneLength = 2, trControl = logged))
keep("pred", fit$pred)
