"""What the functions with several results return."""

from typing import NamedTuple

from ndfuse._core import Array


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


class TopKResult(NamedTuple):
    values: Array
    indices: Array


class HistogramResult(NamedTuple):
    hist: Array
    bin_edges: Array
