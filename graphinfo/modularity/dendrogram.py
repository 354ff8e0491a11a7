"""Nested clusters from pair weights, and which of them are modules.

Three things are asked of a division into modules, each with one threshold.

1. Less weight crosses it than would if each variable's weight were spread evenly. This rules out
   exchangeable variables and a single common cause.
2. It follows a seam: it cuts weaker pairs, or fewer, than a cut through the parts would. This
   rules out rings and lattices, which can be cut anywhere at the same cost.
3. Its parts recur in disjoint halves of the data. This rules out noise.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

LEAST_ASSORTATIVITY = 1 / 4
MOST_SEAM_RATIO = 2 / 3
LEAST_STABILITY = 3 / 4  # Hennig's rule of thumb for a valid cluster
_WALK_STEPS = 8
_TINY = 1e-30  # added to every weight, so that a walk can leave any variable


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """A binary tree, numbered as in scipy: the leaves come first, and children before parents.

    Attributes
    ----------
    children : dict
        The two children of each inner node, from the lowest node to the root.
    heights : ndarray
        The distance between each node's children.
    order : ndarray
        The leaves from left to right.
    starts, sizes : ndarray
        The stretch of `order` that lies under each node.
    """

    children: dict[int, tuple[int, int]]
    heights: np.ndarray
    order: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray

    @property
    def root(self) -> int:
        """The node that holds every leaf."""
        return len(self.sizes) - 1

    def members(self, nodes: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return masks, nodes × leaves, of the leaves under each node."""
        offsets = np.argsort(self.order) - self.starts[nodes, None]
        return (offsets >= 0) & (offsets < self.sizes[nodes, None])

    def closest(self, clusters: np.ndarray, is_counted: np.ndarray) -> np.ndarray:
        """Return the members of the node with the greatest Jaccard index to each cluster."""
        masks = np.vstack([clusters, is_counted])[:, self.order].T
        running = np.zeros((len(masks) + 1, len(clusters) + 1), np.float32)
        np.cumsum(masks, axis=0, out=running[1:])
        counts = running[self.starts + self.sizes] - running[self.starts]
        shared, sizes = counts[:, :-1], counts[:, -1:]
        jaccard = shared / np.maximum(sizes + running[-1, :-1] - shared, 1)
        return self.members(jaccard.argmax(axis=0))


def cluster(weights: np.ndarray) -> Dendrogram:
    """Return the average-linkage tree of variables from which random walks end up alike.

    As in Walktrap (Pons and Latapy, 2005), a walk steps along pairs in proportion to their weights.
    Its departure from the stationary distribution is compared between starting points by cosine.
    """
    count = len(weights)
    if count == 1:
        return Dendrogram({}, np.zeros(1), np.zeros(1, int), np.zeros(1, int), np.ones(1, int))
    weights = weights.astype(float) + _TINY
    roots = np.sqrt(weights.sum(axis=1))
    even = np.outer(roots, roots)
    lazy_step = (weights / even + np.eye(count)) / 2 - even / even.trace()
    products = np.linalg.matrix_power(lazy_step, _WALK_STEPS)
    norms = np.sqrt(np.abs(products.diagonal())) + _TINY
    distances = squareform(1 - products / np.outer(norms, norms), checks=False)
    links = hierarchy.linkage(np.clip(distances, 0, 2), "average")

    children = {count + row: (int(link[0]), int(link[1])) for row, link in enumerate(links)}
    sizes = np.concatenate([np.ones(count), links[:, 3]]).astype(int)
    starts = np.zeros(len(sizes), int)
    for node, (left, right) in reversed(children.items()):
        starts[left], starts[right] = starts[node], starts[node] + sizes[left]
    heights = np.concatenate([np.zeros(count), links[:, 2]])
    return Dendrogram(children, heights, np.argsort(starts[:count]), starts, sizes)


