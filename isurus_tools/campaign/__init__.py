"""Many runs at once, of a scenario or of recorded logs, on this machine's cores or a Dask cluster."""
