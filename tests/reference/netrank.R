# Writes netrank.json: samr's scores, e1071's margins and survival's interaction tests, on formula-made data.
# Run from this folder: Rscript netrank.R
suppressMessages({library(samr); library(e1071); library(survival); library(jsonlite)})

made <- function(patients, genes) outer(1:patients, 1:genes, function(i, j) sin(i * j + j^2 + i^2) * (1.2 + cos(j)))
label <- sin(3 * (1:30)) + made(30, 1)[, 1] > 0.4

sam <- lapply(c(few = 120, many = 730), function(genes) {
  x <- made(30, genes) + outer(label, 1:genes <= 10)
  capture.output(fit <- samr(list(x = t(x), y = label + 1, logged2 = TRUE), "Two class unpaired", nperms = 5))
  fit$tt[1:60]
})

x <- made(40, 7)
y <- factor(label, c(TRUE, FALSE))
margins <- lapply(list(plain = NULL, weighted = 15 / c(table(y))), function(weights) {
  fit <- svm(x[1:30, ], y, class.weights = weights)
  values <- attr(predict(fit, x[31:40, ], decision.values = TRUE), "decision.values")
  values[, 1] * if (colnames(values) == "TRUE/FALSE") 1 else -1
})

x <- made(90, 3)
patients <- data.frame(
  time = round(20 * exp(x[, 1] * (x[, 2] > 0) + sin(1:90))), event = (1:90) %% 4 > 0,
  high = x[, 2] > median(x[, 2]), age = x[, 1], site = factor((1:90) %% 3)
)
interactions <- sapply(c("age", "site"), function(name) {
  patients$factor <- patients[[name]]
  tests <- anova(coxph(Surv(time, event) ~ high * factor, patients))
  unname(unlist(tests[4, 2:4]))
}, simplify = FALSE)

write_json(list(sam = sam, margins = margins, interactions = interactions), "netrank.json", digits = 12)