@dataclass(frozen=True, eq=False)
class Division:
    """The splits of a dendrogram that divide the variables into modules.

    Attributes
    ----------
    tree : Dendrogram
        The clusters of all the data.
    halves : list of pairs of Dendrogram
        Those of disjoint halves of the data; empty if there is no sampling noise to judge.
    splits : list of int
        The nodes that are divided, from the root down.
    members : ndarray of bool, nodes × leaves
        Each node's leaves, without those that do not belong in it.
    is_counted : ndarray of bool
        The leaves that belong somewhere. Where the others fall does not affect stability.
    """

    tree: Dendrogram
    halves: list[tuple[Dendrogram, Dendrogram]]
    splits: list[int]
    members: np.ndarray
    is_counted: np.ndarray

    @cached_property
    def all_splits(self) -> list[int]:
        """`splits`, and then every other inner node from the highest down."""
        return list(dict.fromkeys([*self.splits, *reversed(self.tree.children)]))

    def groups(self, n_splits: int) -> list[int]:
        """Return the nodes of two or more members after this many splits, from left to right."""
        divided = self.all_splits[:n_splits]
        nodes = {self.tree.root, *(child for node in divided for child in self.tree.children[node])}
        groups = [node for node in nodes.difference(divided) if self.members[node].sum() > 1]
        return sorted(groups, key=self.tree.starts.__getitem__)

    def stability(self, nodes: list[int]) -> np.ndarray:
        """Return the mean Jaccard index among each node and its matches in two disjoint halves.

        Hennig (2007) compares a cluster with its match in one resample, which shares its data.
        """
        clusters, indices = self.members[nodes], []
        for pair in self.halves:
            first, second = (half.closest(clusters, self.is_counted) for half in pair)
            union = (clusters | first | second) & self.is_counted
            indices.append((clusters & first & second).sum(axis=1) / union.sum(axis=1).clip(1))
        return np.mean(indices, axis=0) if indices else np.ones(len(nodes))

    def labels_in_halves(self, groups: list[int]) -> np.ndarray:
        """Return, halves × leaves, the group whose match in that half holds the leaf, or −1."""
        clusters = self.members[groups]
        halves = [half for pair in self.halves for half in pair]
        versions = [half.closest(clusters, self.is_counted) for half in halves] or [clusters]
        labels = np.full((len(versions), len(self.is_counted)), -1)
        for row, matches in zip(labels, versions, strict=True):
            for number in np.argsort(-matches.sum(axis=1), kind="stable"):  # the smallest wins
                row[matches[number]] = number
        return labels


def divide(
    weights: np.ndarray, halves: list[tuple[Dendrogram, Dendrogram]]
) -> tuple[Division, str]:
    """Return the finest division that passes all three tests, and the verdict in a sentence."""
    tree = cluster(weights)
    weights = weights.astype(float)
    assortativity, seam_ratio = _measure_splits(tree, weights)
    is_sparse = assortativity >= LEAST_ASSORTATIVITY
    is_boundary = is_sparse & (seam_ratio <= MOST_SEAM_RATIO)
    fits = _find_fits(tree, weights)

    stability = np.ones(len(tree.sizes))
    suggested = _division(tree, halves, _choose_splits(tree, is_boundary, stability), fits)
    candidates = [child for node in suggested.splits for child in tree.children[node]]
    stability[candidates] = suggested.stability(candidates)
    stability[suggested.members.sum(axis=1) < 2] = np.nan
    division = _division(tree, halves, _choose_splits(tree, is_boundary, stability), fits)

    if division.splits:
        verdict = "The dependence is weaker between these groups than within them"
        return division, verdict + (", and they recur in halves of the data." if halves else ".")
    if suggested.splits:
        return division, "The groups that these data suggest do not recur in halves of the data."
    if _choose_splits(tree, is_sparse, np.ones(len(tree.sizes))):
        return division, (
            "The dependence is local but has no seams: as in a ring or a lattice, every division "
            "cuts pairs about as strong as those that it keeps."
        )
    return division, (
        "The dependent variables form a single group: as under one common cause, no division "
        "keeps much more of the dependence inside its parts than a random one would."
    )


