# edgeR from a file of counts: Rscript contrasts.R COUNTS GROUPS OUT
# GROUPS has a row a sample and a column a contrast: 1, 0 or empty. Prints the seconds in edgeR.
suppressPackageStartupMessages(library(edgeR))
arguments <- commandArgs(trailingOnly = TRUE)
counts <- as.matrix(data.table::fread(cmd = paste("gzip -cdf", shQuote(arguments[1]))), rownames = 1)
groups <- read.delim(arguments[2], row.names = 1, check.names = FALSE)
changes <- matrix(NA, nrow(counts), ncol(groups), dimnames = list(rownames(counts), names(groups)))
seconds <- system.time(for (contrast in names(groups)) {
  used <- !is.na(groups[[contrast]])
  design <- model.matrix(~ groups[[contrast]][used])
  y <- DGEList(counts[, rownames(groups)[used]])
  y <- calcNormFactors(y[filterByExpr(y, design), , keep.lib.sizes = FALSE])
  changes[rownames(y), contrast] <- glmLRT(glmFit(estimateDisp(y, design), design))$table$logFC
})[["elapsed"]]
write.table(changes, arguments[3], sep = "\t", quote = FALSE, col.names = NA)
cat(seconds, "\n")
