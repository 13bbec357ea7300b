"""Labelling: which texts to ask a person about, and the page and spreadsheet that ask."""
