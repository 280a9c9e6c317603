# The made-up cohorts that survival_basics.R and survival_exploring.R share, and how they store their output.
suppressMessages(library(survival))

simulate <- function(n, seed, grid = 0) {
  set.seed(seed)
  d <- data.frame(x = round(rnorm(n), 3), age = round(rnorm(n, 60, 10)), er = rbinom(n, 1, 0.6),
                  grade = sample(1:3, n, TRUE))
  death <- rexp(n, exp(0.6 * d$x + 0.02 * (d$age - 60) - 0.4 * d$er + 0.3 * d$grade) / 60)
  leaves <- runif(n, 0, 90)
  d$time <- if (grid) grid * floor(pmin(death, leaves) / grid) else round(pmin(death, leaves), 5)
  d$event <- as.integer(death <= leaves)
  d
}

# On the coarse grid, events tie with each other and with censorings, and some times are zero.
cohorts <- list(untied = simulate(70, 1), tied = simulate(90, 2, grid = 6))

store <- function(output, name, packages) {
  output$versions <- lapply(setNames(nm = packages), function(p) format(packageVersion(p)))
  jsonlite::write_json(output, file.path("tests/reference", name), digits = I(12), auto_unbox = TRUE,
                       dataframe = "columns", na = "null")
}
