# %% [markdown]
# # From a table to a figure
#
# Six risk factors for heart disease in 1,841 Czech autoworkers, collected by Reinis et al. and
# published by Edwards and Havránek, Biometrika 72 (1985). How much of their dependence do a few
# pairwise interactions explain, and where does it sit?

# %%
import tempfile
from pathlib import Path

import networkx as nx

import graphinfo as gi

folder = tempfile.TemporaryDirectory()

# %% [markdown]
# ## The table
#
# The data ship with graphinfo. We write them to a file, to start where you would: with one row for
# each combination of answers, and its count.

# %%
file = Path(folder.name, "autoworkers.csv")
gi.datasets.autoworkers().to_frame().to_csv(file, index=False)
print(*file.read_text().splitlines()[:4], sep="\n")

# %%
data = gi.read(file)
data

# %% [markdown]
# ## Are pairs enough?
#
# Nearly all of the dependence is pairwise. What the higher orders show is about what sampling noise
# alone would give.

# %%
_ = gi.plot.spectrum(gi.spectrum(data))

# %% [markdown]
# ## A graph
#
# Here is a graph with 7 of the 15 pairs. It splits into two triangles and two edges.

# %%
graph = nx.Graph()
nx.add_cycle(graph, ["smoke", "systol", "protein", "phys"])
graph.add_edges_from([("smoke", "protein"), ("phys", "mental"), ("mental", "family")])
result = gi.connected_information(data, graph)
result

# %%
_ = gi.plot.tree(result)

# %% [markdown]
# Each edge has a *share* of the bits, and the shares sum to the whole.

# %%
gi.shares(data, graph)

# %% [markdown]
# Its coupling θ gives the direction. For two binary variables, θ is their log odds ratio when the
# others are held fixed. Workers with strenuous mental work seldom have strenuous physical work.

# %%
result.model.couplings().query("order == 2").round(2)

# %% [markdown]
# Which edges are needed? Each is dropped in turn, and the loss is tested.

# %%
_ = gi.plot.ranking(gi.compare(data, graph, by="edge", rng=0))

# %% [markdown]
# Held-out data say how much of that is real, and how much the other eight pairs would add.

# %%
for name, candidate in {"this graph": graph, "all pairs": None}.items():
    held_out = gi.cross_validate(data, candidate, rng=0)
    print(f"{name}: {held_out.value:.4f} ± {held_out.error:.4f} bits")

# %% [markdown]
# With no graph in mind, `gi.learn_graph` finds one. Values on the data that chose it run high, so
# report it through `gi.assess_learning`.

# %%
_ = gi.plot.graph(gi.learn_graph(data, rng=0))

# %% [markdown]
# ## Holding a variable fixed
#
# Blood pressure and lipoproteins are both tied to smoking. `given=` asks how much they depend
# on each other among workers who smoke alike. Here smoking explains none of it away.

# %%
gi.connected_information(data, [("systol", "protein")], given="smoke")

# %% [markdown]
# ## The figure
#
# The bootstrap takes off the bias of a finite sample and gives each term an interval. Its intervals
# are for a graph fixed before seeing the data, as we here pretend that ours was. One edge, between
# strenuous mental and physical work, holds most of the information.

# %%
figure = gi.plot.figure(gi.bootstrap(data, graph, rng=0))
figure

# %% [markdown]
# It is 183 mm wide with 7 pt type, ready for a journal's full page width.

# %%
print(*(path.name for path in gi.plot.save(figure, Path(folder.name, "autoworkers"))))

# %% [markdown]
# Results and models save too, in a format chosen by the suffix. JSON can be loaded again.

# %%
result.save(Path(folder.name, "atoms.tex"))
print(gi.load(result.model.save(Path(folder.name, "model.json"))))
folder.cleanup()
