"""A model's θ and its standard errors as a table, a labelled matrix and a graph."""

import math

import networkx as nx
import numpy as np
import pandas as pd
from scipy import special

from .._utils.errors import InputError, TooLargeError
from .codings import Coordinates

_MOST_MATRIX_ROWS = 1 << 13


def with_intervals(
    table: pd.DataFrame, errors: np.ndarray, df: float, confidence: float
) -> pd.DataFrame:
    """Return a table of θ with its errors, and the ends of Student's interval."""
    margin = special.stdtrit(df, (1 + confidence) / 2) * errors
    return table.assign(error=errors, low=table["value"] - margin, high=table["value"] + margin)


def as_matrix(theta: Coordinates) -> pd.DataFrame:
    """Return the coefficients of pairs as a symmetric matrix, with zeros where there are none."""
    arrays = theta.arrays()
    if any(len(names) > 2 for names in arrays):
        raise InputError(
            "A matrix holds pairs only, and this model has interactions of three or more "
            "variables. Its table of couplings has them all."
        )
    labels = {name: theta.labels(name) for name in theta.states}
    if all(len(states) <= 1 for states in labels.values()):
        index, widths = pd.Index(list(labels), tupleize_cols=False), [1] * len(labels)
    else:
        pairs = [(name, state) for name, states in labels.items() for state in states]
        index = pd.MultiIndex.from_tuples(pairs, names=["variable", "state"])
        widths = [len(states) for states in labels.values()]
    if len(index) > _MOST_MATRIX_ROWS:
        raise TooLargeError(
            f"The matrix would have {len(index):,} rows, and the limit is {_MOST_MATRIX_ROWS:,}. "
            "The model's table of couplings and its graph have no such limit."
        )
    ends = zip(labels, np.cumsum(widths), widths, strict=True)
    place = {name: slice(end - width, end) for name, end, width in ends}
    matrix = np.zeros((len(index), len(index)))
    for names, array in arrays.items():
        if len(names) == 2:
            one, other = place[names[0]], place[names[1]]
            matrix[one, other], matrix[other, one] = array, array.T
    return pd.DataFrame(matrix, index, index, copy=False)


def annotate(
    graph: nx.Graph, theta: Coordinates, errors: Coordinates | None, zero_sum: Coordinates
) -> nx.Graph:
    """Give a graph's nodes and edges their θ, its error, and each edge its strength."""
    graph.graph["coding"] = theta.coding
    for *names, attributes in [*graph.nodes(data=True), *graph.edges(data=True)]:
        attributes["theta"] = theta.get(names, math.nan)
        if errors is not None:
            attributes["theta_error"] = errors.get(names, math.nan)
        if len(names) == 2:
            attributes["strength"] = math.sqrt(np.mean(np.square(zero_sum.get(names, 0.0))))
    return graph
