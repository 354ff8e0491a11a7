"""`modules`: from data to the groups of variables that recur."""

from collections.abc import Hashable

import numpy as np

from .._utils.errors import InputError, check_known
from .._utils.progress import progress
from .._utils.types import Seed
from ..data import Distribution, dense
from ..information.design import FEWEST_UNITS, Design, UnknownDependence, design_of
from ..information.model import Model
from ..information.source import DataLike, as_source, prepare
from ..structure import Family, GraphLike, as_family
from .accounting import Accounts
from .correlations import Correlations, check_size, correlate_model, correlate_rows
from .dendrogram import Dendrogram, cluster, divide
from .partition import Findings, Modules

_SPLITS_IN_HALF = 20


def modules(
    data: DataLike,
    graph: "GraphLike | None" = None,
    *,
    given: Hashable | None = None,
    rng: Seed = None,
) -> Modules:
    """Return the groups of variables that recur in the data, or the reason why there are none.

    Pairs are weighted by their direct dependence, and the variables are clustered into a tree. A
    division is kept if little weight crosses it, if it follows a seam, and if its parts recur in
    disjoint halves of the data. Halves keep trials and stretches of a series whole. Nothing is
    fitted until bits are asked for.

    Parameters
    ----------
    data : Distribution, Model, DataFrame, array or sparse matrix
        Discrete variables with any states, ordered or not.
    graph : networkx.Graph or list of sets of variables, optional
        The variables to group and the pairs that count. By default, all pairs of all variables.
    given : hashable, optional
        The name of a discrete covariate, such as a stimulus. Only the dependence that remains
        within its levels counts.
    rng : int or numpy.random.Generator, optional
        The seed for the halves, and for any bits that must be estimated by sampling.

    Returns
    -------
    Modules
        The partition, its verdict, its stability, its nested levels and its bits.

    Raises
    ------
    TooLargeError
        Past 4,000 binary variables, where one with k states counts as k − 1.

    References
    ----------
    Pons and Latapy (2005), Computing communities in large networks using random walks.
    Newman (2003), Mixing patterns in networks, Physical Review E 67, 026126.
    Hennig (2007), Cluster-wise assessment of cluster stability, Computational Statistics & Data
    Analysis 52, 258–271.

    Examples
    --------
    >>> import graphinfo as gi
    >>> couplings = dict.fromkeys([(0, 1), (0, 2), (1, 2), (3, 4), (3, 5), (4, 5)], 0.4)
    >>> samples = gi.examples.ising(0, couplings | {(2, 3): 0.1}).sample(2000, rng=0)
    >>> sorted(map(sorted, modules(samples, rng=0).modules))
    [[0, 1, 2], [3, 4, 5]]
    """
    generator = np.random.default_rng(rng)
    source, family = _prepare(data, graph, given)
    check_size(tuple(len(source.states[name]) for name in family.variables))
    is_edge = np.zeros((len(family.variables),) * 2, bool)
    for position, neighbours in enumerate(family.neighbours):
        is_edge[position, list(neighbours)] = True

    design, doubt = None, None
    if isinstance(source, Model):
        correlations = correlate_model(source, family.variables, is_edge)
    else:
        grouped = source.select(family.variables)
        design, doubt = _find_design(grouped)
        strata = None
        if given is not None:
            grouped, strata = _split_covariate(source, family, given)
        correlations = correlate_rows(grouped, design, strata, is_edge, generator)

    weights = correlations.weights()
    dependent = np.flatnonzero(correlations.find_dependent(generator))
    division, reason = None, "No variable depends on another by more than chance would give."
    if len(dependent) > 1:
        halves = [] if design is None else _cluster_halves(correlations, dependent, generator)
        division, reason = divide(weights[np.ix_(dependent, dependent)], halves)
    accounts = Accounts(source, family, weights, given, int(generator.integers(1 << 63)))
    assumption = "" if design is None else design.assumption
    findings = Findings(accounts, dependent, division, doubt or reason, assumption, bool(doubt))
    return Modules(findings, findings.n_splits)


def _prepare(
    data: DataLike, graph: "GraphLike | None", given: Hashable | None
) -> tuple[Distribution | Model, Family]:
    """Return the data, with any covariate, and the graph on the variables to be grouped."""
    if given is None:
        source, family = prepare(data, graph, None)
    else:
        names = None if graph is None else as_family(graph, None).variables
        if names is not None and given in names:
            raise InputError(f"names {given!r}, which must not be in the graph.", option="given")
        source = as_source(data, None if names is None else [*names, given])
        check_known([given], source.variables, "the data")
        if isinstance(source.data, Model):
            raise InputError("needs data, not a model. Draw samples from it.", option="given")
        others = [name for name in source.variables if name != given]
        family = prepare(source.data.select(others), graph, None)[1]
    if not family.variables:
        raise InputError("There are no variables to group.")
    return source.data, family


def _split_covariate(
    data: Distribution, family: Family, given: Hashable
) -> tuple[Distribution, np.ndarray]:
    """Return the variables to be grouped, and the covariate's level in each of their rows."""
    by_row = data.take_rows(slice(None))  # a joint table would sum over the covariate
    levels = dense(by_row.store.rows.codes[[data.index[given]]])[0]
    return by_row.select(family.variables), levels.astype(np.intp)


def _find_design(data: Distribution) -> tuple[Design | None, str | None]:
    """Return the data's independent units, or else why recurrence cannot be judged."""
    if data.n is None:
        return None, None
    if data.n < FEWEST_UNITS:
        return None, f"With fewer than {FEWEST_UNITS} samples, no group can be shown to recur."
    try:
        return design_of(data, ()), None
    except UnknownDependence as error:
        return None, str(error)


def _cluster_halves(
    correlations: Correlations, dependent: np.ndarray, rng: np.random.Generator
) -> list[tuple[Dendrogram, Dendrogram]]:
    """Return the trees of the two halves of each of several random splits of the data."""

    def tree_of(is_used: np.ndarray) -> Dendrogram:
        return cluster(correlations.weights(is_used)[np.ix_(dependent, dependent)])

    signs = [correlations.random_signs(rng) for _ in range(_SPLITS_IN_HALF)]
    return [(tree_of(sign > 0), tree_of(sign < 0)) for sign in progress("Halves", signs)]
