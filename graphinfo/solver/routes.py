"""Choosing the cheapest exact route for an atom, from its shape alone."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..data import Scope, Shape
from . import blocked, junction, sampling, table, threeway
from .basis import Basis
from .curvature import MOST_HESSIAN_FEATURES
from .elimination import Bag, junction_tree
from .factors import Factor
from .kernel import Cost, Kernel, namespace

CLOSED_FORM, FULL_TABLE, DENSE = "closed form", "full table", "dense"
JUNCTION_TREE, SAMPLING = "junction tree", "sampling"

MOST_BATCHED_FEATURES = 130
_MOST_HESSIAN_MEMORY = 2e9
_ALWAYS_TABLE_CELLS = 1 << 12
_MOST_DENSE_CELLS = 1 << 62


@dataclass(frozen=True, eq=False)
class Route:
    """How atoms of one shape are solved, and roughly what one costs on two cores or a GPU."""

    name: str
    sizes: Shape
    seconds: float
    memory: float
    marginals: Sequence[Scope] = ()
    basis: Basis | None = None
    cost: Cost = field(default=Cost(0, 0, 0))
    bags: Sequence[Bag] = ()
    device: str = "cpu"

    @property
    def label(self) -> str:
        return self.name if self.device == "cpu" else f"{self.name} on {self.device}"

    def kernel(self, masks: Sequence[Factor]) -> Kernel:
        """The kernel of an exact route. Only a full table does without `masks`."""
        assert self.basis is not None
        if self.name == JUNCTION_TREE:
            return junction.JunctionKernel(self.basis, masks, self.bags)
        if self.name == DENSE:
            dense = threeway.ThreeWayKernel if self.basis.order <= 2 else blocked.BlockedKernel
            return dense(self.basis, masks, namespace(self.device))
        return table.TableKernel(self.basis)


def hessian_price(cost: Cost, n_features: int) -> float:
    """A Hessian and its factorisation, in evaluations; infinite if it is too large to hold."""
    if n_features > MOST_HESSIAN_FEATURES or cost.hessian_memory > _MOST_HESSIAN_MEMORY:
        return math.inf
    seconds = cost.hessian_seconds + 1e-8 * n_features**2 + 1e-11 * n_features**3
    return seconds / (cost.seconds + 1e-4)


def closed_form(sizes: Shape) -> Route:
    return Route(
        CLOSED_FORM, sizes, 1e-6, 16.0 * min(math.prod(sizes), 1 << 22), [tuple(range(len(sizes)))]
    )


def sampling_route(sizes: Shape, marginals: tuple[Scope, ...]) -> Route:
    """The route of an estimate, for a pairwise model. It has a limit of its own."""
    pairs = [(scope[0], scope[1]) for scope in marginals if len(scope) == 2]
    sampling.check_size(sizes, pairs)
    seconds, memory = sampling.cost(sizes, pairs)
    return Route(SAMPLING, sizes, seconds, memory, marginals, Basis(sizes, marginals))


def exact_routes(sizes: Shape, marginals: tuple[Scope, ...], device: str) -> list[Route]:
    """The exact routes that could solve this model, quickest first."""
    cells = math.prod(sizes)
    if cells <= _ALWAYS_TABLE_CELLS:
        return [_small_route(sizes, marginals)]
    is_complete = len(marginals) == math.comb(len(sizes), len(marginals[0]))
    is_complete = is_complete and len(set(map(len, marginals))) == 1 < len(marginals[0])
    bags = None if is_complete else junction_tree(sizes, marginals)
    if bags is None and cells > _MOST_DENSE_CELLS:
        return []
    basis = Basis(sizes, marginals)
    routes = []
    if bags is not None:
        routes.append(_route(JUNCTION_TREE, marginals, basis, junction.cost(basis, bags), bags))
    if cells <= _MOST_DENSE_CELLS:
        cost = threeway.cost(sizes, device) if basis.order <= 2 else blocked.cost(basis, device)
        routes.append(_route(DENSE, marginals, basis, cost, device=device))
        if device == "cpu":
            routes.append(_route(FULL_TABLE, marginals, basis, table.cost(sizes)))
    return sorted(routes, key=lambda route: route.seconds)


@functools.lru_cache(maxsize=1024)
def _small_route(sizes: Shape, marginals: tuple[Scope, ...]) -> Route:
    return _route(FULL_TABLE, marginals, Basis(sizes, marginals), table.cost(sizes))


def _route(
    name: str,
    marginals: Sequence[Scope],
    basis: Basis,
    cost: Cost,
    bags: Sequence[Bag] = (),
    device: str = "cpu",
) -> Route:
    price = hessian_price(cost, basis.n_features)
    # Proportional steps alone converge quickly where marginals overlap little, as on a lattice.
    without_hessian = 12 * min(float(np.mean(basis.memberships)), 200) + 10
    evaluations = min(15 + 5 * price, without_hessian)
    memory = cost.memory + 200.0 * basis.n_cells
    if 15 + 5 * price < without_hessian:
        memory += cost.hessian_memory + 48.0 * basis.n_features**2
    seconds = evaluations * (cost.seconds + 2e-8 * basis.n_cells)
    if name == FULL_TABLE and basis.n_features <= MOST_BATCHED_FEATURES:
        seconds = 1e-7 * math.prod(basis.sizes) + 2e-7 * basis.n_features**2  # calls are shared
    return Route(name, basis.sizes, seconds, memory, marginals, basis, cost, bags, device)
