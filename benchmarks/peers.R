# One peer's side of speed.py: Rscript peers.R WORK FOLDER
# Reads FOLDER's inputs, prints the seconds that the work alone took, and writes its result there.
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[2]
read_matrix <- function(name) {
  shape <- scan(file.path(folder, paste0(name, ".shape")), quiet = TRUE)
  matrix(readBin(file.path(folder, name), "double", prod(shape)), shape[1], byrow = TRUE)
}
values <- read_matrix("values")
samples <- read_matrix("samples")

suppressPackageStartupMessages(work <- switch(arguments[1],
  edger = {
    library(edgeR)
    function() {
      design <- model.matrix(~ samples[, 1])
      y <- DGEList(values)
      y <- calcNormFactors(y[filterByExpr(y, design), , keep.lib.sizes = FALSE])
      glmLRT(glmFit(estimateDisp(y, design), design))$table$logFC
    }
  },
  limma = {
    library(limma)
    function() eBayes(lmFit(values, model.matrix(~ samples[, 1])))$t[, 2]
  },
  combat = {
    library(sva)
    function() suppressMessages(ComBat(values, samples[, 1]))[, 1]
  },
  cox = {
    library(survival)
    function() {
      y <- Surv(samples[, 1], samples[, 2])
      control <- coxph.control()
      apply(values, 1, function(x) {
        coxph.fit(matrix(x), y, NULL, NULL, NULL, control, NULL, "efron", NULL, resid = FALSE)$coefficients
      })
    }
  }
))
seconds <- system.time(result <- work())[["elapsed"]]
writeBin(as.double(result), file.path(folder, "result"))
cat(seconds, "\n")
