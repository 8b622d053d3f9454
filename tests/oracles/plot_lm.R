# What R's plot.lm draws for mtcars. Run: Rscript tests/oracles/plot_lm.R
library(jsonlite)
pdf(NULL)

drawn <- new.env()
trace("text.default", quote(drawn$labels <- labels), print = FALSE, where = asNamespace("graphics"))

panel_of <- function(fit, which) {
  keep <- function(x, y, ...) {
    drawn$points <- list(x = unname(x), y = unname(y), smooth = lowess(x, y))
  }
  plot(fit, which = which, panel = keep, cook.levels = NULL)
  if (which == 2) drawn$points <- lapply(qqnorm(rstandard(fit), plot.it = FALSE), sort)
  c(drawn$points, list(labels = drawn$labels))
}

panels_of <- function(fit) {
  quartiles <- unname(quantile(rstandard(fit), c(0.25, 0.75)))
  list(panels = lapply(c(1, 2, 3, 5), panel_of, fit = fit), quartiles = quartiles)
}

smooth_of <- function(x, y) list(x = x, y = y, smooth = lowess(x, y))
ozone <- na.omit(airquality)

reference <- list(
  plain = panels_of(lm(mpg ~ disp, mtcars)),
  weighted = panels_of(lm(mpg ~ hp + qsec, mtcars, weights = wt)),
  small = panels_of(lm(mpg ~ wt, mtcars[1:9, ])),
  lowess = list(
    smooth_of(ozone$Solar.R, ozone$Ozone),
    smooth_of(mtcars$cyl, mtcars$mpg),
    smooth_of(c(rep(0, 9), 1, 2), mtcars$mpg[1:11])
  )
)
write_json(reference, "tests/oracles/plot_lm.json", digits = 13)
