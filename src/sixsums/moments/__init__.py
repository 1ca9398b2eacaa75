"""The exact Gram matrix of a design. Only this folder sees the whole numbers that it is counted in."""
