"""Comparisons of variants over seeds or folds, and the experiments of the papers."""
