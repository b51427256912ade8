"""A correlation matrix as a user would script it: exact bin means from pybigtools, on two processes.

Arguments: the bin size, then the bigWig files. Prints the matrix.
"""

import json
import sys
from multiprocessing import Pool

import numpy as np
import pybigtools

size, paths = int(sys.argv[1]), sys.argv[2:]


def means(path):
    file = pybigtools.open(path)
    parts = []
    for chrom, length in sorted(file.chroms().items()):
        bins, rest = divmod(length, size)
        parts.append(file.values(chrom, 0, bins * size, bins=bins, exact=True, fillna=None))
        if rest:
            parts.append(file.values(chrom, bins * size, length, bins=1, exact=True, fillna=None))
    return np.concatenate(parts)


if __name__ == "__main__":
    with Pool(2) as pool:
        print(json.dumps(np.corrcoef(pool.map(means, paths)).tolist()))
