# Reference results for merging cohorts and comparing classifiers, on simulated data.
# Run in this folder: Rscript merging.R
suppressPackageStartupMessages({library(sva); library(limma); library(pROC)})
dir.create("merging", showWarnings = FALSE)
save_table <- function(table, name) {
  write.table(format(table, digits = 11, trim = TRUE), sprintf("merging/%s.tsv", name),
              sep = "\t", quote = FALSE, col.names = NA)
}

set.seed(2)
batch <- rep(c("a", "b", "c"), c(4, 7, 9))
values <- matrix(rnorm(60 * 20, 7), 60, dimnames = list(sprintf("g%02d", 1:60), paste0(batch, 1:20)))
values <- values * matrix(runif(180, 0.7, 1.4), 60)[, factor(batch)] + matrix(rnorm(180), 60)[, factor(batch)]
# One decimal gives ties; one gene is constant throughout, and one in a single batch.
values <- round(values, 1)
values[1, ] <- 5
values[2, batch == "a"] <- 3
save_table(values, "values")
save_table(suppressMessages(ComBat(values, batch)), "combat")
save_table(normalizeQuantiles(values), "quantiles")
values[round(values * 10) %% 11 == 0] <- NA
save_table(normalizeQuantiles(values), "quantiles_with_gaps")

truth <- rep(0:1, c(35, 25))
scores <- data.frame(truth, first = round(rnorm(60, 1.2 * truth), 1), second = round(rnorm(60, 0.5 * truth), 1))
save_table(scores, "scores")
curves <- lapply(scores[-1], function(x) roc(truth, x, direction = "<", quiet = TRUE))
wrong <- table((scores$first > 0.4) == truth, (scores$second > 0.4) == truth)
model <- summary(glm(truth ~ first + second, binomial, scores, control = list(epsilon = 1e-14)))$coefficients
save_table(data.frame(value = c(
  delong = roc.test(curves$first, curves$second, method = "delong")$p.value,
  mcnemar = binom.test(wrong[1, 2], wrong[1, 2] + wrong[2, 1])$p.value,
  weight = model[2, 1], error = model[2, 2], intercept = model[1, 1]
)), "tests")
writeLines(c(R.version.string, sapply(c("sva", "limma", "pROC"), function(p) paste(p, packageVersion(p)))),
           "merging/versions.txt")
