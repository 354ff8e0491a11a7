# %% [markdown]
# # Spins on a lattice
#
# A physicist's study from start to finish. We survey some topologies, cool an Ising lattice through
# its transition, read its couplings back from samples, ask where its information sits, and make the
# figure. Information is in bits, and the energy is −Σ J·s·s with spins s = ±1.

# %%
import tempfile
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import graphinfo as gi

# %% [markdown]
# ## A survey of topologies
#
# Sixteen spins with J = 0.3 on each bond, joined in six ways. `gi.sweep` pairs each model with the
# graph of the same name. The connected information I(G) is the entropy that the bonds take away
# from independent spins.

# %%
graphs = {
    "ring": nx.cycle_graph(16),
    "ladder": nx.ladder_graph(8),
    "honeycomb": nx.hexagonal_lattice_graph(2, 2),
    "square": nx.grid_2d_graph(4, 4),
    "triangular": nx.triangular_lattice_graph(3, 6),
    "torus": nx.grid_2d_graph(4, 4, periodic=True),
}
survey = gi.sweep({name: gi.examples.ising(0, 0.3, graph=G) for name, G in graphs.items()}, graphs)
gi.plot.gallery({name: survey.result(name) for name in graphs})

# %% [markdown]
# Each tint is an *atom*: a piece at whose borders the information adds up exactly. A ladder splits
# at every rung, but a two-dimensional lattice is one atom, apart from the triangular one's two
# sharp corners. So is the torus. The rest of this notebook looks inside such an atom.
#
# ## Through the transition
#
# Take an 8×8 lattice with J = 1. `scaled(1 / T)` is the model at temperature T, and it is solved
# exactly, with no sampling.
#
# We also cut the lattice along its middle row. If that row were a separator, I(G) would be the
# information of the two halves minus that of the row. The *gap* is how far this is from true.

# %%
lattice = nx.grid_2d_graph(8, 8)
magnet = gi.examples.ising(0, 1, graph=lattice)
temperatures = np.arange(8, 42, 2) / 10
middle_row = [(4, column) for column in range(8)]
cooling = gi.sweep({T: magnet.scaled(1 / T) for T in temperatures}, lattice, cut=middle_row)
cooling

# %% [markdown]
# With no field, I(G) is 64 bits minus the entropy. It nears 63 bits in the cold, where only the
# direction of the order is left to chance. The gap vanishes at both ends and is largest in between.
# On a lattice this small, with free edges, that is well below the infinite lattice's critical
# temperature, which is dotted.

# %%
CRITICAL = 2 / np.log(1 + np.sqrt(2))


def against_temperature(values, label, ax, **options):
    ax, look = gi.plot.chart_axes(ax)
    ax.plot(values.index, values, "o-", color=gi.plot.PALETTE[0], markersize=2.5, linewidth=1)
    ax.axvline(CRITICAL, color="grey", linewidth=0.6, linestyle=":")
    ax.set_xlabel("Temperature T", **look.text())
    ax.set_ylabel(label, **look.text())


curves = [
    partial(against_temperature, cooling.total / 64, "I(G) per spin (bits)"),
    partial(against_temperature, cooling.gap, "Gap at the middle row (bits)"),
]
gi.plot.compose([gi.plot.Row(curves, 0.3)])

# %% [markdown]
# ## Couplings from samples
#
# An experiment gives samples and not a model. Ours come from the lattice at T = 2.5. In units of
# T each coupling is then 0.4, but we weaken a seam of eight bonds to 0.1.

# %%
seam = [((row, 2), (row, 3)) for row in range(8)]
planted = dict.fromkeys(lattice.edges, 0.4) | dict.fromkeys(seam, 0.1)
spins = gi.examples.ising(0, planted, graph=lattice).sample(20_000, rng=0)

# %% [markdown]
# `gi.maxent` solves the inverse Ising problem exactly. Ask for the ±1 coding: in the default 0/1
# coding a pair's θ is 4J.

# %%
fit = gi.maxent(spins, lattice)
bonds = fit.couplings(coding="±1").query("order == 2")
bonds = bonds.assign(planted=[planted[bond] for bond in bonds["variables"]])
covered = bonds["planted"].between(bonds["low"], bonds["high"])
print(f"{covered.sum()} of {len(bonds)} intervals at 95% hold the planted coupling.")
bonds.groupby("planted")[["value", "error"]].mean().round(4)

# %% [markdown]
# ## Shares: the bits of each bond
#
# A bond's *share* is the part of I(G) that is gained through it. The shares sum to I(G), and the
# seam has almost none.

# %%
shares = gi.shares(spins, lattice)
_ = gi.plot.graph(shares, labels=False)

# %% [markdown]
# ## Motifs: the bits of each shape
#
# I(G) is also a sum over *motifs*, the subgraphs that are atoms. Bonds alone give the Bethe
# approximation, which counts too much, since part of a bond's correlation comes round the loops.
# Squares take off most of the excess.

# %%
motifs = gi.motifs(spins, lattice, max_size=9)
motifs

# %% [markdown]
# Larger motifs matter more as correlations lengthen. For the uniform lattice, here is what is left
# of I(G), in bits, after the motifs of up to 2, 4 and 9 spins.

# %%
remainders = {
    f"up to {size}": {
        T: gi.motifs(magnet.scaled(1 / T), lattice, max_size=size).remainder for T in (4, 3, 2)
    }
    for size in (2, 4, 9)
}
pd.DataFrame(remainders).rename_axis("T").round(4)

# %% [markdown]
# ## The best cuts
#
# `gi.best_cuts` finds small sets of spins that part the lattice evenly. With data, it ranks them
# by the size of their gap.

# %%
cuts = gi.best_cuts(lattice, spins)
pd.DataFrame(
    {"spins": len(cut.separator), "sides": [len(side) for side in cut.sides], "gap": cut.gap}
    for cut in cuts
).round(5)

# %% [markdown]
# No cut of a lattice is exact, because summing out one side couples spins along the cut that share
# no bond. The best cut runs beside the seam, where these induced couplings are weakest.
# The largest are written in, as θ in 0/1 coding.

# %%
gi.plot.figure(cuts[0], caption=False)

# %% [markdown]
# A cut can also go through bonds. Its gap is then all the information that those bonds carry, which
# is far less at the seam than at the same place on the other side.

# %%
mirror = [((row, 4), (row, 5)) for row in range(8)]
for name, edges in {"seam": seam, "ordinary bonds": mirror}.items():
    print(f"{name}: {gi.cut(lattice, edges=edges, data=spins).gap:.3f} bits")

# %% [markdown]
# ## The figure
#
# `gi.plot.compose` lays out rows of panels, ours among them, at a journal's full page width.

# %%
top = gi.plot.Row([*curves, partial(gi.plot.graph, shares)], 0.34)
bottom = gi.plot.Row([partial(gi.plot.motifs, motifs)], 0.2)
figure = gi.plot.compose([top, bottom], labels=False)
figure

# %%
print(gi.plot.caption(figure))
with tempfile.TemporaryDirectory() as folder:
    print([path.name for path in gi.plot.save(figure, Path(folder, "lattice"))])
