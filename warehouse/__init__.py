"""Parquet files under DuckDB views. The only code that knows where data lies."""
