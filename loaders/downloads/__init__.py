"""Public data by name: what there is, how each service gives it, and the cache."""
