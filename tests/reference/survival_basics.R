# Curves, tests, regressions and metrics. From the project's root: Rscript tests/reference/survival_basics.R
source("tests/reference/survival_cases.R")
suppressMessages({library(riskRegression); library(pROC)})

small <- function(time, event) data.frame(time = time, event = event)
curves <- c(cohorts, list(
  reaches_zero = small(c(1, 2, 2, 4, 7), c(1, 0, 1, 1, 1)),
  rests_on_half = small(c(1, 2, 3, 6, 7, 9), c(1, 1, 1, 0, 1, 0)),
  ends_on_half = small(c(1, 2, 5, 9), c(1, 1, 0, 0)),
  half_then_zero = small(c(2, 6), c(1, 1)),
  no_events = small(1:3, c(0, 0, 0)),
  all_tied = small(rep(4, 5), c(1, 1, 1, 0, 0)),
  zero_times = small(c(0, 0, 0, 3, 5, 5, 8), c(1, 1, 0, 0, 1, 0, 1))))
kaplan_meier <- lapply(curves, function(d) {
  fit <- survfit(Surv(time, event) ~ 1, d)
  list(data = d[c("time", "event")], time = I(fit$time), at_risk = I(fit$n.risk), events = I(fit$n.event),
       censored = I(fit$n.censor), survival = I(fit$surv), low = I(fit$lower), high = I(fit$upper),
       median = unname(summary(fit)$table[c("median", "0.95LCL", "0.95UCL")]))
})

grouped <- function(d, group) cbind(d[c("time", "event")], group = group)
log_rank <- lapply(list(
  two = grouped(cohorts$untied, cohorts$untied$er),
  two_tied = grouped(cohorts$tied, cohorts$tied$er),
  six_tied = grouped(cohorts$tied, 3 * cohorts$tied$er + cohorts$tied$grade),
  gaps = grouped(cohorts$tied, replace(cohorts$tied$grade, 1:20, NA)),
  one_group_leaves_early = grouped(small(1:8, c(0, 0, 1, 1, 0, 1, 1, 1)), c(1, 1, 2, 2, 3, 2, 3, 3))
), function(d) {
  test <- survdiff(Surv(time, event) ~ group, d)
  list(data = d, statistic = test$chisq, p = test$pvalue, excess = test$obs - test$exp, covariance = test$var)
})

columns <- c("x", "age", "er", "grade")
patients <- data.frame(x = c(-1, 0.2, 2), age = c(45, 60, 80), er = c(1, 0, 0), grade = 1:3)
times <- c(6, 20, 48)
summarised <- function(fit, terms) {
  list(coefficients = unname(coef(fit)[terms]), errors = unname(sqrt(diag(vcov(fit)))[terms]),
       log_likelihood = as.numeric(logLik(fit)))
}
cox <- function(d, terms) coxph(reformulate(terms, "Surv(time, event)"), d, model = TRUE, eps = 1e-11, iter.max = 50)
logistic <- function(d, terms) glm(reformulate(terms, "event"), binomial, d, control = list(epsilon = 1e-11, maxit = 50))

regressions <- lapply(cohorts, function(d) {
  fit <- cox(d, columns)
  curve <- summary(survfit(fit, patients, conf.type = "log-log"), times)
  odds <- logistic(d, columns)
  link <- predict(odds, patients, se.fit = TRUE)
  list(cox = c(summarised(fit, columns), list(
         table = unname(cbind(summary(fit)$conf.int[, -2], coef(summary(fit))[, 5])),
         risk = list(t(1 - curve$surv), t(1 - curve$upper), t(1 - curve$lower)))),
       logistic = c(summarised(odds, columns), list(
         risk = lapply(c(0, -1, 1), function(s) unname(plogis(link$fit + s * qnorm(0.975) * link$se.fit))))),
       ridge = unname(coef(coxph(Surv(time, event) ~ ridge(scale(x) * sqrt(nrow(d) / (nrow(d) - 1)), theta = 4,
                                                           scale = FALSE), d, eps = 1e-11))))
})

awkward <- lapply(with(cohorts$tied, list(
  collinear = 2 * x - age,
  constant = rep(3, length(x)),
  nearly_collinear = age + round(sin(seq_along(x)), 1) / 100,
  no_events_in_level = as.integer(event == 0 & seq_along(x) %% 3 == 0)
)), function(extra) {
  d <- cbind(cohorts$tied, extra = extra)
  terms <- c("x", "age", "extra")
  suppressWarnings(list(extra = extra, cox = summarised(cox(d, terms), terms),
                        logistic = summarised(logistic(d, terms), terms)))
})

metrics <- lapply(cohorts, function(d) {
  horizon <- 30
  d$risk <- round(plogis(d$x - 0.3), 1)
  scored <- Score(list(d$risk), Hist(time, event) ~ 1, d, times = horizon, null.model = FALSE, se.fit = FALSE)
  curve <- roc(d$event, d$risk, direction = "<", levels = 0:1)
  list(horizon = horizon, risk = d$risk,
       c_index = concordance(Surv(time, event) ~ risk, d, reverse = TRUE)$concordance,
       uno_c = concordance(Surv(time, event) ~ risk, d, reverse = TRUE, timewt = "n/G2", ymax = horizon)$concordance,
       auc = scored$AUC$score$AUC, brier = scored$Brier$score$Brier,
       class_auc = as.numeric(auc(curve)), class_auc_error = sqrt(var(curve, method = "delong")),
       sensitivity = rev(curve$sensitivities), specificity = rev(curve$specificities))
})

screens <- lapply(cohorts, function(d) {
  each <- function(f) unname(sapply(d[columns], f))
  p <- each(function(v) cor.test(v, d$time)$p.value)
  list(cox_score = each(function(v) { fit <- coxph(Surv(d$time, d$event) ~ v); sign(coef(fit)) * sqrt(fit$score) }),
       t = each(function(v) t.test(v[d$event == 1], v[d$event == 0], var.equal = TRUE)$statistic),
       correlation = each(function(v) cor(v, d$time)), p = c(p, NA, p[1]), fdr = p.adjust(c(p, NA, p[1]), "BH"))
})

store(mget(c("cohorts", "kaplan_meier", "log_rank", "patients", "times", "regressions", "awkward", "metrics", "screens")),
      "survival_basics.json", c("survival", "riskRegression", "pROC"))
