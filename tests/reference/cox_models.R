# Rscript tests/reference/cox_models.R
# A simulated cohort with tied times, gaps, delayed entry and a competing event, and what R makes of it.
suppressMessages({library(survival); library(cmprsk); library(rms); library(jsonlite)})
set.seed(19)
n <- 240
d <- data.frame(age = round(rnorm(n, 60, 10)), marker = round(rnorm(n), 2), grade = sample(c("a", "b", "c"), n, TRUE),
                centre = sample(c("x", "y", "z"), n, TRUE))
first <- rexp(n, exp(0.5 * d$marker + 0.002 * (d$age - 60)^2 + 0.5 * (d$grade == "c")) / 30)
other <- rexp(n, exp(0.05 * (d$age - 60)) / 50)
lost <- runif(n, 0, 70)
d$time <- ceiling(pmin(first, other, lost))
d$cause <- ifelse(lost < pmin(first, other), 0, ifelse(first < other, 1, 2))
d$entry <- floor(d$time * runif(n) * rbinom(n, 1, 0.6))
d$marker[sample(n, 20)] <- NA
d$grade[sample(n, 10)] <- NA
whole <- na.omit(d)
whole$id <- seq_len(nrow(whole))
x <- model.matrix(~ age + marker + grade, whole)[, -1]
exact <- coxph.control(eps = 1e-11, toler.chol = 1e-13)
summarised <- function(fit) list(coef = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))))
cox <- function(formula, data = whole) {
  fit <- coxph(formula, data, control = exact, model = TRUE)
  c(summarised(fit), list(loglik = fit$loglik[2], zph = unname(cox.zph(fit)$table[, "chisq"])))
}
out <- list(data = d)
out$strata <- cox(Surv(time, cause == 1) ~ age + marker + grade + strata(centre))
out$entry <- cox(Surv(entry, time, cause == 1) ~ age + marker + grade)
out$both <- cox(Surv(entry, time, cause == 1) ~ age + marker + grade + strata(centre))
patient <- data.frame(age = 70, marker = 1, grade = "c")
curve <- survfit(coxph(Surv(entry, time, cause == 1) ~ age + marker + grade, whole), patient)
out$entry$risk <- 1 - summary(curve, times = c(5, 20))$surv

fit <- crr(whole$time, whole$cause, x, gtol = 1e-12, maxiter = 50)
incidence <- predict(fit, c(70, 1, 0, 1))
out$fine_gray <- list(coef = unname(fit$coef), se = sqrt(diag(fit$var)), loglik = fit$loglik,
                      risk = incidence[findInterval(c(5, 20), incidence[, 1]), 2])
# finegray breaks ties between entry, censoring and events in its own way, so these times have none.
apart <- transform(whole, time = time + id / 1000, entry = entry + id / 1000 + 0.0005)
weighted <- function(formula, model) {
  long <- finegray(formula, apart, id = id, etype = "1")
  summarised(coxph(model, long, weights = fgwt, cluster = id, ties = "breslow", control = exact))
}
out$fine_gray_entry <- weighted(Surv(entry, time, factor(cause)) ~ ., Surv(fgstart, fgstop, fgstatus) ~ age + marker + grade)
out$fine_gray_strata <- weighted(Surv(time, factor(cause)) ~ age + marker + grade + centre + id + strata(centre),
                                 Surv(fgstart, fgstop, fgstatus) ~ age + marker + grade + strata(centre))

periods <- survSplit(Surv(time, cause == 1) ~ ., whole[names(whole) != "entry"], cut = 10, episode = "period", event = "event")
out$periods <- cox(Surv(tstart, time, event) ~ age + I(marker * (period == 1)) + I(marker * (period == 2)) + grade, periods)
out$periods$chi_square <- 2 * (out$periods$loglik - cox(Surv(time, cause == 1) ~ age + marker + grade)$loglik)

for (knots in 3:5) {
  fit <- cph(Surv(time, cause == 1) ~ rcs(age, knots) + marker + grade, whole, eps = 1e-10)
  compared <- function(ages, reference) {
    ratio <- contrast(fit, list(age = ages, marker = 0, grade = "a"), list(age = reference, marker = 0, grade = "a"))
    list(coef = unname(ratio$Contrast), se = unname(ratio$SE))
  }
  ends <- unname(quantile(whole$age, c(0.01, 0.99)))
  quartiles <- round(unname(quantile(whole$age, c(0.25, 0.75))))
  out[[paste0("spline", knots)]] <- list(knots = fit$Design$parms$age, wald = unname(anova(fit)[1:2, "Chi-Square"]),
                                        curve = compared(c(ends[1], mean(ends), ends[2]), median(whole$age)),
                                        quartiles = c(compared(quartiles[2], quartiles[1]), list(at = quartiles)))
}
knots <- rcspline.eval(d$age, nk = 4, knots.only = TRUE)
others <- d[d$cause == 1 | (seq_len(n) - 1) %% 9 != 0, ]
out$spared <- unname(anova(cph(Surv(time, cause == 1) ~ rcs(age, knots), others, eps = 1e-10))[1:2, "Chi-Square"])

out$competing <- cox(Surv(time, cause == 2) ~ age + marker + grade)
fit <- crr(whole$time, whole$cause, x[, -2], x[, c(2, 2)], function(t) cbind(t <= 10, t > 10), gtol = 1e-12, maxiter = 50)
out$fine_gray_periods <- list(coef = unname(fit$coef)[c(1, 4, 5, 2, 3)], se = sqrt(diag(fit$var))[c(1, 4, 5, 2, 3)])
within <- sapply(c("a", "b", "c"), function(level) {
  fit <- cox(Surv(entry, time, cause == 1) ~ age + marker + strata(centre), whole[whole$grade == level, ])
  c(fit$coef[1], fit$se[1])
})
gain <- cox(Surv(entry, time, cause == 1) ~ age * grade + marker + strata(centre))$loglik - out$both$loglik
out$subgroups <- list(coef = unname(within[1, ]), se = unname(within[2, ]), p = pchisq(2 * gain, 2, lower.tail = FALSE))

estimates <- c(0.31, 0.42, 0.28, 0.39, 0.35)
variances <- c(0.010, 0.012, 0.011, 0.009, 0.013)
pooled <- mice::pool.scalar(estimates, variances, n = 60, k = 4)
out$rubin <- list(estimates = estimates, variances = variances, estimate = pooled$qbar, variance = pooled$t, df = pooled$df, fmi = pooled$fmi)
out$nelson_aalen <- with(survfit(Surv(time, cause == 1) ~ 1, d), cumhaz[match(d$time, time)])

out$baseline <- list(age = kruskal.test(age ~ centre, d)$p.value, grade = chisq.test(d$grade, d$centre)$p.value,
                     two = wilcox.test(marker ~ cause == 1, d, exact = FALSE, correct = FALSE)$p.value,
                     few = with(d[1:20, ], fisher.test(grade, centre)$p.value))
write_json(out, "tests/reference/cox_models.json", digits = 12, auto_unbox = TRUE, dataframe = "columns", na = "null")
