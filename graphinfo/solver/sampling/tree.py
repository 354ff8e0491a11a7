"""The best spanning tree of an atom, whose model is known exactly.

It is where the fit starts, the metric in which it steps, and a guide to which variables must move
together.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.special import entr

from .kernels import Swaps
from .layout import STATE, Layout, offsets

SWAP_CHANGES = 200_000  # about how many changes the list of joint moves holds


class Tree:
    """The Chow–Liu tree among the atom's pairs. `links` holds (parent, child, pair), root first."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        count, (i, j) = len(layout.sizes), layout.pairs.T
        entropies = np.add.reduceat(entr(layout.target), layout.starts[:-1])
        single, joint = entropies[:count], entropies[count:]
        shared = np.maximum(single[i] + single[j] - joint, 0)
        self.independent_entropy = float(single.sum())
        self.ties = shared / (np.minimum(single[i], single[j]) + 1e-9)

        lengths = sparse.csr_matrix((1 + shared.max() - shared, (i, j)), shape=(count, count))
        order, parents = csgraph.breadth_first_order(
            csgraph.minimum_spanning_tree(lengths), 0, directed=False
        )
        pair_of = {frozenset(pair): place for place, pair in enumerate(layout.pairs.tolist())}
        self.links = [
            (int(parents[child]), int(child), pair_of[frozenset((parents[child], child))])
            for child in order[1:]
        ]
        self.information = float(sum(shared[pair] for _, _, pair in self.links))

    def _oriented(self, cells: np.ndarray, parent: int, child: int, pair: int) -> np.ndarray:
        table = self.layout.joint(cells, pair)
        return table if parent < child else table.T

    def logs(self) -> np.ndarray:
        """The tree's normalised model, as log weights that are zero on empty cells."""
        layout = self.layout
        observed = np.log(np.where(layout.target > 0, layout.target, 1))
        logs = np.zeros_like(observed)
        layout.single(logs, 0)[:] = layout.single(observed, 0)
        for parent, _, pair in self.links:
            layout.joint(logs, pair)[:] = layout.joint(observed, pair)
            layout.single(logs, parent)[:] -= layout.single(observed, parent)
        return logs

    def sample(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Independent draws (rows) from the tree's model."""
        layout = self.layout
        states = np.empty((len(layout.sizes), n), STATE)
        states[0] = rng.choice(layout.sizes[0], n, p=layout.single(layout.target, 0))
        for parent, child, pair in self.links:
            below = self._oriented(layout.target, parent, child, pair).cumsum(axis=1)[
                states[parent]
            ]
            states[child] = (below[:, :-1] <= rng.random((n, 1)) * below[:, -1:]).sum(axis=1)
        return np.ascontiguousarray(states.T)

    def swaps(self, rows: np.ndarray, rng: np.random.Generator) -> Swaps:
        """Joint moves: on a cluster of tied variables, turn one row of data into another.

        Such a move flips duplicates together, and carries a tied group between its modes.
        """
        clusters, rates = self._clusters()
        changes = []
        if rates.sum() > 0:
            mean_size = np.average([len(cluster) for cluster in clusters], weights=rates)
            tries = min(int(SWAP_CHANGES / mean_size), 100 * len(clusters))
            for place in rng.choice(len(clusters), tries, p=rates / rates.sum()):
                cluster = clusters[place]
                one, other = rows[rng.integers(len(rows), size=(2, 1)), cluster]
                differ = one != other
                if np.count_nonzero(differ) > 1:
                    changes.append(np.array([cluster[differ], one[differ], other[differ]]).T)
        return Swaps(
            offsets([len(change) for change in changes]),
            np.ascontiguousarray(np.vstack([np.empty((0, 3), np.int64), *changes])),
            float(rates.sum() * len(changes) / tries) if changes else 0.0,
        )

    def _clusters(self) -> tuple[list[np.ndarray], np.ndarray]:
        """Single-linkage clusters, and how often in a sweep each deserves a joint move."""
        labels = np.arange(len(self.layout.sizes))
        clusters, rates = [], []
        for parent, child, pair in sorted(self.links, key=lambda link: -self.ties[link[2]]):
            labels[labels == labels[child]] = labels[parent]
            clusters.append(np.flatnonzero(labels == labels[parent]))
            rates.append(self.ties[pair] ** 2 / len(clusters[-1]))
        return clusters, np.array(rates)


class Whitening:
    """A linear map to log weights, from coordinates in which the Hessian is near the identity.

    Each table is scaled by its own probabilities, less what other tables already control: a tree
    link leaves its parent alone, and any other pair both its variables.
    """

    def __init__(self, tree: Tree) -> None:
        layout = tree.layout
        count = len(layout.sizes)
        self._root = np.sqrt(layout.target)
        self._scale = np.divide(1, self._root, out=np.zeros_like(self._root), where=self._root > 0)
        self._scale[layout.starts[1] : layout.starts[count]] = 0
        held = np.ones(layout.pairs.shape)
        for parent, child, pair in tree.links:
            held[pair, int(parent < child)] = 0

        shapes, group = np.unique(layout.sizes[layout.pairs], axis=0, return_inverse=True)
        margins, inverses = [], []
        for place, shape in enumerate(shapes):
            chosen = np.flatnonzero(group.ravel() == place)
            cells = layout.starts[count + chosen, None] + np.arange(shape.prod())
            margin, inverse = self._margins(cells.reshape(-1, *shape), held[chosen])
            margins.append(margin)
            inverses.append(inverse)
        self._margin = sparse.vstack(margins, format="csr")
        self._inverse = sparse.block_diag(inverses, format="csr")

    def _margins(self, cells: np.ndarray, held: np.ndarray) -> tuple[sparse.sparray, ...]:
        """Unit vectors along the held margins of like tables, and their Gram matrices' inverses."""
        count, height, width = cells.shape
        root = self._root[cells]
        rows, columns = (
            held[:, side, None, None]
            * root
            / np.maximum(np.linalg.norm(root, axis=2 - side, keepdims=True), 1e-300)
            for side in (0, 1)
        )
        gram = np.zeros((count, height + width, height + width))
        gram[:, :height, height:] = rows * columns
        gram += gram.transpose(0, 2, 1) + np.eye(height + width)
        inverse = np.linalg.pinv(gram, rcond=1e-11, hermitian=True)

        table, row, column = np.indices(cells.shape)
        slots = table * (height + width) + np.stack([row, height + column])
        margin = sparse.csr_array(
            (np.ravel([rows, columns]), (slots.ravel(), np.tile(cells.ravel(), 2))),
            shape=(count * (height + width), len(self._root)),
        )
        return margin, sparse.bsr_array((inverse, np.arange(count), np.arange(count + 1)))

    def _project(self, vector: np.ndarray) -> np.ndarray:
        return vector - self._margin.T @ (self._inverse @ (self._margin @ vector))

    def logs(self, position: np.ndarray) -> np.ndarray:
        """The change in log weights that a position stands for."""
        return self._scale * self._project(position)

    def gradient(self, cells: np.ndarray) -> np.ndarray:
        """The transpose of `logs`: a gradient over cells, as one over positions."""
        return self._project(self._scale * cells)
