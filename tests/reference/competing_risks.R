# Curves, tests and metrics with delayed entry and a competing event. Run from the project's folder.
source("tests/reference/survival_cases.R")
suppressMessages({library(cmprsk); library(riskRegression); library(data.table)})

made_up <- function(n, seed, grid) {
  set.seed(seed)
  d <- data.frame(x = round(rnorm(n), 1), age = round(rnorm(n, 60, 10)), grade = sample(1:3, n, TRUE))
  ends <- cbind(runif(n, 1, 90), rexp(n, exp(0.6 * d$x + 0.3 * d$grade) / 80), rexp(n, exp(0.05 * (d$age - 60)) / 60))
  d$cause <- max.col(-ends, "first") - 1
  d$time <- grid * ceiling(apply(ends, 1, min) / grid)
  d$entry <- rbinom(n, 1, 0.5) * grid * floor(runif(n) * d$time / grid)
  d$risk <- round(plogis(d$x - 1), 2)
  d$gappy <- ifelse(runif(n) < 0.15, NA, d$x)
  d$grade[sample(n, 6)] <- NA
  d
}

incidence <- function(fit, until) {
  widths <- diff(pmin(c(fit$time, Inf), until))
  pull <- fit$influence.pstate[, tail(seq_len(ncol(fit$influence.pstate)), length(widths)), 2] %*% widths
  list(time = fit$time, at_risk = fit$n.risk[, 1], event = fit$pstate[, 2], competing = fit$pstate[, 3],
       error = fit$std.err[, 2], low = fit$lower[, 2], high = fit$upper[, 2],
       lost = c(sum(widths * fit$pstate[, 2]), sqrt(sum(pull^2))))
}

reference <- function(d, horizon = 24) {
  d$state <- factor(d$cause, 0:2)
  late <- survfit(Surv(entry, time, cause == 1) ~ 1, d)
  known <- d[!is.na(d$grade), ]
  # survdiff takes no entry times, but the log-rank test is Mantel and Haenszel's over the risk sets.
  sets <- merge(known, data.frame(at = unique(known$time[known$cause == 1])))
  sets <- sets[sets$entry < sets$at & sets$at <= sets$time, ]
  sets <- sets[ave(sets$at, sets$at, FUN = length) > 1, ]
  late_test <- unname(mantelhaen.test(table(sets$grade, sets$time == sets$at & sets$cause == 1, sets$at))$statistic)
  score <- Score(list(d$risk), Hist(time, cause) ~ 1, copy(d), times = horizon, cause = 1, null.model = FALSE, se.fit = FALSE)
  screen <- coxph(Surv(entry, time, cause == 1) ~ age + gappy, d)
  weighted <- finegray(Surv(time, state) ~ ., d, etype = "1")
  list(data = d[names(d) != "state"], horizon = horizon,
       late = list(time = late$time, at_risk = late$n.risk, survival = late$surv, low = late$lower, high = late$upper),
       late_test = late_test,
       incidence = incidence(survfit(Surv(time, state) ~ 1, d, influence = TRUE), horizon),
       late_incidence = incidence(survfit(Surv(entry, time, state) ~ 1, d, id = seq_len(nrow(d)), influence = TRUE), horizon),
       gray = unname(cuminc(known$time, known$cause, known$grade)$Tests[1, ]),
       auc = score$AUC$score$AUC, brier = score$Brier$score$Brier,
       c_index = concordance(Surv(fgstart, fgstop, fgstatus) ~ risk, weighted, weights = fgwt, reverse = TRUE)$concordance,
       screen = unname(c(coef(screen)[2], sqrt(vcov(screen)[2, 2]))))
}

# Enough patients that no step of a hazard is large, since riskRegression takes a step's chance to be its hazard.
absolute <- function(d, times = c(8, 24, 50)) {
  both <- predict(CSC(Hist(time, cause) ~ x + age, d), d[1:8, ], times = times, cause = 1, se = TRUE, confint = FALSE)
  list(data = d[c("x", "age", "time", "cause")], times = times, risk = both$absRisk, error = both$absRisk.se)
}

store(list(absolute = absolute(made_up(600, 3, 1 / 256)),
           untied = reference(made_up(90, 1, 1 / 4096)), tied = reference(made_up(120, 2, 4))),
      "competing_risks.json", c("survival", "cmprsk", "riskRegression"))
