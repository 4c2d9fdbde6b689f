"""Runs actions on the workers of a Dask cluster. Only this package imports Dask, and late."""
