"""Commands: each parses its arguments, calls one function and prints. Imports are lazy."""
