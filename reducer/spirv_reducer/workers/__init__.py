"""Running tasks in other processes, on local cores or on a Dask cluster."""
