"""How good a model is, and whether it beats the champion."""
