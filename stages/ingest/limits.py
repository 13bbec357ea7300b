"""The most that a file may hold. docs/files.md lists these."""

TEXT_CHARACTERS = 100_000
ROW_CHARACTERS = 4_000_000
COLUMNS = 2_000
NESTING = 50
LABELS = 200
LABEL_CHARACTERS = 64

# Workbooks, JSON and XML documents are held whole. The other forms stream, at any size.
DOCUMENT_BYTES = 512 << 20

# Real text packs about 3 to 1. Below the allowance, any ratio passes.
UNPACKING_RATIO = 200
UNPACKING_ALLOWANCE_BYTES = 128 << 20
