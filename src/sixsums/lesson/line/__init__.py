"""The lesson for a line, written once for any data, as a template in the six sums."""
