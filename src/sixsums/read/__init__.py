"""Files, frames and arrays, read as batches of columns."""
