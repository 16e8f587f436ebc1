# What every reference script and live test starts from. tests/reference.py reads what `.pack` writes.
suppressMessages({
  library(leaps); library(glmnet); library(gglasso); library(MASS); library(survival); library(ISLR2)
})
invisible(Sys.setlocale("LC_COLLATE", "C.UTF-8"))
options(width = 80, digits = 7, scipen = 0, warn = -1)
pdf(NULL)

.pack <- function(value) {
  one <- jsonlite::unbox
  if (is.null(value)) return(NULL)
  if (is.language(value)) value <- deparse1(value)
  if (isS4(value)) value <- as.matrix(value)
  if (is.data.frame(value)) {
    rows <- if (.row_names_info(value) > 0) rownames(value)
    return(list(type = one("frame"), items = unname(lapply(value, .pack)), names = names(value), rows = rows))
  }
  if (is.list(value)) {
    return(list(type = one("list"), items = unname(lapply(unclass(value), .pack)), names = names(value)))
  }
  if (is.factor(value)) {
    type <- if (is.ordered(value)) "ordered" else "factor"
    return(list(type = one(type), values = as.integer(value), levels = levels(value)))
  }
  labels <- if (is.null(dim(value))) list(names(value)) else unname(dimnames(value))
  packed <- list(type = one(typeof(value)), values = as.vector(unclass(value)), dim = dim(value))
  if (length(unlist(labels))) packed$labels <- labels
  Filter(Negate(is.null), packed)
}

.json <- function(packed) as.character(jsonlite::toJSON(packed, digits = I(17), null = "null"))

# What the console would show for `expr`, each line ended by a newline.
.printed <- function(expr) paste0(capture.output(expr), "\n", collapse = "", recycle0 = TRUE)

.kept <- list()

keep <- function(key, value) {
  if (key %in% names(.kept)) stop("the key '", key, "' is kept twice")
  .kept[key] <<- list(.pack(value))
  invisible(value)
}

keep_text <- function(key, expr) keep(key, .printed(expr))

.versions <- function() {
  packages <- c("leaps", "glmnet", "gglasso", "MASS", "Matrix", "survival", "ISLR2")
  versions <- c(R = format(getRversion()), sapply(packages, function(name) packageDescription(name)$Version))
  lapply(versions, jsonlite::unbox)
}
