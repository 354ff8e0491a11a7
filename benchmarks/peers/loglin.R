# Usage: Rscript loglin.R FOLDER. Prints the best time in seconds and each model's entropy in bits.
folder <- commandArgs(trailingOnly = TRUE)[1]
samples <- as.matrix(read.table(file.path(folder, "samples.txt")))
read_model <- function(path) lapply(strsplit(readLines(path), " "), function(v) as.integer(v) + 1L)
models <- lapply(sort(Sys.glob(file.path(folder, "model*.txt"))), read_model)
sizes <- apply(samples, 2, max) + 1L

job <- function() {
  cells <- samples %*% cumprod(c(1, head(sizes, -1))) + 1
  counts <- array(tabulate(cells, prod(sizes)), sizes)
  sapply(models, function(margins) {
    fit <- suppressWarnings(loglin(
      counts, margins, fit = TRUE, eps = sum(counts) * 1e-8, iter = 10000, print = FALSE
    ))$fit
    p <- fit[fit > 0] / sum(fit)
    -sum(p * log2(p))
  })
}

times <- c()
while (sum(times) < 2 && length(times) < 50) {
  start <- Sys.time()
  entropies <- job()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(sprintf("%.15g", c(min(times), entropies)), "\n")
