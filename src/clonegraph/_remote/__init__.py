"""Beyond one machine: Dask clusters and SPARQL servers."""
