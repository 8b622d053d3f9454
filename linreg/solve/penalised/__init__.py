"""Ridge, the lasso and the elastic net, solved to a certified optimum."""
