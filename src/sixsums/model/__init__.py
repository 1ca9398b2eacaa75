"""From a formula and batches of columns to the sums that the formula needs, and from those to XᵀX."""
