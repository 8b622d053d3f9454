"""From the rows to the coefficients: moments, and the solvers that work on them."""
