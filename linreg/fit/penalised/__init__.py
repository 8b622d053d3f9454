"""Ridge, the lasso and the elastic net: the fitters, their results, and what those say."""
