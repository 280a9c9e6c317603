# Cut-points, trends, restricted means, proportional hazards, subgroups and a gene screen.
# From the project's root: Rscript tests/reference/survival_exploring.R
source("tests/reference/survival_cases.R")
suppressMessages(library(maxstat))

cox <- function(formula, d) coxph(formula, d, model = TRUE, eps = 1e-11, iter.max = 60)
ratios <- function(fit) unname(cbind(summary(fit)$conf.int[, -2, drop = FALSE], coef(summary(fit))[, 5]))

cuts <- lapply(cohorts, function(d) lapply(d[c("x", "age")], function(marker) {
  set.seed(3)
  test <- maxstat.test(Surv(time, event) ~ marker, cbind(d, marker), smethod = "LogRank", pmethod = "condMC", B = 2e5)
  list(cuts = test$cuts, statistics = unname(test$stats), best = unname(test$estimate), p = test$p.value[1])
}))

groups <- lapply(cohorts, function(d) {
  fit <- survfit(Surv(time, event) ~ grade, d)
  at <- summary(fit, times = 24)
  test <- survdiff(Surv(time, event) ~ grade, d)
  # With ties, the score test of the exact likelihood is the log-rank test.
  list(trend = coxph(Surv(time, event) ~ grade, d, ties = "exact")$score, log_rank = test$chisq,
       landmark = cbind(at$n.risk, at$surv, at$lower, at$upper),
       restricted = unname(summary(fit, rmean = 24)$table[, c("rmean", "se(rmean)")]))
})

models <- lapply(cohorts, function(d) {
  d$z <- d$x / sd(d$x)
  d$age[1:7] <- NA
  fit <- cox(Surv(time, event) ~ z + age + er + factor(grade), d)
  crude <- lapply(c("z", "age", "er", "factor(grade)"), function(v) ratios(cox(reformulate(v, "Surv(time, event)"), d)))
  main <- list(Surv(time, event) ~ z + factor(grade), Surv(time, event) ~ z + age + er + factor(grade))
  list(crude = do.call(rbind, crude), adjusted = ratios(fit), patients = fit$n, zph = unname(cox.zph(fit)$table),
       residuals = unname(cox.zph(fit, terms = FALSE)$y),
       subgroups = t(sapply(1:3, function(g) ratios(cox(Surv(time, event) ~ z + age + er, d[d$grade == g, ]))[1, ])),
       interaction = sapply(main, function(f) anova(cox(f, d), cox(update(f, . ~ . + z:factor(grade)), d))[2, 4]))
})

screens <- lapply(cohorts, function(d) {
  set.seed(4)
  n <- nrow(d)
  genes <- round(cbind(d$x, 8 + d$x / 50, matrix(rnorm(n * 4), n), exp(3 * rnorm(n)), rbinom(n, 1, 0.1),
                       replace(rnorm(n), order(d$time - d$event / 10)[4], 300), 3 * rnorm(n) - d$time / 2), 4)
  genes[, 3:5][runif(3 * n) < 0.3] <- NA
  genes[d$time >= quantile(d$time, 0.7), 6] <- NA
  each <- function(covariates) t(apply(genes, 2, function(gene) {
    seen <- cbind(d, gene)[!is.na(gene), ]
    fit <- cox(reformulate(c("gene", covariates), "Surv(time, event)"), seen)
    base <- cox(reformulate(covariates, "Surv(time, event)"), seen)
    unname(c(coef(fit)[1], sqrt(vcov(fit)[1]), 2 * (fit$loglik[2] - tail(base$loglik, 1))))
  }))
  list(genes = unname(genes), crude = unname(each("1")), adjusted = unname(each(c("age", "er", "grade"))))
})

store(mget(c("cuts", "groups", "models", "screens")), "survival_exploring.json", c("survival", "maxstat"))
