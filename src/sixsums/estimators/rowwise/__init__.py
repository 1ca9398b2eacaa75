"""An estimate applied to rows, in the cheapest arithmetic whose error bound is met."""
