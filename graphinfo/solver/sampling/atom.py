"""An atom fitted by sampling."""

from dataclasses import dataclass, field

import numpy as np

from ..._utils.errors import ConvergenceError
from ..._utils.progress import progress
from .chains import Chains, Run, Sampler, Umbrella
from .kernels import Schedule, Swaps
from .layout import FORBIDDEN, Layout, recode
from .normaliser import Estimate

SPACING = 20  # sweeps for each draw
MARGINAL_DRAWS = 200_000


@dataclass(frozen=True, eq=False)
class SampledAtom:
    """An estimate of an atom's maximum-entropy distribution, in nats."""

    entropy: float
    error: float  # a standard error, covering both the fit and log Z
    residual: float  # the largest estimated mismatch in a marginal cell
    iterations: int
    layout: Layout = field(repr=False)
    model: np.ndarray = field(repr=False)
    log_partition: float = field(repr=False)
    swaps: Swaps = field(repr=False)
    states: np.ndarray = field(repr=False)
    umbrella: Umbrella = field(repr=False)

    @classmethod
    def from_run(
        cls, chains: Chains, run: Run, log_partition: float, entropy: Estimate, iterations: int
    ) -> "SampledAtom":
        layout = chains.layout
        residual = float(np.abs(layout.cells(run.moments.sum(axis=0)) - layout.target).max())
        return cls(
            entropy.value,
            entropy.error,
            residual,
            iterations,
            layout,
            run.model,
            log_partition,
            chains.swaps,
            chains.states,
            chains.umbrella,
        )

    def log_prob(self, codes: np.ndarray) -> np.ndarray:
        """The log probability of each column of `codes`."""
        states = recode(codes.T, self.layout.reference)
        return self.layout.energies(self.model, states) - self.log_partition

    def marginal(self, scope: tuple[int, ...]) -> np.ndarray:
        """A matched marginal exactly, and any other from draws that are the same at every call."""
        layout = self.layout
        if len(scope) < 2:
            if not scope:
                return np.ones(())
            return layout.single(layout.target, scope[0])[layout.orders[scope[0]]]
        matched = np.flatnonzero((layout.pairs == sorted(scope)[:2]).all(axis=1))
        if len(scope) == 2 and len(matched):
            i, j = sorted(scope)
            table = layout.joint(layout.target, matched[0])[layout.orders[i]][:, layout.orders[j]]
            return table if scope[0] == i else table.T
        shape = layout.sizes[list(scope)]
        draws = self.sample(MARGINAL_DRAWS, np.random.default_rng(0))[list(scope)]
        cells = np.ravel_multi_index(tuple(draws), shape)
        return np.bincount(cells, minlength=shape.prod()).reshape(shape) / MARGINAL_DRAWS

    def sample(
        self,
        n: int,
        rng: np.random.Generator,
        given: tuple[int, ...] = (),
        codes: np.ndarray | None = None,
    ) -> np.ndarray:
        """Draws (variables × n) from the chains, with the variables `given` held at `codes`."""
        reference = self.layout.reference
        if codes is None or not given:
            return recode(self._draw(n, rng), reference).T
        held = recode(codes.T, reference[list(given)])
        pool = self._draw(max(n, 2_000), rng)
        states = np.empty((n, len(reference)), pool.dtype)
        for value in np.unique(held, axis=0):
            wanted = (held == value).all(axis=1)
            states[wanted] = self._draw_given(wanted.sum(), rng, list(given), value, pool)
        return recode(states, reference).T

    def _draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Keep configurations in inverse proportion to the umbrella, and shuffle them."""
        chains = Chains(self.layout, self.swaps, self.states, self.umbrella, rng, n_jobs=1)
        batches, wanted = [self.states[:0]], n
        with progress("Drawing samples", total=n) as bar:
            while wanted > 0:
                size = int(np.clip(1.1 * wanted, 5_000, 50_000))
                keep = size * np.exp(self.umbrella.profile)
                chains.umbrella = self.umbrella  # already tuned, on a much longer run
                batches.append(chains.run(self.model, SPACING * size, keep).kept)
                bar.update(min(len(batches[-1]), wanted))
                wanted -= len(batches[-1])
        return rng.permutation(np.vstack(batches))[:n]

    def _draw_given(
        self,
        n: int,
        rng: np.random.Generator,
        given: list[int],
        value: np.ndarray,
        pool: np.ndarray,
    ) -> np.ndarray:
        """Take the pool's draws that agree with `value`, and run chains on for the rest."""
        layout, wiring = self.layout, self.layout.wiring
        agreeing = pool[(pool[:, given] == value).all(axis=1)]
        if len(agreeing) >= n:
            return agreeing[:n]
        model = self.model.copy()
        for variable, state in zip(given, value, strict=True):
            fields = wiring.diagonal[wiring.first[variable] : wiring.first[variable + 1]]
            # This outweighs all the empty cells that a variable can be in at once.
            pull = FORBIDDEN * (len(layout.sizes) + 1)
            model[fields] += pull * (np.arange(1, len(fields) + 1) != state) - pull * (state > 0)
        never = np.zeros(len(layout.sizes) + 1)
        sampler = Sampler(wiring, model, self.swaps, Schedule(never, never, never, never, 1))
        starts = agreeing if len(agreeing) else pool
        states, tally = starts[np.arange(n) % len(starts)], sampler.empty_tally(0)
        for row in progress("Drawing samples", states[len(agreeing) :]):
            for _ in range(1_000):
                sampler.advance(row, SPACING * (1 if len(agreeing) else 10), tally, rng)
                if (row[given] == value).all() and np.isfinite(
                    layout.energies(self.model, row[None])
                ):
                    break
            else:
                raise ConvergenceError("The chains found no configuration with the given states.")
        return states
