"""Tables whose columns have types: arrays, frames, Parquet and the files of statistical packages."""
