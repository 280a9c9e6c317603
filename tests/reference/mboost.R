# Writes mboost.json. Run from the project's root: Rscript tests/reference/mboost.R
suppressMessages({library(mboost); library(survival); library(jsonlite)})

record <- function(fit, aic = TRUE) {
  slopes <- function(steps) { all <- coef(fit[steps], which = ""); unname(all[names(all) != "(Intercept)"]) }
  steps <- mstop(fit)
  out <- list(picks = selected(fit), offset = fit$offset[1])
  if (aic) {
    trace <- AIC(fit, method = "classical", df = "trace")
    active <- AIC(fit, method = "classical", df = "actset")
    # AIC() weights the trace by predict(aggregate = "cumsum"), which in 2.9-11 repeats the first step of any
    # variable that is picked exactly twice. `df` is the same recursion, mboost's own, on fitted() instead.
    hats <- fit$hatvalues()
    fits <- sapply(seq_len(steps), function(m) fitted(fit[m]))
    df <- mboost:::bhatmat(nrow(fits), hats, selected(fit), fits, fit$family@fW)$trace
    out <- c(out, list(df = df, reported_df = attr(trace, "df"),
                       aic = attr(trace, "AIC") + 2 * (df - attr(trace, "df")), stop = mstop(trace),
                       active_aic = attr(active, "AIC"), active_stop = mstop(active)))
  }
  c(out, list(slopes = slopes(steps)))
}
binomial <- function(x, y, steps, ..., aic = TRUE)
  record(aic = aic, glmboost(cbind("(Intercept)" = 1, x), factor(y), family = Binomial(), control = boost_control(mstop = steps), ...))

i <- 1:20
small <- outer(i, 1:5, function(i, j) sin(i * j + j^2) + 0.1 * j)
colnames(small) <- 1:5
label <- sin(i + 1) + 0.8 * cos(3 * i) + 0.3 > 0

folder <- "assets/cohorts/breast_vantveer78/"
genes <- t(as.matrix(read.delim(paste0(folder, "expression.tsv.gz"), row.names = 1)))[, 1:300]
clinical <- read.delim(paste0(folder, "clinical.tsv"))
# Times are made distinct, because CoxPH() breaks ties by row order.
time <- clinical$time + seq_len(nrow(clinical)) * 1e-6
cox <- glmboost(genes, Surv(time, clinical$event), family = CoxPH(), control = boost_control(mstop = 200))

write_json(list(
  version = as.character(packageVersion("mboost")),
  small = binomial(small, label, 100),
  real = binomial(genes, clinical$event, 400),
  offset = binomial(genes, clinical$event, 100, offset = sin(seq_len(78)) / 2, aic = FALSE),
  cox = record(cox, aic = FALSE)
), "tests/reference/mboost.json", digits = 12, auto_unbox = TRUE)
