# R's model.matrix for the formulas that tests/design/test_against_r.py checks.
# Run from the repository's root: Rscript tests/oracles/design_model_matrix.R
set.seed(1)
n <- 24
data <- data.frame(
  y = round(runif(n, 1, 9), 2), x = round(runif(n, 1, 9), 2), z = round(rnorm(n), 2),
  Solar.R = sample(100:200, n), k = sample(rep(c(4, 6, 10), 8)),
  g = sample(rep(c("a", "b", "c"), 8)), h = sample(rep(c("u", "v"), 12)),
  b = sample(rep(c(TRUE, FALSE), 12)), gap = replace(round(rnorm(n), 2), c(3, 11), NA)
)
new <- transform(data[c(2, 5, 7, 8), ], x = x + 0.5, z = 3 * z)

formulas <- c(
  "y ~ x", "y ~ 1", "y ~ 0 + x", "y ~ x - 1", "y ~ -1 + x + 1", "y ~ x - 0", "y ~ .",
  "y ~ . - gap - g + I(z^2) + gap", "y ~ z + .", "log(y) ~ . - k", "y ~ (x + z + g)^2 - x:z",
  "y ~ (x + z + k + h)^3", "y ~ x * z * k", "y ~ (x + z):(k + h)", "y ~ (x + z) * (k + h)",
  "y ~ z:x + x + z", "y ~ g", "y ~ 0 + g", "y ~ 0 + g + h", "y ~ 0 + x + g", "y ~ g * h",
  "y ~ g:h", "y ~ 0 + g:h", "y ~ 0 + g * h", "y ~ g + g:h", "y ~ h + g:h", "y ~ g / h",
  "y ~ g / x", "y ~ (g + h) / x", "y ~ x + h %in% g", "y ~ x * h %in% g",
  "y ~ x:g", "y ~ x + x:g", "y ~ g + x:g",
  "y ~ 0 + x + x:g", "y ~ 0 + x:g + x:h", "y ~ x:z + x:g", "y ~ g:h + g:b", "y ~ x * g * h",
  "y ~ g:h:b + g:h", "y ~ b", "y ~ 0 + b", "y ~ x:b", "y ~ factor(k) * x",
  "y ~ relevel(factor(g), ref = 'c')", "y ~ as.factor(k):h", "y ~ factor(round(x / 3))",
  "y ~ I(x > 4) + I(g == 'b')", "y ~ I(x > 3 & z < 0.5 | !b)", "y ~ I((x > 4) * z)",
  "y ~ I(-x^2) + I(2^-z) + I(x^2^2) + I(x^0.5) + I(x^-1)", "y ~ I(x / k - 1e-2 * z + .5)",
  "y ~ log(Solar.R) + sqrt(x) + exp(z) + abs(z) + log(x, 2)", "y ~ pmax(x - 4, 0) + sin(z)",
  "I(y / x) ~ z", "y / x ~ z", "scale(y) ~ z", "y ~ poly(x, 4)", "y ~ poly(x, 3, raw = TRUE)",
  "y ~ poly(x, degree = 2) * g", "y ~ g * poly(x, 2)", "y ~ poly(x, 2):poly(z, 3)",
  "y ~ poly(log(x), 2) + gap", "y ~ poly(k, 2)", "y ~ scale(x) * h", "y ~ scale(gap)",
  "y ~ scale(x) + gap", "y ~ scale(x, scale = FALSE) + scale(z, center = F)"
)

describe <- function(formula) {
  fit <- lm(as.formula(formula), data)
  predictors <- delete.response(terms(fit))
  frame <- model.frame(predictors, new, xlev = fit$xlevels)
  list(
    formula = formula, terms = I(attr(terms(fit), "term.labels")),
    assign = I(attr(model.matrix(fit), "assign")), rows = I(as.integer(rownames(fit$model)) - 1),
    matrix = unname(model.matrix(fit)[, , drop = FALSE]),
    response = as.vector(model.response(fit$model)),
    new = unname(model.matrix(predictors, frame)[, , drop = FALSE])
  )
}
jsonlite::write_json(
  list(data = as.list(data), new = as.list(new), cases = lapply(formulas, describe)),
  "tests/oracles/design_model_matrix.json", auto_unbox = TRUE, digits = NA, na = "null"
)
