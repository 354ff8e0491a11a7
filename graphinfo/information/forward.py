"""The forward problem: the exact model that has a given θ."""

import functools
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from ..data import NATS_PER_BIT, Scope, States, aligned, check_table_size, entropies
from ..solver import CLOSED_FORM, FULL_TABLE, Basis, Factor, Joined, Piece, Route, Table
from ..structure import Family
from .model import Model
from .planning import make_plan

_LOWEST_LOG, _NEGLIGIBLE_LOG = -700.0, -35.0


def model_from_theta(
    family: Family,
    theta: Mapping[tuple[Hashable, ...], np.ndarray | float],
    states: Mapping[Hashable, States],
) -> Model:
    """The model with log P = Σ θ·(its indicators) − ψ, for θ that are finite.

    Each key of `theta` must lie inside one of the family's marginals. Its value has one axis for
    each of the key's variables, over the states after the first; a number fills all of them.
    """
    sizes = [len(states[name]) for name in family.variables]
    plan = make_plan(family, sizes, "exact", has_options=False)
    tree = plan.decomposition.atom_tree
    scopes = [tuple(v for v in atom if sizes[v] > 1) for atom in tree.atoms]
    separators = [tuple(v for v in separator if sizes[v] > 1) for separator in tree.separators]
    home = {v: number for number, atom in reversed(list(enumerate(scopes))) for v in atom}
    potentials: list[list[Factor]] = [[] for _ in scopes]
    for names, values in theta.items():
        scope = tuple(family.index[name] for name in names)
        if not np.isfinite(values).all() or not family.is_saturated(scope):
            raise ValueError(f"θ for {names!r} must be finite, and on one of the graph's cliques.")
        if all(variable in home for variable in scope):
            table = np.zeros([sizes[variable] for variable in scope])
            table[(slice(1, None),) * len(scope)] = values
            potentials[max(map(home.__getitem__, scope))].append((scope, table))

    def log_marginal(piece: Piece, atom: int, onto: Scope) -> np.ndarray:
        table = piece.marginal(tuple(map(scopes[atom].index, onto)))
        return np.log(np.maximum(table, np.finfo(float).tiny))

    # Leaves to root, each atom tells its parent what its branch makes of their separator.
    sent: dict[int, np.ndarray] = {}
    for atom in reversed(range(1, len(scopes))):
        if separator := separators[atom]:
            piece = _atom(plan.routes[atom], scopes[atom], potentials[atom])[0]
            sent[atom] = log_marginal(piece, atom, separator)
            potentials[tree.parents[atom]].append((separator, sent[atom]))
    # Root to leaves, each hears the rest.
    pieces: list[Piece] = []
    entropy = 0.0
    for atom, (parent, separator) in enumerate(zip(tree.parents, separators, strict=True)):
        if separator:
            logs = log_marginal(pieces[parent], parent, separator)
            if (logs[sent[atom] < _LOWEST_LOG] > _NEGLIGIBLE_LOG).any():
                raise ValueError(
                    "These θ set states over e⁷⁰⁰ apart, which is past floating point. "
                    "Scale them down."
                )
            potentials[atom].append((separator, logs - sent[atom]))
            entropy -= entropies(np.exp(logs).ravel())
        piece, atom_entropy = _atom(plan.routes[atom], scopes[atom], potentials[atom])
        pieces.append(piece)
        entropy += atom_entropy
    assemble = functools.partial(Joined, sizes, scopes, tree.parents, pieces)
    ordered = {name: tuple(states[name]) for name in family.variables}
    return Model(ordered, plan, float(entropy) / NATS_PER_BIT, 0.0, 0.0, assemble)


def _atom(route: Route, scope: Scope, potentials: Sequence[Factor]) -> tuple[Piece, float]:
    """The distribution ∝ exp Σ potentials on one atom, and its entropy in nats."""
    if route.name in (CLOSED_FORM, FULL_TABLE):
        check_table_size(route.sizes)
        energies = np.zeros(route.sizes)
        for variables, table in potentials:
            energies += aligned(table, variables, scope)
        weights = np.array(np.exp(energies - energies.max()))
        weights /= weights.sum()
        return Table(weights), float(entropies(weights.ravel()))
    assert route.basis is not None
    theta, kernel = _coefficients(route.basis, scope, potentials), route.kernel([])
    point = kernel.evaluate(theta[None], np.arange(1))
    return kernel.piece(theta), float(point.log_z[0] - theta @ point.moments[0])


def _coefficients(basis: Basis, scope: Scope, potentials: Sequence[Factor]) -> np.ndarray:
    cells = np.zeros(basis.n_cells)
    holding = defaultdict(list)
    for local, table in basis.tables(cells):
        marginal = [scope[place] for place in local]
        for variable in marginal:
            holding[variable].append((marginal, table))
    for variables, values in potentials:
        candidates = min((holding[variable] for variable in variables), key=len)
        marginal, table = next(pair for pair in candidates if set(variables) <= set(pair[0]))
        table += aligned(values, variables, marginal)
    return basis.theta(cells)
