"""Long names in figures. They are cut only where they do not differ."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

TOKEN = re.compile(r"[^\W_](?:(?!(?<=[a-z])[A-Z])[^\W_]){0,11}[\W_]{0,3}|.", re.S)
"""A word with the signs after it. A capital after a small letter begins one, as in H1hescSuz12."""
WIDTH, WIDE = 32, 44
"""The letters of a name: usually, and beside bars that have the whole page."""


class Name(str):
    """A name that is cut by itself. When its figure is written, it is cut again in view of the figure's other names."""

    whole: str
    width: int


def shortened(text: str, width: int = WIDTH) -> str:
    """Cut in the middle, since names tend to differ at one end."""
    whole = text.whole if isinstance(text, Name) else text
    name = Name(whole if len(whole) <= width else f"{whole[: width // 2]}…{whole[1 - width // 2 :]}")
    name.whole, name.width = whole, width
    return name


def distinct(names: Sequence[str], width: int) -> list[str]:
    """The names within `width`, or as much longer as it takes to keep the words in which they differ."""
    unique = list(dict.fromkeys(names))
    if all(len(name) <= width for name in unique):
        return [str(name) for name in names]
    split = [TOKEN.findall(name) for name in unique]
    having = Counter(word for words in split for word in set(words))
    forwards, backwards = forks(split), forks([words[::-1] for words in split])
    cut = {}
    for name, words, ahead, behind in zip(unique, split, forwards, backwards, strict=True):
        kept = ahead | {len(words) - 1 - index for index in behind}
        # The room that is left goes to the rarest words, and among those to the ends.
        for index in sorted(range(len(words)), key=lambda at: (having[words[at]], min(at, len(words) - 0.5 - at))):
            if len(with_gaps(words, kept | {index})) <= width:
                kept.add(index)
        cut[name] = name if len(name) <= width else with_gaps(words, kept) if kept else str(shortened(name, width))
    shared = Counter(cut.values())
    return [cut[name] if shared[cut[name]] == 1 else str(name) for name in names]


def forks(split: list[list[str]]) -> list[set[int]]:
    """For each name, the places at which it parts from another that began alike."""
    following = defaultdict(set)
    for words in split:
        for index, word in enumerate([*words, ""]):
            following[tuple(words[:index])].add(word)
    return [{index for index in range(len(words)) if len(following[tuple(words[:index])]) > 1} for words in split]


def with_gaps(words: list[str], kept: set[int]) -> str:
    return "".join(word if at in kept else "…" if at - 1 in kept or not at else "" for at, word in enumerate(words))
