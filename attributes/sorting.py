"""Text in the order that people expect, with replicate 2 before replicate 10."""

import re

WIDTH = 12
WHOLE_NUMBER = re.compile(r"(?<![\d.])\d+")


def by_numbers(text: str, numbers: re.Pattern[str] = WHOLE_NUMBER) -> tuple[str, str]:
    """A key for sorting, whatever the case. By default, digits after a point are decimals, so 0.25 comes before 0.5."""
    return numbers.sub(lambda digits: digits[0].zfill(WIDTH), text.casefold()), text
