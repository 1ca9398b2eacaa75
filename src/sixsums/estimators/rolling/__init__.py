"""A fit for each window of some rows."""
