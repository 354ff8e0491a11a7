"""The correlations of all pairs of variables, in independent parts of the data.

A variable with k states becomes k − 1 uncorrelated scores of unit variance. Everything is then
summed over a variable's scores, so nothing depends on how its states are coded or ordered.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, sparse

from .._utils.errors import TooLargeError
from ..data import Distribution, Rows, dense
from ..information.design import Design
from ..information.model import Model

MOST_SCORES = 4000  # the parts then take 2 GB
_MOST_PARTS = 32
_SIGN_FLIPS = 100
_ROUNDING = 1e-10  # a variance or a squared correlation below this is zero
_SMALLEST_EIGENVALUE = 1e-3  # keeps the weight of a duplicated variable finite
_CHUNK = 1 << 22  # array elements at a time


@dataclass(frozen=True, eq=False)
class Correlations:
    """The correlation matrix of the scores, as a sum over independent parts of the data.

    Attributes
    ----------
    parts : ndarray, parts × scores × scores
        There is a single part where sampling noise is absent or cannot be judged.
    owners : sparse array, variables × scores
        Ones where a score belongs to a variable.
    is_edge : ndarray of bool, variables × variables
        The pairs that count.
    shrinkage : float
        The fraction of the degrees of freedom that is left after subtracting the means.
    """

    parts: np.ndarray
    owners: sparse.csr_array
    is_edge: np.ndarray
    shrinkage: float = 1.0

    def combine(self, factors: np.ndarray) -> np.ndarray:
        """Return the sum of the parts, each multiplied by its factor."""
        return np.tensordot(factors.astype(self.parts.dtype), self.parts, axes=1)

    def by_pair(self, entries: np.ndarray) -> np.ndarray:
        """Return the sums of a symmetric matrix over the scores of each pair that counts."""
        if len(entries) > len(self.is_edge):
            entries = self.owners @ (self.owners @ entries).T
        return np.where(self.is_edge, entries, 0)

    def random_signs(self, rng: np.random.Generator) -> np.ndarray:
        """Return +1 for a random half of the parts and −1 for the others, shifted to sum to 0."""
        signs = rng.permutation(np.resize([1, -1], len(self.parts)))
        return (signs - signs.mean()) / signs.std()

    def weights(self, is_used: np.ndarray | None = None) -> np.ndarray:
        """Return each pair's share, in nats, of the information of a Gaussian like these parts.

        This is `gi.shares` in closed form: −R ∘ log(R)/(R − 1), for the correlation matrix R. It
        discounts what a pair owes to common input. Negative shares are set to zero.
        """
        is_used = np.ones(len(self.parts), bool) if is_used is None else is_used
        matrix = self.combine(is_used / is_used.mean())
        values, vectors = linalg.eigh(matrix, driver="evd", check_finite=False)
        excess = np.maximum(values, _SMALLEST_EIGENVALUE) - 1
        factors = np.divide(np.log1p(excess), excess, out=np.ones_like(excess), where=excess != 0)
        roots = vectors * np.sqrt(factors)
        return np.maximum(self.by_pair(-matrix * (roots @ roots.T)), 0)

    def find_dependent(self, rng: np.random.Generator) -> np.ndarray:
        """Return a mask of the variables that depend on others by more than chance gives.

        Flipping the sign of half of the parts cancels real correlations and keeps the noise. A
        variable passes if its strongest pair, or its mean pair, beats the best variable of every
        flip (the max-T test of Westfall and Young, 1993). Each test errs in about 1% of data sets.
        """
        observed = self.by_pair(self.parts.sum(axis=0) ** 2)
        if len(self.parts) == 1:
            return observed.max(axis=1) > _ROUNDING
        noise = self.by_pair(sum(part**2 for part in self.parts)) + _ROUNDING
        root_degrees = np.sqrt(np.maximum(self.is_edge.sum(axis=1), 1))

        def statistics(squares: np.ndarray) -> np.ndarray:
            ratios = squares / noise
            return np.array([ratios.max(axis=1), ratios.sum(axis=1) / root_degrees - root_degrees])

        flips = (self.combine(self.random_signs(rng)) for _ in range(_SIGN_FLIPS))
        by_chance = [statistics(self.by_pair(flip**2)).max(axis=1) for flip in flips]
        is_beyond = np.max(by_chance, axis=0) < statistics(observed * self.shrinkage).T
        return is_beyond.any(axis=1)


def check_size(sizes: tuple[int, ...]) -> None:
    """Refuse variables whose correlations would take too much memory."""
    if (count := len(_owners(sizes))) > MOST_SCORES:
        raise TooLargeError(
            f"Finding modules is limited to {MOST_SCORES:,} binary variables, where one with k "
            f"states counts as k - 1; these make {count:,}. Select fewer variables."
        )


def correlate_model(model: Model, variables: tuple, is_edge: np.ndarray) -> Correlations:
    """Return the exact correlations of some of a model's variables."""
    sizes = np.array([len(model.states[name]) for name in variables])
    owners = _owners(sizes)
    covariance = np.zeros((len(owners), len(owners)))
    for one, first in enumerate(variables):
        for other, second in enumerate(variables[: one + 1]):
            if one == other:
                table = np.diag(model.marginal([first]).to_table())
            else:
                table = model.marginal([first, second]).to_table()
            table = table - np.outer(table.sum(axis=1), table.sum(axis=0))
            block = table[min(1, len(table) - 1) :, min(1, table.shape[1] - 1) :]
            covariance[np.ix_(owners == one, owners == other)] = block
            covariance[np.ix_(owners == other, owners == one)] = block.T
    return _standardise(covariance[None], owners, is_edge)


