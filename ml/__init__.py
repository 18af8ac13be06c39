"""Pulls subgraphs and cohorts from the store, fits models and returns their tables."""
