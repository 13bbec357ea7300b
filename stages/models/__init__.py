"""Encoders, heads, the variant table and the saved form of a model."""
