"""The maxgap/minrun threshold, one observation at a time."""


def threshold_calls(starts, ends, passes, maxgap, minrun):
    runs = []
    for index in (index for index, passed in enumerate(passes) if passed):
        if runs and starts[index] - ends[runs[-1][1]] <= maxgap:
            runs[-1][1] = index
        else:
            runs.append([index, index])
    calls = [False] * len(passes)
    for first, last in runs:
        if ends[last] - starts[first] >= minrun:
            calls[first : last + 1] = [True] * (last - first + 1)
    return calls
