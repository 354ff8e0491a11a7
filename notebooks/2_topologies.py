# %% [markdown]
# # Exploring topologies
#
# Which graphs split into atoms, and what does it cost to cut one that does not? Atoms depend on the
# graph and the order alone, so most of this needs no data. [Notebook 5](5_lattices.ipynb) goes on
# to put spins on such graphs.

# %%
import networkx as nx
import numpy as np
import pandas as pd

import graphinfo as gi

# %% [markdown]
# ## Cycles, ladders, wheels, grids and cacti
#
# A cycle, a wheel and a grid are each one atom. A ladder splits at its rungs, and a cactus at its
# joints. Four triangles on a square touch one another only at corners, yet the square is an atom.

# %%
cactus, crown = nx.Graph(), nx.cycle_graph(4)
for ring in ([0, 1, 2], [2, 3, 4, 5], [5, 6, 7], [3, 8, 9, 10, 11]):
    nx.add_cycle(cactus, ring)
for corner in range(4):
    nx.add_path(crown, [corner, corner + 4, (corner + 1) % 4])
grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(3, 4))
graphs = {
    "cycle": nx.cycle_graph(6),
    "wheel": nx.wheel_graph(7),
    "grid": grid,
    "ladder": nx.ladder_graph(4),
    "cactus": cactus,
    "crown": crown,
}
gi.plot.gallery(graphs)

# %% [markdown]
# With data, each atom gets its bits. They sum to more than the whole, because what a separator
# holds is counted by the atoms on both of its sides. It is taken off once.

# %%
model = gi.examples.random_model(crown, scale=2, rng=4)
gi.plot.figure(gi.connected_information(model, crown))

# %% [markdown]
# *Shares* divide the same total with no overlap: by edge, by variable or, as here, by atom.

# %%
gi.shares(model, crown).to_frame("atom")

# %% [markdown]
# ## What stops an atom from splitting
#
# Summing out one side of a cut leaves an interaction that the model lacks: an edge on a cycle, and
# a three-body term on a wheel.

# %%
gi.obstructions(nx.cycle_graph(5))

# %%
figure, axes = gi.plot.subplots(1, 3, height=58)
gi.plot.obstruction(nx.cycle_graph(6), hidden=[1, 2], ax=axes[0])
gi.plot.obstruction(nx.wheel_graph(7), hidden=[1], ax=axes[1])
_ = gi.plot.obstruction(grid, hidden=[0, 1, 4], ax=axes[2])

# %% [markdown]
# `gi.repair` finds what would make the wheel split: a chord, and the triangles' own terms.

# %%
gi.plot.figure(gi.repair(nx.wheel_graph(7)))

# %% [markdown]
# ## A census of small graphs
#
# Every connected graph of 3 to 7 vertices, and how many of them split. More do at higher orders,
# where a larger clique can be a separator.

# %%
connected = [graph for graph in nx.graph_atlas_g() if len(graph) > 2 and nx.is_connected(graph)]
census = pd.DataFrame({"vertices": [len(graph) for graph in connected], "graphs": 1})
for order in (2, 3, "all"):
    structure = gi.sweep(None, connected, order=order).structure
    census[f"split at order {order}"] = structure["n_atoms"] > 1
census.groupby("vertices").sum()

# %% [markdown]
# These are all the atoms of five vertices at order 2.

# %%
atoms = [graph for graph in connected if len(graph) == 5 and len(gi.decompose(graph).atoms) == 1]
gi.plot.gallery(atoms, atoms=False)

# %% [markdown]
# The atoms that occur as subgraphs of a graph are its *motifs*. Only they add to its information.

# %%
_ = gi.plot.motifs(gi.motifs(nx.karate_club_graph(), max_size=4))

# %% [markdown]
# ## How a gap grows with coupling
#
# Cut an Ising ring at two opposite vertices. The gap is the error of pretending that the cut is a
# separator. It is tiny at weak coupling, more so on a longer ring, and at strong coupling it nears
# −1 bit: the one bit that the whole ring shares is counted by both sides.

# %%
couplings = np.geomspace(0.1, 3, 25)
figure, ax = gi.plot.subplots(style="column")
ax, look = gi.plot.chart_axes(ax)
for size, colour, dashes in zip((4, 6, 8), gi.plot.PALETTE, ("-", "--", ":"), strict=False):
    ring = nx.cycle_graph(size)
    models = {J: gi.examples.ising(0, J, graph=ring) for J in couplings}
    gaps = gi.sweep(models, ring, cut=[0, size // 2]).gap
    ax.loglog(couplings, -gaps, dashes, color=colour, label=f"ring of {size}")
ax.set_xlabel("Coupling J", **look.text())
ax.set_ylabel("Minus the gap (bits)", **look.text())
_ = ax.legend(frameon=False, fontsize=look.small)

# %% [markdown]
# ## Try your own
#
# In a running notebook, with the extra `explore` installed, the next cell is an editor. Click two
# vertices to join them, click an edge to remove it, and shift-click a vertex to sum it out.

# %%
editor = gi.explore(nx.cycle_graph(8), model)
editor

# %% [markdown]
# It hands back `editor.graph` and a figure of it. Edits can come from code too.

# %%
editor.toggle_edge(0, 3)
editor.figure()