def correlate_rows(
    data: Distribution,
    design: Design | None,
    strata: np.ndarray | None,
    is_edge: np.ndarray,
    rng: np.random.Generator,
) -> Correlations:
    """Return the correlations that remain within `strata`, which number the rows' levels from 0.

    Each part holds whole units of the design. Without a design there is one part.
    """
    rows = data.store.rows
    owners = _owners(rows.sizes)
    strata = np.zeros(len(rows), np.intp) if strata is None else strata
    masses = np.ones(len(rows)) if rows.mass is None else rows.mass
    totals = np.bincount(strata, masses)
    means = np.zeros((len(totals), len(owners)))
    for chunk, indicators in _indicators(rows, np.arange(len(rows)), owners):
        entries = masses[chunk], (strata[chunk], np.arange(len(chunk)))
        means += sparse.csr_array(entries, (len(totals), len(chunk))) @ indicators
    means[totals > 0] /= totals[totals > 0, None]

    dealt = [(np.arange(len(rows)), masses)] if design is None else _deal(data, design, masses, rng)
    # Noise dwarfs single precision, but exact probabilities have none.
    dtype = np.float64 if design is None else np.float32
    parts, means = np.zeros((len(dealt), len(owners), len(owners)), dtype), means.astype(dtype)
    for part, (places, part_masses) in zip(parts, dealt, strict=True):
        scales = np.zeros(len(rows), dtype)
        scales[places] = np.sqrt(part_masses / rows.total)
        for chunk, indicators in _indicators(rows, places, owners):
            residuals = (indicators - means[strata[chunk]]) * scales[chunk, None]
            part += residuals.T @ residuals
    shrinkage = 1 - np.count_nonzero(totals) / (data.n or np.inf)
    return replace(_standardise(parts, owners, is_edge), shrinkage=shrinkage)


def _owners(sizes: np.ndarray | tuple[int, ...]) -> np.ndarray:
    """Return each score's variable. A constant has one score, which is always zero."""
    return np.repeat(np.arange(len(sizes)), np.maximum(np.array(sizes, int) - 1, 1))


def _indicators(
    rows: Rows, places: np.ndarray, owners: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield chunks of `places`, each with its rows' indicators of the states after the first."""
    states = 1 + np.arange(len(owners)) - np.searchsorted(owners, owners)
    for chunk in np.array_split(places, len(places) * len(owners) // _CHUNK + 1):
        codes = dense(rows.take(chunk).codes)[owners]
        yield chunk, np.ascontiguousarray((codes == states.astype(codes.dtype)[:, None]).T)


def _deal(
    data: Distribution, design: Design, masses: np.ndarray, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Deal the independent units into parts at random. Return each part's rows and their masses."""
    if design.labels is None and data.kind == "counts":
        counts = np.ceil(masses).astype(np.int64)
        dealt = rng.multinomial(counts, np.full(_MOST_PARTS, 1 / _MOST_PARTS)).T
        sample_masses = masses / np.maximum(counts, 1)
        return [(np.flatnonzero(part), (part * sample_masses)[part > 0]) for part in dealt]
    units = np.arange(len(masses)) if design.labels is None else design.labels
    numbers = (rng.permutation(int(units.max()) + 1) % _MOST_PARTS)[units]
    places = [np.flatnonzero(numbers == number) for number in range(numbers.max() + 1)]
    return [(part, masses[part]) for part in places]


def _standardise(parts: np.ndarray, owners: np.ndarray, is_edge: np.ndarray) -> Correlations:
    """Turn the indicators' covariances, in place, into the scores' correlations."""
    blocks = []
    for own in np.split(np.arange(len(owners)), np.flatnonzero(np.diff(owners)) + 1):
        variances, axes = np.linalg.eigh(parts[:, own[:, None], own].sum(axis=0, dtype=float))
        # A state that never occurs leaves a direction whose variance is only rounding error.
        is_real = variances > max(10 * np.finfo(parts.dtype).eps * variances[-1], _ROUNDING)
        blocks.append((axes / np.sqrt(np.where(is_real, variances, np.inf))).T)
    whitening = sparse.csr_array(sparse.block_diag(blocks, dtype=parts.dtype))
    for part in parts:
        part[:] = whitening @ (whitening @ part).T
    ones = np.ones(len(owners), parts.dtype)
    return Correlations(parts, sparse.csr_array((ones, (owners, np.arange(len(owners))))), is_edge)
