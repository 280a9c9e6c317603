# Rscript tests/reference/pooled_cohorts.R > tests/reference/pooled_cohorts.json
suppressMessages({library(survival); library(metafor)})
read <- function(name) {
  clinical <- read.delim(file.path("assets/cohorts", name, "clinical.tsv"))
  genes <- read.delim(file.path("assets/cohorts", name, "expression.tsv.gz"), row.names = 1, check.names = FALSE)
  transform(clinical, gene = unlist(genes["AURKA", clinical$sample]))
}
cohorts <- lapply(c("breast_unc_gse1992", "breast_norway_gse4335", "breast_duke_gse3143"), read)
pooled <- function(data, terms) {
  fits <- mapply(function(d, term) {
    d$gene <- d$gene / sd(d$gene, na.rm = TRUE)
    summary(coxph(reformulate(term, "Surv(time, event)"), d))$coefficients[1, c(1, 3)]
  }, data, terms)
  fit <- rma(fits[1, ], sei = fits[2, ], test = "adhoc", control = list(threshold = 1e-12))
  list(log_ratio = c(fits[1, ], fit$b), error = c(fits[2, ], fit$se), low = exp(fit$ci.lb), i2 = fit$I2 / 100,
       predicted_high = exp(predict(fit)$pi.ub))
}
own <- c("gene + age + er + node + grade + t_stage", "gene + age + er + n_stage + grade + t_stage + metastasis",
         "gene + er_level")
cohorts[[3]]$er <- as.numeric(cohorts[[3]]$er_level > 0)
cat(jsonlite::toJSON(list(
  crude = pooled(cohorts, "gene"), adjusted = pooled(cohorts, own), er = pooled(cohorts, "er"),
  er_positive = pooled(lapply(cohorts, subset, er == 1), "gene")
), digits = I(9), auto_unbox = TRUE), "\n")
