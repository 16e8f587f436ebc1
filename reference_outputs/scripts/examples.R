# What R prints for each example. The R code is in the example's own comments, on the lines that start with "# R:".
# It runs as a script of its own, because leaps prints another Call line from inside a function.
examples_directory <- file.path(dirname(sys.frame(1)$ofile), "..", "..", "examples")
marker <- "^ *# R:"
for (path in list.files(examples_directory, "\\.py$", full.names = TRUE)) {
  code <- sub(marker, "", grep(marker, readLines(path), value = TRUE))
  if (!length(code)) next
  writeLines(code, "example.R")
  printed <- system2("Rscript", c("--vanilla", "example.R"), stdout = TRUE)
  stopifnot(is.null(attr(printed, "status")))
  keep(basename(path), paste0(printed, "\n", collapse = ""))
}
