"""One fold over the rows, on threads or a Dask cluster."""
