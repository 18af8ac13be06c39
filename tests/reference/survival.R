# Reference results for survival analysis, on simulated data with many tied times.
# Run in this folder: Rscript survival.R, then python survival_auc.py
library(survival)
dir.create("survival", showWarnings = FALSE)
save_table <- function(table, name) {
  write.table(format(table, digits = 11, trim = TRUE), sprintf("survival/%s.tsv", name),
              sep = "\t", quote = FALSE, col.names = NA)
}

set.seed(3)
n <- 120
genes <- sprintf("g%02d", 1:12)
x <- matrix(round(rnorm(n * 12, 6), 2), n, dimnames = list(sprintf("p%03d", 1:n), genes))
x[, 12] <- round(exp(x[, 12]))
death <- rexp(n, exp(0.7 * (x[, 1] - 6) - 0.5 * (x[, 2] - 6) + 0.3 * (x[, 3] - 6)) / 1000)
seen <- runif(n, 0, 3000)
patients <- data.frame(time = 100 * floor(pmin(death, seen) / 100), event = as.integer(death < seen), x)
save_table(patients, "patients")
y <- Surv(patients$time, patients$event)
exact <- coxph.control(eps = 1e-11)

save_table(t(sapply(genes, function(gene) {
  fit <- coxph(y ~ x[, gene], control = exact)
  c(coef = unname(coef(fit)), error = sqrt(fit$var[1]), score = fit$score,
    logrank = survdiff(y ~ x[, gene] > median(x[, gene]))$chisq)
})), "screen")

model <- coxph(Surv(time, event) ~ g01 + g02 + g03, patients, control = exact)
shrunk <- coxph(Surv(time, event) ~ ridge(g01, g02, g03, theta = 20 * (n - 1) / n), patients, control = exact)
save_table(data.frame(coef = coef(model), error = sqrt(diag(model$var)), ridge = unname(coef(shrunk))), "model")
predicted <- t(summary(survfit(model, patients), times = 365.25 * c(1, 3, 5))$surv)
save_table(data.frame(risk = predict(model), predicted), "predictions")

curve <- survfit(y ~ 1, conf.type = "log-log")
save_table(with(curve, data.frame(time, at_risk = n.risk, survival = surv, low = lower, high = upper)), "curve")
full <- coxph(reformulate(genes[1:8], "Surv(time, event)"), patients)
save_table(data.frame(coef = coef(step(full, scope = list(upper = full), trace = 0))), "stepwise")
save_table(data.frame(value = c(c_index = concordance(model)$concordance)), "summary")
writeLines(c(R.version.string, paste("survival", packageVersion("survival"))), "survival/versions.txt")
