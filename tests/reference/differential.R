# Reference results for differential expression, from edgeR and limma.
#
#   Rscript differential.R                     remakes differential/, from simulated data
#   Rscript differential.R COUNTS.tsv OUT.tsv  tumour against normal in a TCGA count matrix
suppressPackageStartupMessages(library(edgeR))

save_table <- function(table, path) {
  write.table(format(table, digits = 11, trim = TRUE), path, sep = "\t", quote = FALSE, col.names = NA)
}

test_counts <- function(counts, design) {
  y <- DGEList(counts)
  y <- calcNormFactors(y[filterByExpr(y, design), , keep.lib.sizes = FALSE])
  lrt <- glmLRT(glmFit(estimateDisp(y, design), design))$table
  weighted <- eBayes(lmFit(voom(y, design), design))
  plain <- eBayes(lmFit(log2(y$counts + 1), design))
  last <- ncol(design)
  data.frame(
    log2fc = lrt$logFC, p = lrt$PValue, fdr = p.adjust(lrt$PValue, "BH"), log_cpm = lrt$logCPM,
    voom_log2fc = weighted$coefficients[, last], voom_t = weighted$t[, last],
    limma_t = plain$t[, last], limma_p = plain$p.value[, last], row.names = rownames(y)
  )
}

arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) == 2) {
  counts <- as.matrix(read.delim(arguments[1], row.names = 1, check.names = FALSE))
  tumour <- substr(colnames(counts), 14, 15) == "01"
  save_table(test_counts(counts, model.matrix(~tumour)), arguments[2])
  quit()
}

set.seed(1)
n_genes <- 300
samples <- data.frame(
  tumour = rep(0:1, 30), patient = rep(1:30, each = 2), age = round(runif(60, 40, 80)),
  site = sample(c("a", "b", "c"), 60, replace = TRUE), row.names = sprintf("s%02d", 1:60)
)
baseline <- rnorm(n_genes, 4, 2)
effect <- rnorm(n_genes, 0, 1.2) * rbinom(n_genes, 1, 0.3)
means <- exp(
  baseline + outer(effect, samples$tumour) + outer(rnorm(n_genes, 0, 0.01), samples$age - 60) +
    matrix(rnorm(n_genes * 30, 0, 0.3), n_genes)[, samples$patient] +
    rep(rnorm(60, 0, 0.4), each = n_genes)
)
dispersion <- (0.1 + 1 / sqrt(exp(baseline))) * exp(rnorm(n_genes, 0, 0.6))
counts <- matrix(rnbinom(length(means), mu = means, size = 1 / dispersion), n_genes,
                 dimnames = list(sprintf("g%03d", 1:n_genes), rownames(samples)))
# Genes silent in one group, or in one patient, have no finite estimate.
counts[1:4, samples$tumour == 0] <- 0
counts[5:8, samples$patient == 1] <- 0

dir.create("differential", showWarnings = FALSE)
save_table(counts, "differential/counts.tsv")
save_table(samples, "differential/samples.tsv")
cases <- list(
  groups = list(1:60, ~tumour), covariates = list(1:60, ~ site + age + tumour),
  pairs = list(1:20, ~ factor(patient) + tumour), three = list(1:6, ~tumour)
)
for (name in names(cases)) {
  used <- cases[[name]][[1]]
  design <- model.matrix(cases[[name]][[2]], samples[used, ])
  save_table(test_counts(counts[, used], design), sprintf("differential/%s.tsv", name))
}

# Gaps fall where a count is a multiple of seven, so that a test can make the same ones.
gappy <- log2(counts[, 1:10] + 1)
gappy[counts[, 1:10] %% 7 == 0] <- NA
fit <- suppressWarnings(eBayes(lmFit(gappy, model.matrix(~tumour, samples[1:10, ]))))
save_table(data.frame(t = fit$t[, 2], p = fit$p.value[, 2]), "differential/gaps.tsv")
writeLines(
  c(R.version.string, paste("edgeR", packageVersion("edgeR")), paste("limma", packageVersion("limma"))),
  "differential/versions.txt"
)
