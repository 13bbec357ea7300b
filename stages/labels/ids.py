"""A text's id in a page or a spreadsheet, where a 64-bit number would be rounded."""

# The letter keeps Excel from reading an id such as 123e45 as a number.
PATTERN = r"^t[0-9a-f]{16}$"


def written(text_id: int) -> str:
    return f"t{text_id:016x}"


def parsed(id: str) -> int:
    return int(id[1:], 16)
