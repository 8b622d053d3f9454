# Writes long_factor_reference.json. From the repository's root:
#   Rscript tests/oracles/long_factor_reference.R
suppressMessages({
  library(car)
  library(clubSandwich)
  library(jsonlite)
  library(lmtest)
  library(sandwich)
})

set.seed(1)
n <- 1100
g <- sample(c(rep(1:320, 3), sample(320, n - 960, replace = TRUE)))
rows <- data.frame(
  g = g, h = sample(3, n, replace = TRUE), state = (g - 1) %/% 20,
  x = round(rnorm(n) + g %% 4, 3), z = round(rnorm(n, 50), 3), w = round(runif(n, 0.5, 2), 2),
  # No level of g lies within one of these clusters.
  wave = (ave(g, g, FUN = seq_along) + g) %% 150
)
rows$y <- round(with(rows, x + h * z / 9 + rnorm(320)[g] + rnorm(n) * (1 + abs(x) / 3)), 3)

formula <- y ~ x + factor(g) + z * factor(h)
fit <- lm(formula, rows, weights = w)
summed <- lm(formula, rows, weights = w, contrasts = list(`factor(h)` = "contr.sum"))
plain <- lm(y ~ x + factor(g) + z, rows)
dummies <- grep("factor\\(g\\)", names(coef(fit)), value = TRUE)
tests <- function(table) unname(as.matrix(table[rownames(table) != "(Intercept)", c("Df", "F")]))
errors <- function(V) unname(sqrt(diag(V)))
classical <- function(table) unname(as.matrix(table[, c("Df", "Sum Sq", "F value")]))

hc3 <- vcovHC(fit)
cr2 <- coef_test(plain, "CR2", cluster = rows$state, coefs = c("x", "z"))
tested <- diag(length(coef(fit)))[match(c(dummies, "x"), names(coef(fit))), ]
joint <- function(V) linearHypothesis(fit, tested, c(0 * seq_along(dummies), 1), vcov. = V)$F[2]
writeLines(toJSON(list(
  versions = R.version.string, rows = as.list(rows),
  coef = unname(coef(fit)), std_errors = errors(vcov(fit)),
  statistics = with(summary(fit), unname(c(r.squared, adj.r.squared, fstatistic[1]))),
  type_1 = classical(anova(fit)), type_2 = classical(Anova(fit)),
  type_3 = classical(Anova(summed, type = 3)[-1, ]),
  vif = unname(suppressMessages(vif(fit))[, 1]),
  joint = c(joint(vcov(fit)), joint(hc3)),
  hc3 = errors(hc3), hc3_type_2 = tests(Anova(fit, vcov. = hc3)),
  hc3_overall = waldtest(fit, vcov = hc3)$F[2],
  hc3_without_g = waldtest(fit, . ~ . - factor(g), vcov = hc3)$F[2],
  hc3_without_x = waldtest(fit, . ~ . - x, vcov = hc3)$F[2],
  by_wave = errors(vcovCL(fit, rows$wave, type = "HC1")),
  by_state = errors(vcovCL(fit, rows$state, type = "HC0")),
  two_way = unname(diag(vcovCL(fit, rows[c("g", "wave")], type = "HC0", cadjust = FALSE))),
  cr2 = unname(cbind(cr2$SE, cr2$df_Satt)),
  newey_west = errors(NeweyWest(plain, 3, prewhite = FALSE, adjust = TRUE)),
  influence = unname(cbind(hatvalues(fit), rstudent(fit), cooks.distance(fit))[1:50, ]),
  intervals = unname(predict(fit, rows[1:50, ], interval = "confidence")),
  breusch_pagan = unname(bptest(plain)$statistic),
  durbin_watson = with(dwtest(plain, alternative = "two.sided"), unname(c(statistic, p.value)))
), digits = I(14), auto_unbox = TRUE, na = "null"), "tests/oracles/long_factor_reference.json")
