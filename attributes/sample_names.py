"""Reading samples, marks and replicates from files' names."""

import re

from attributes.errors import InputError, listed

SEPARATORS = "-_. "
HISTONE_MARK = re.compile(r"H[1-4][AB]?K\d+(me[1-3]|ac|ub)|H2A\.?Z", re.I)
ACCESSION = re.compile(r"(GSM|[SED]R[RX])\d+|ENC[A-Z]{2}\w+")
ENCODE = re.compile(r"wgEncode(?:AwgTfbs{0}|{0}(?:Histone|Tfbs))({0})({0})".format("[A-Z][a-z0-9]*"))
"""As in wgEncodeBroadHistoneK562H3k4me3StdPk: a lab and an assay, and then the cell type and the mark."""

REPLICATE = re.compile(
    r"(?i:(?<![a-z])(?:bio)?rep(?:licate)?[-_ ]?|(?<=[-_. ])r)(\d{1,2})(?![0-9a-z])|(?<=[a-z0-9])Rep(\d{1,2})(?!\d)"
)
ASSAY = r"CTCF|DNase|ATAC|RAD21|SMC[13]|POL(?:R?2A?|II)|P300|EZH2|SUZ12|Input|IgG|WCE|WGBS|RRBS"
KNOWN_MARK = re.compile(rf"H[1-4][AB]?K\d|H2A\.?Z|{ASSAY}", re.I)
MARK_WORD = re.compile(rf"(?<![a-z0-9])(?:{HISTONE_MARK.pattern}|{ASSAY})(?![a-z0-9])", re.I)
PIPELINE_WORDS = re.compile(
    r"(?<![a-z0-9])(?:(?:GSM|[SED]R[RX])\d+|peaks?|summits|signal|sorted|dedup|markdup|filtered|bismark|mycpg|mlb|cln"
    r"|pval|fc|macs[23]?|chip(?:-?seq)?|seq|hg\d\d|mm\d\d?|chr\w{1,2}|treat_pileup|coverage)(?![a-z0-9])",
    re.I,
)

Pairs = list[tuple[str, str]]


def from_names(names: list[str]) -> Pairs:
    """Each name's sample and mark; or nothing if these are the marks of one sample. Refuses what could be either."""
    encode = [(match[1], match[2]) for match in map(ENCODE.match, names) if match]
    if len(encode) == len(names) and len({sample for sample, _ in encode}) > 1:
        return encode
    telling = telling_parts(names)
    grids = [*grids_of(names), *grids_of(telling)]
    for pairs in grids:
        samples, marks = zip(*pairs, strict=True)
        if known_share(marks) > known_share(samples):
            return pairs
    distinct = dict(zip(names, telling, strict=True))
    marks_in = {name: match[0].casefold() for name, part in distinct.items() if (match := HISTONE_MARK.search(part))}
    if repeated := [name for name, mark in marks_in.items() if [*marks_in.values()].count(mark) > 1]:
        raise unclear(f"{listed(repeated, 4)} name the same mark, so they cannot all be marks of one sample")
    if any(len(set(pairs)) == len({a for a, _ in pairs}) * len({b for _, b in pairs}) for pairs in grids):
        raise unclear(
            f"{listed(names, 4)} seem to be of several samples, but the names do not say which word is the mark"
        )
    return []


def unclear(problem: str) -> InputError:
    return InputError(f"tracks: {problem}. Say which sample each track is of with the read option sample.")


def telling_parts(names: list[str]) -> list[str]:
    """The names without accession numbers, and without the words that all of them have."""
    split = [re.split("[_ ]+", name) for name in names]
    shared = set(split[0]).intersection(*split)
    kept = ("_".join(word for word in words if word not in shared and not ACCESSION.fullmatch(word)) for words in split)
    return [part or name for part, name in zip(kept, names, strict=True)]


def grids_of(names: list[str]) -> list[Pairs]:
    """The ways to split off a first or last word as the sample, so that samples and marks both recur."""
    found = []
    for pattern in (r"(?P<sample>{word})[{apart}]+(?P<mark>.+)", r"(?P<mark>.+?)[{apart}]+(?P<sample>{word})"):
        # The narrowest word first, and then ones that may hold a dash or a dot, as HeLa-S3 does.
        for apart in (SEPARATORS, "_ "):
            matches = [re.fullmatch(pattern.format(word=f"[^{apart}]+", apart=apart), name) for name in names]
            pairs = [(match["sample"], match["mark"]) for match in matches if match]
            samples, marks = {sample for sample, _ in pairs}, {mark.casefold() for _, mark in pairs}
            if len(pairs) == len(names) and 1 < len(marks) < len(set(pairs)) > len(samples) > 1:
                found.append(pairs)
    return found


def known_share(names: tuple[str, ...]) -> float:
    return sum(bool(KNOWN_MARK.search(name)) for name in names) / len(names)


def proposed(names: list[str]) -> list[dict[str, str]]:
    """For each name, the sample, mark and replicate that it suggests, for a person to check."""
    rests, replicates = zip(*map(without_replicate, names), strict=True) if names else ((), ())
    found = [
        dict(zip(("sample", "mark", "replicate"), (*sample_and_mark(rest), replicate), strict=True))
        for rest, replicate in zip(rests, replicates, strict=True)
    ]
    # A number at the end is a replicate only where another name differs in nothing else, and one of them has 1.
    numbered: dict[tuple[str, str], list[tuple[dict[str, str], str]]] = {}
    for row in found:
        if not row["replicate"] and (match := re.fullmatch(r"(.*[a-z]{2}|.+(?=[-_. ]))[-_. ]?([1-9])", row["sample"])):
            numbered.setdefault((match[1], row["mark"]), []).append((row, match[2]))
    for (sample, _), rows in numbered.items():
        if {"1"} < {number for _, number in rows}:
            for row, number in rows:
                row |= {"sample": sample, "replicate": number}
    return [{field: value for field, value in row.items() if value} for row in found]


def without_replicate(name: str) -> tuple[str, str]:
    """The rest of a name, and the number of its replicate."""
    if not (match := REPLICATE.search(name)):
        return name, ""
    return f"{name[: match.start()]}_{name[match.end() :]}", str(int(match[1] or match[2]))


def sample_and_mark(name: str) -> tuple[str, str]:
    if encode := ENCODE.match(name):
        return encode[1], usual_spelling(re.sub(r"0\d{5}$", "", encode[2]))  # Broad adds its antibody's number.
    mark = MARK_WORD.search(name)
    rest = f"{name[: mark.start()]}_{name[mark.end() :]}" if mark else name
    words = re.sub(r"[-_. ]{2,}", "_", PIPELINE_WORDS.sub("", rest)).strip(SEPARATORS)
    return words, usual_spelling(mark[0]) if mark else ""


def usual_spelling(mark: str) -> str:
    """H3K4me3 for H3k4me3."""
    histone = re.fullmatch(r"(H[1-4][AB]?K\d+)(me[1-3]|ac|ub)", mark, re.I)
    return histone[1].upper() + histone[2].lower() if histone else mark
