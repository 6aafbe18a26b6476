"""Questions and charts about sheets. The model writes one query, and DuckDB computes every figure."""