def _measure_splits(tree: Dendrogram, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the assortativity and the seam ratio of each node's division into its children.

    Assortativity (Newman, 2003) is 1 minus the cut's weight over its expected weight. The seam
    ratio is the smaller of two: the typical weight of a pair that is cut over that of a pair that
    is kept, and the cut's weight over that of the cheaper cut through a child.
    """
    ordered = weights[np.ix_(tree.order, tree.order)]
    # Sums of the weights, their squares and their cubes: across each split, and inside each node.
    across, inside = np.zeros((2, len(tree.sizes), 3))
    assortativity, seam_ratio = np.zeros(len(tree.sizes)), np.full(len(tree.sizes), np.inf)
    for node, (left, right) in tree.children.items():
        start, middle = tree.starts[left], tree.starts[right]
        block = ordered[start:middle, middle : middle + tree.sizes[right]]
        across[node] = [np.sum(block**power) for power in (1, 2, 3)]
        kept = inside[left] + inside[right]
        inside[node] = kept + across[node]
        if min(inside[left, 2], inside[right, 2]) == 0:
            continue
        cut = across[node, 0]
        volumes = 2 * inside[[left, right], 0] + cut
        assortativity[node] = 1 - cut * volumes.sum() / volumes.prod()
        # Pairs count by their squared weight, so that many near zero do not hide a strong few.
        typical_cut = across[node, 2] / across[node, 1] if across[node, 1] else 0.0
        inner_cut = across[[left, right], 0].min() + _TINY
        seam_ratio[node] = min(typical_cut / (kept[2] / kept[1]), cut / inner_cut)
    return assortativity, seam_ratio


def _find_fits(tree: Dendrogram, weights: np.ndarray) -> np.ndarray:
    """Return masks, nodes × leaves, of the leaves whose own assortativity to a node is enough."""
    members, degrees = tree.members(), weights.sum(axis=1) + _TINY
    observed = members @ weights / degrees
    expected = ((members @ degrees)[:, None] - degrees) / (degrees.sum() - degrees + _TINY)
    return members & (observed - expected >= LEAST_ASSORTATIVITY / 2 * (1 - expected))


def _choose_splits(tree: Dendrogram, is_boundary: np.ndarray, stability: np.ndarray) -> list[int]:
    """Return the nodes to divide, from the root down. A stability of NaN marks no group.

    A node is divided if boundaries divide most of its leaves, into parts that are stable on
    average. Its own split need not be a boundary: it may only peel off a stray variable.
    """
    parts = {node: [node] for node in range(len(tree.sizes))}
    n_divided = np.zeros(len(tree.sizes), int)
    for node, (left, right) in tree.children.items():
        count = tree.sizes[node] if is_boundary[node] else n_divided[left] + n_divided[right]
        pieces = parts[left] + parts[right]
        groups = [part for part in pieces if tree.sizes[part] > 1 and not np.isnan(stability[part])]
        is_stable = len(groups) > 1 and stability[groups].mean() >= LEAST_STABILITY
        if 2 * count > tree.sizes[node] and is_stable:
            parts[node], n_divided[node] = pieces, count
    splits, reached = [], {tree.root}
    for node in reversed(tree.children):
        if node in reached and n_divided[node]:
            splits.append(node)
            reached.update(tree.children[node])
    return splits


def _division(
    tree: Dendrogram,
    halves: list[tuple[Dendrogram, Dendrogram]],
    splits: list[int],
    fits: np.ndarray,
) -> Division:
    """Return the division in which each leaf goes no deeper than the last part that it fits."""
    members = tree.members()
    for node in reversed(splits):
        for child in tree.children[node]:
            below = members[list(tree.children[child])].any(axis=0) if child in splits else False
            members[child] = fits[child] | below
    for node, children in reversed(tree.children.items()):
        members[list(children)] &= members[node]
    counted = members[list(tree.children[tree.root]) if splits else [tree.root]].any(axis=0)
    return Division(tree, halves, splits, members, counted)
