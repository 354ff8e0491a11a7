"""Degrees of freedom: the cells that the MED can reach, less its parameters there."""

import functools
import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from .._utils.errors import TooLargeError
from .._utils.text import braces
from ..data import aligned
from ..solver import Factor, junction_tree
from .solving import Solution

_MOST_BAG_CELLS = 1 << 24  # in all the tables that counting the support needs


class Unknown(Exception):
    """The degrees of freedom cannot be established. The message says why."""


def degrees_of_freedom(solution: Solution) -> int:
    """The true df of the deviance, on the boundary too; raises `Unknown` rather than guess."""
    plan, masks, parameters = solution.plan, [], 0
    for atom, scope in enumerate(solution.scopes):
        try:
            support = solution.support(atom)
        except TooLargeError:
            support = None
        if support is None:
            names = braces(plan.decomposition.family.labels(scope), 8)
            raise Unknown(
                f"the atom {names} is too large to establish which cells are forced to zero"
            )
        parameters += support.dimension
        masks += [(tuple(scope[place] for place in local), mask) for local, mask in support.masks]
    # Both atoms on a link have counted the parameters of its separator.
    for separator, times in plan.links.items():
        if separator:
            cells = solution.source.probabilities(np.array([separator]))
            parameters -= times * (int(np.count_nonzero(cells)) - 1)
    return _count_cells(plan.sizes, masks) - 1 - parameters


def _count_cells(sizes: Sequence[int], masks: Sequence[Factor]) -> int:
    """The joint cells that every mask allows, in Python's integers, which do not overflow."""
    if not masks:
        return math.prod(sizes)
    bags = junction_tree(sizes, [scope for scope, _ in masks])
    shapes = [[sizes[variable] for variable in bag.scope] for bag in bags or ()]
    if bags is None or sum(map(math.prod, shapes)) > _MOST_BAG_CELLS:
        raise Unknown("the empty cells are too entangled to count those that remain")
    bag_of = {variable: number for number, bag in enumerate(bags) for variable in bag.summed}
    inbox: defaultdict[int, list[Factor]] = defaultdict(list)
    for scope, mask in masks:
        inbox[min(map(bag_of.__getitem__, scope))].append((scope, mask.astype(np.int8)))
    for number, (bag, shape) in enumerate(zip(bags, shapes, strict=True)):
        factors = (aligned(table, scope, bag.scope) for scope, table in inbox.pop(number, []))
        ways = functools.reduce(np.multiply, factors, np.ones(shape, dtype=object))
        summed = ways.sum(axis=tuple(range(len(bag.summed))))
        inbox[bag.parent].append((bag.separator, np.asarray(summed, dtype=object)))
    return math.prod(int(table.item()) for _, table in inbox[-1])
