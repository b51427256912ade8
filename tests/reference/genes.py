"""What a region lies in, base by base."""


def context(region, genes):
    """A region is (start, end), and a gene (start, end, strand, exons)."""
    bases = set(range(*region))
    sites = [start if strand == "+" else end - 1 for start, end, strand, _ in genes]
    if any(abs(base - site) <= 1000 for base in bases for site in sites):
        return "promoter"
    if any(bases & set(range(*exon)) for *_, exons in genes for exon in exons):
        return "exon"
    return "intron" if any(bases & set(range(start, end)) for start, end, *_ in genes) else "intergenic"
