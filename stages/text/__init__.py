"""Cleaning and truncation, shared by the warehouse, training and scoring."""
