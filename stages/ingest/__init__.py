"""Users' files in, and their tables back out."""
