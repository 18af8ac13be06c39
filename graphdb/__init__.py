"""The store: workspace tables, names, the graph's schema and queries, and its two engines."""
