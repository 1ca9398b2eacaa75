"""Ridge, the lasso and the elastic net, solved on the sums."""
