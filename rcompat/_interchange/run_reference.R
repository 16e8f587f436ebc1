# Runs the code of one call to the fixture r_reference. Usage: Rscript run_reference.R REQUEST RESULT
# The code runs in the global environment, which saveRDS does not store with a formula; these variables stay out of it.
local({
  paths <- commandArgs(trailingOnly = TRUE)
  request <- readRDS(paths[1])
  options(warn = 1, device = function(...) grDevices::pdf(NULL))
  list2env(request$data, globalenv())
  expressions <- parse(text = request$header$code, keep.source = FALSE, encoding = "UTF-8")
  value <- eval(expressions, globalenv())
  packages <- lapply(sapply(sort(loadedNamespaces()), identity, simplify = FALSE), function(name) {
    unname(getNamespaceVersion(name))
  })
  reference <- c(request$header, list(r_version = as.character(getRversion()), packages = packages, value = value))
  saveRDS(structure(reference, class = "rcompat_reference"), paths[2], version = 3)
}, envir = new.env(parent = baseenv()))
