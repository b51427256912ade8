"""Simulated genomes and region sets, with or without shared likings."""

from dataclasses import replace

import numpy as np
import polars as pl

from analysis.engine.work import Work
from analysis.methods.simulation import smooth_noise
from attributes.attribute import Attribute
from attributes.build import from_frame
from attributes.genome import Genome
from attributes.layout import Layout
from attributes.track import Track

GC_STEP = 500


class World:
    """Chromosomes of one size. A position counts along all of them, end to end."""

    def __init__(self, seed, chroms=6, size=20_000_000):
        self.rng, self.size, self.total = np.random.default_rng(seed), size, chroms * size
        self.genome = Genome("world", {f"chr{number + 1}": size for number in range(chroms)})

    def frame(self, middles, lengths=400, **columns):
        middles = np.asarray(middles, np.int64) % self.total
        starts = np.clip(middles % self.size - lengths // 2, 0, self.size - lengths)
        chroms = pl.Series(list(self.genome.sizes)).gather(middles // self.size)
        return pl.DataFrame({"chrom": chroms, "start": starts, "end": starts + lengths, **columns})

    def peaks(self, name, middles, lengths=400):
        return from_frame(name, self.frame(middles, lengths), self.genome)

    def signal(self, name, values):
        step = self.total // len(values)
        rows = self.frame(np.arange(len(values)) * step + step // 2, step, value=values)
        return from_frame(name, rows, self.genome, "missing")

    def scattered(self, count):
        return self.rng.integers(0, self.total, count)

    def near(self, centres, count, spread):
        return self.rng.choice(centres, count) + self.rng.normal(0, spread, count).astype(np.int64)

    def clustered(self, count, clusters, spread=20_000):
        return self.near(self.scattered(clusters), count, spread)

    def smooth(self, name, step, width):
        return self.signal(name, smooth_noise(self.total // step, width, self.rng))

    def genes(self, sites):
        """Start sites with strands."""
        rows = self.frame(sites, 1, strand=self.rng.choice(["+", "-"], len(sites))).sort("chrom", "start")
        return replace(self.peaks("genes", sites, 1), table=rows.with_columns(value=1.0).lazy())

    def dna(self, width=10):
        """DNA whose GC content drifts over `width` steps of `GC_STEP`, and that content in each step."""
        gc = np.clip(0.42 + 0.07 * smooth_noise(self.total // GC_STEP, width, self.rng), 0.2, 0.8)
        strong = self.rng.random((len(gc), GC_STEP), np.float32) < gc[:, None]
        codes = np.array([0, 3, 1, 2], np.uint8)[2 * strong.ravel() + self.rng.integers(0, 2, self.total, np.uint8)]
        count = len(self.genome.sizes)
        track = Track(np.zeros(count, np.int64), np.full(count, self.size), np.arange(count) * float(self.size))
        spans = {chrom: (number, number + 1) for number, chrom in enumerate(self.genome.sizes)}
        return Attribute("dna", "sequence", "missing", track, spans, self.genome, dna=codes, measure="gc"), gc

    def liking(self, weights, count):
        """Positions drawn by the weights of even steps."""
        step = self.total // len(weights)
        return self.rng.choice(len(weights), count, p=weights / weights.sum()) * step + self.rng.integers(
            0, step, count
        )


def work_on(attributes, folder, seed=0, threads=None, **masks):
    work = Work(seed, threads, folder, lambda *_: None)
    work.layout = Layout(attributes, **masks)
    return work
