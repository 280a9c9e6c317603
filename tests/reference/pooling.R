# Rscript tests/reference/pooling.R > tests/reference/pooling.json
suppressMessages(library(metafor))
set.seed(1)
cases <- lapply(1:60, function(i) {
  k <- c(2, 3, 4, 6, 10)[i %% 5 + 1]
  se <- round(exp(rnorm(k, log(0.15), 0.6)), 4)
  y <- round(rnorm(k, 0.3, sqrt(se^2 + c(0, 0.01, 0.2)[i %% 3 + 1])), 4)
  fit <- rma(y, sei = se, method = "REML", test = "adhoc", control = list(threshold = 1e-12, maxiter = 1e4, stepadj = 0.5))
  normal <- update(fit, test = "z")
  ahead <- predict(fit)
  list(normal = c(normal$ci.lb, normal$pval, predict(normal)$pi.ub), y = y, se = se, estimate = c(fit$b), error = fit$se, low = fit$ci.lb, high = fit$ci.ub, p = fit$pval,
       tau2 = fit$tau2, i2 = fit$I2 / 100, heterogeneity_p = fit$QEp,
       predicted_low = ahead$pi.lb, predicted_high = ahead$pi.ub, weights = unname(weights(fit)) / 100)
})
cat(jsonlite::toJSON(cases, digits = I(9), auto_unbox = TRUE), "\n")
