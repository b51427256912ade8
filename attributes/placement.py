"""Bring attributes onto one assembly, with one spelling for each chromosome."""

from dataclasses import replace

import polars as pl

from attributes.assembly import in_order, require_lengths, require_same_lengths
from attributes.attribute import Attribute
from attributes.build import in_genome_order
from attributes.errors import InputError
from attributes.genome import Genome, is_built_in, is_mitochondrial
from attributes.rows import Rows
from attributes.track import Track


def on_genome(attribute: Attribute, genome: Genome) -> Attribute:
    """Apply a genome to an attribute that was read without it, by the same rules as when reading."""
    if attribute.genome and (attribute.genome is genome or attribute.genome.sizes == genome.sizes):
        return attribute
    if attribute.genome and is_built_in(attribute.genome) and is_built_in(genome):
        raise InputError(
            f"{attribute.name} is on {attribute.genome.name}, not {genome.name}. Tracks of different assemblies cannot "
            "be combined: lift one over first."
        )
    require_lengths(attribute.sizes, genome, attribute.name)
    names = genome.resolve(attribute.fragments.origins if attribute.fragments else attribute.spans)
    for chrom, ours in names.items() if attribute.kind == "sequence" else ():
        if attribute.last_bases[chrom] > genome.sizes[ours] and not is_mitochondrial(chrom):
            raise InputError(f"{attribute.name}: {chrom} is longer than in {genome.name}. Is this another assembly?")
    if all(chrom in names and last <= genome.sizes[names[chrom]] for chrom, last in attribute.last_bases.items()):
        return reordered(renamed(replace(attribute, header_sizes={}), names), genome)
    rows = Rows(attribute.name, [attribute.frame(reads=True)])
    rows.place(genome)
    origins = rows.onto_axis()
    spans = rows.off_axis(track := Track(rows.starts, rows.ends, rows.values), origins, genome)
    table, foreign = attribute.table, rows.foreign
    if table is not None:
        foreign = table.select((~pl.col("chrom").is_in(list(names))).sum()).collect().item()
        table = table.with_columns(pl.col("chrom").replace_strict(names, default=None)).drop_nulls("chrom")
        table = table.with_columns(pl.col("end").clip(None, pl.col("chrom").replace_strict(genome.sizes)))
        table = in_genome_order(table.collect(), list(spans)).lazy()
    return replace(
        attribute,
        track=track,
        spans=spans,
        genome=genome,
        table=table,
        foreign_rows=attribute.foreign_rows + foreign,
        site_reads=rows.reads,
        fragments=attribute.fragments and attribute.fragments.renamed(names),
        remarks=(*attribute.remarks, *rows.notes),
    )


def reordered(attribute: Attribute, genome: Genome) -> Attribute:
    """An attribute that lies within the genome and has its names, in the genome's order."""
    spans, table = in_order(attribute.spans, genome), attribute.table
    if table is not None and list(spans) != list(attribute.spans):
        table = in_genome_order(table.collect(), list(spans)).lazy()
    return replace(attribute, spans=spans, genome=genome, table=table)


def harmonise(attributes: list[Attribute], genome: Genome | None = None) -> list[Attribute]:
    """The same attributes, fit to be combined. One attribute's genome holds for all."""
    genomes = [genome, *(attribute.genome for attribute in attributes)]
    if shared := next(filter(None, genomes), None):
        return [on_genome(attribute, shared) for attribute in attributes]
    known: dict[str, int] = {}
    lengths: dict[str, int] = {}
    result = []
    for attribute in attributes:
        chroms = [*attribute.spans, *attribute.header_sizes]
        names = {name: name for name in chroms} | Genome("", known).resolve(chroms)
        if len(set(names.values())) < len(names):
            names = {name: name for name in chroms}
        stated = {name: names[name] for name in attribute.sizes}
        require_same_lengths(attribute.name, attribute.sizes, "another input", lengths, stated)
        known |= dict.fromkeys(names.values(), 0)
        lengths |= {names[name]: size for name, size in attribute.sizes.items()}
        result.append(renamed(attribute, names))
    for attribute in result:
        for chrom, last in attribute.last_bases.items():
            if chrom in lengths and last > lengths[chrom] and attribute.on(chrom).starts[-1] >= lengths[chrom]:
                raise InputError(
                    f"{attribute.name} has rows past {chrom}:{lengths[chrom]:,}, where another input's header ends the "
                    "chromosome. Is this another assembly?"
                )
    return result


def spelt_as(attribute: Attribute, sizes: dict[str, int], genome: Genome | None) -> Attribute:
    """With its chromosomes named as in `sizes`, or in the genome that those are from. No row is checked or dropped."""
    if attribute.spans.keys() <= sizes.keys() or (genome and attribute.genome is genome):
        return attribute
    found = (genome or Genome("", sizes)).resolve(attribute.spans)
    return renamed(attribute, {chrom: found.get(chrom, chrom) for chrom in [*attribute.header_sizes, *attribute.spans]})


def renamed(attribute: Attribute, names: dict[str, str]) -> Attribute:
    if all(old == new for old, new in names.items()):
        return attribute
    table = attribute.table
    return replace(
        attribute,
        spans={names[chrom]: span for chrom, span in attribute.spans.items()},
        header_sizes={names[chrom]: size for chrom, size in attribute.header_sizes.items()},
        table=None if table is None else table.with_columns(pl.col("chrom").replace(names)),
        fragments=attribute.fragments and attribute.fragments.renamed(names),
    )
