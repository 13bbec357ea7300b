"""Prefect flows: the order of the stages, their retries, and what the Prefect UI shows."""
