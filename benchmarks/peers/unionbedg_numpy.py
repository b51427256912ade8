"""Windowed correlation as users script it: `bedtools unionbedg`, then cumulative sums in numpy.

Arguments: window sizes joined by commas, then the bedGraph files. Prints each pair's r and the mean r of its
largest windows, without the short ones at the ends of chromosomes.
"""

import json
import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd


def pearson(w, x, y, xx, yy, xy):
    return (xy - x * y / w) / np.sqrt((xx - x * x / w) * (yy - y * y / w))


sizes, paths = [int(size) for size in sys.argv[1].split(",")], sys.argv[2:]
with subprocess.Popen(["bedtools", "unionbedg", "-i", *paths], stdout=subprocess.PIPE) as union:
    table = pd.read_csv(union.stdout, sep="\t", header=None, dtype={0: "category"})
chromosomes = [rows.drop(columns=0).to_numpy().T for _, rows in table.groupby(0, observed=True)]
answers = []
for a, b in combinations(range(len(paths)), 2):
    totals, windows = np.zeros(6), {size: [] for size in sizes}
    for start, end, *values in chromosomes:
        x, y, edges = values[a], values[b], np.append(start[0], end)
        sums = [np.append(0, np.cumsum((end - start) * term)) for term in (1, x, y, x * x, y * y, x * y)]
        totals += [column[-1] for column in sums]
        for size in sizes:
            left = np.arange(0, end[-1] - size + 1, size // 2)
            with np.errstate(all="ignore"):
                windows[size].append(
                    pearson(*(np.interp(left + size, edges, s) - np.interp(left, edges, s) for s in sums))
                )
    largest = np.concatenate(windows[max(sizes)])
    answers.append([pearson(*totals), largest[np.isfinite(largest)].mean()])
print(json.dumps(answers))
