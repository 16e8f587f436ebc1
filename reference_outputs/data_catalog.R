# Writes rcompat/_data/bundled/catalog.json: R's data sets, with what a CSV file loses of their columns.
# Run from the repository's root. tests/live/test_base_data.py checks the result.
describe <- function(column) {
  kind <- intersect(c("ordered", "factor", "Date", "character"), class(column))
  if (length(kind)) Filter(length, list(class = jsonlite::unbox(kind[1]), levels = levels(column)))
}

tables <- function(package) {
  sets <- as.list(getNamespaceInfo(loadNamespace(package), "lazydata"), sorted = TRUE)
  is_table <- function(set) is.data.frame(set) || (inherits(set, "matrix") && !is.ts(set) && length(colnames(set)))
  lapply(Filter(is_table, sets), function(set) Filter(length, lapply(as.data.frame(set), describe)))
}

invisible(Sys.setlocale("LC_COLLATE", "C"))
catalog <- sapply(c("datasets", "MASS", "survival", "ISLR2"), tables, simplify = FALSE)
lines <- lapply(catalog, function(sets) paste0('"', names(sets), '": ', sapply(sets, jsonlite::toJSON), collapse = ",\n"))
writeLines(c("{", paste0('"', names(lines), '": {\n', lines, "\n}", collapse = ",\n"), "}"), "rcompat/_data/bundled/catalog.json")
