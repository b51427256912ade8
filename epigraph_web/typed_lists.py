"""Lists as people type them into one line of a form."""

import re

from analysis.engine.params import Option

BETWEEN_LENGTHS = r"[,;]?\s+(?![kKmM]?b)|;|,(?!\d{3}\b)|(?<=\d{4}),"  # but not within "5 kb" or "10,000"
ONE_OR_SEVERAL = r"\d{2,3}(,\d{3})*,[1-9]\d\d(,\d{3})*"


def items_in(line: str, option: Option) -> list[str]:
    """Names may hold spaces, if commas stand between them."""
    by_commas = option.is_spaced or re.search("[,;]", line)
    between = BETWEEN_LENGTHS if option.type is int else r"\s*[,;]\s*" if by_commas else r"\s+"
    return list(filter(None, re.split(between, line)))


def as_line(items: list, option: Option) -> str:
    """What `items_in` takes apart again."""
    line = ", ".join(map(str, items))
    return f"{line}," if len(items) == 1 and " " in line and not option.is_spaced else line


def ambiguities(items: list[str], option: Option) -> list[str]:
    """The fault, if a comma in a number may part thousands or lengths, as in 100,200."""
    both = [item for item in items if option.type is int and re.fullmatch(ONE_OR_SEVERAL, item)]
    return [
        f"{option.name}: is {item} one length or several? Write {item.replace(',', '')}, or {item.replace(',', ', ')}."
        for item in both[:1]
    ]
