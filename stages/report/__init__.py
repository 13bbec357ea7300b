"""The report on a topic."""
