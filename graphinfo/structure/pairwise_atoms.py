"""Atoms at order 2, from one depth-first search, in near-linear time and with no recursion.

The ends of an edge are always ancestor and descendant in the search tree, so a separating edge
(a, b), with a above b, can cut the root off from only two kinds of side:

- the subtree of a child of b, when it is joined to no ancestors but a and b;
- the stretch of the tree strictly between a and b, with all that hangs from it.

These are the two types of separation pair of Hopcroft and Tarjan ("Dividing a graph into
triconnected components", SIAM Journal on Computing 2, 1973), but only those that are edges are
sought. Sides nest, and each vertex goes to the innermost side that holds it.

Below, vertices are numbered in the order visited, so an ancestor has the smaller number.
"""

from bisect import bisect_left, bisect_right

from .adjacency import Adjacency

NONE = -1


def pairwise_atoms(neighbours: Adjacency) -> list[list[int]]:
    """Return the atoms at order 2. Each meets all those before it within a single one."""
    visited, parent, above = _search(neighbours)
    nearest = _nearest_ancestors(parent, above)
    hanging, stretches = _sides(parent, above, nearest)
    atoms = _assign(parent, nearest, hanging, stretches)
    return [[visited[vertex] for vertex in atom] for atom in atoms]


def _search(neighbours: Adjacency) -> tuple[list[int], list[int], list[list[int]]]:
    """Return the order of visits, and each vertex's parent and other adjacent ancestors."""
    number = [NONE] * len(neighbours)
    visited: list[int] = []
    parent: list[int] = []
    above: list[list[int]] = []
    stack = list(range(len(neighbours) - 1, -1, -1))
    while stack:
        vertex = stack.pop()
        if number[vertex] != NONE:
            continue
        number[vertex] = len(visited)
        visited.append(vertex)
        ancestors = []
        for other in neighbours[vertex]:
            if number[other] == NONE:
                stack.append(other)
            else:
                ancestors.append(number[other])
        ancestors.sort()
        parent.append(ancestors.pop() if ancestors else NONE)
        above.append(ancestors)
    return visited, parent, above


def _nearest_ancestors(parent: list[int], above: list[list[int]]) -> list[int]:
    """Return each vertex's nearest ancestor above its parent to which its subtree is joined."""
    below: dict[int, list[int]] = {}
    for vertex, ancestors in enumerate(above):
        for ancestor in ancestors:
            below.setdefault(ancestor, []).append(vertex)
    nearest = [NONE] * len(parent)
    skip = list(range(len(parent)))  # a union-find forest that leads past settled vertices
    for ancestor in sorted(below, reverse=True):
        for vertex in below[ancestor]:
            while True:
                while (onward := skip[vertex]) != vertex:
                    skip[vertex] = vertex = skip[onward]
                if parent[vertex] <= ancestor:
                    break
                nearest[vertex] = ancestor
                skip[vertex] = vertex = parent[vertex]
    return nearest


def _sides(
    parent: list[int], above: list[list[int]], nearest: list[int]
) -> tuple[set[int], dict[int, list[int]]]:
    """Return both kinds of side, each under its top vertex.

    These are the vertices whose subtree hangs from an edge, and for the top of each stretch the
    lower ends of the edges that cut it off, innermost first.
    """
    hanging: set[int] = set()
    stretches: dict[int, list[int]] = {}
    # The furthest ancestor joined to each subtree's children, as far as they have been seen.
    reach = list(range(len(parent)))
    # Edges that may yet cut off a stretch, by upper end; and those that no child straddles.
    pending: dict[int, list[tuple[int, int]]] = {}
    unstraddled: dict[int, list[int]] = {}
    for vertex in range(len(parent) - 1, -1, -1):
        up, own, low = parent[vertex], above[vertex], reach[vertex]
        edges = pending.pop(vertex, None) or []
        if own:
            low = min(low, own[0])
            while edges and edges[-1][0] > own[0]:
                edges.pop()
        while edges and edges[-1][0] == up:
            stretches.setdefault(vertex, []).append(edges.pop()[1])
        if low >= up:
            continue
        edges += [(upper, vertex) for upper in unstraddled.pop(vertex, own) if upper > low]
        if above[up] or low == parent[up]:
            _judge_child(vertex, up, low, nearest[vertex], parent, above, hanging, unstraddled)
        # Only the child that reaches furthest can carry a stretch on; the others may spoil it.
        rival = reach[up]
        if low < rival:
            reach[up], pending[up] = low, edges
        else:
            rival, edges = low, pending[up]
        while edges and edges[-1][0] > rival:
            edges.pop()
    return hanging, stretches


def _judge_child(
    child: int,
    up: int,
    furthest: int,
    nearest: int,
    parent: list[int],
    above: list[list[int]],
    hanging: set[int],
    unstraddled: dict[int, list[int]],
) -> None:
    """Record whether a child's subtree hangs from an edge of `up`, or straddles some of them."""
    ends = above[up]
    if furthest == nearest:
        place = bisect_left(ends, nearest)
        if nearest == parent[up] or ends[place : place + 1] == [nearest]:
            hanging.add(child)
    else:
        if up not in unstraddled:
            unstraddled[up] = ends.copy()
        ends = unstraddled[up]
        del ends[bisect_right(ends, furthest) : bisect_left(ends, nearest)]


def _assign(
    parent: list[int], nearest: list[int], hanging: set[int], stretches: dict[int, list[int]]
) -> list[list[int]]:
    """Open an atom at the top of each side, and put each vertex in the innermost one."""
    atoms: list[list[int]] = []
    home = [NONE] * len(parent)
    closing: dict[int, int] = {}  # for the lower end of a stretch, the atom that encloses it
    for vertex, up in enumerate(parent):
        ancestor = nearest[vertex]
        separator: list[int] | None
        if up == NONE:
            atom, separator = NONE, []
        elif ancestor == NONE:
            atom, separator = home[up], [up]
        else:
            atom = closing[vertex] if vertex in closing else max(home[up], home[ancestor])
            separator = [ancestor, up] if vertex in hanging else None
        # A piece that is no more than the separator is not maximal, so it grows instead.
        if separator is not None and (atom == NONE or atoms[atom] != separator):
            atom = len(atoms)
            atoms.append(separator)
        if vertex in stretches:
            for lower in reversed(stretches[vertex]):
                closing.setdefault(lower, atom)
                atom = len(atoms)
                atoms.append([up, lower])
        home[vertex] = atom
        atoms[atom].append(vertex)
    return atoms
