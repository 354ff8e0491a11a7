# %% [markdown]
# # From spike times to modules
#
# A recording comes with no graph. Here we simulate one whose modules we know, learn the graph, ask
# how far it can be trusted, follow the modules in time, and make the figure.

# %%
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import graphinfo as gi

# %% [markdown]
# ## A recording with planted modules
#
# Fourteen cells: two squares that share an edge, a triangle, a ring of four and one cell on its
# own. After ten minutes the triangle's couplings vanish and the ring's appear, while firing rates
# stay about the same.

# %%
squares = [(1, 2), (2, 3), (4, 5), (5, 6), (1, 4), (2, 5), (3, 6)]
triangle = [(7, 8), (8, 9), (7, 9)]
ring = [(10, 11), (11, 12), (12, 13), (10, 13)]
cells, width, rng = range(1, 15), 0.02, np.random.default_rng(0)


def raster(edges):
    coupled = nx.Graph(edges)
    fields = {cell: -2.5 if cell in coupled else -1.95 for cell in cells}
    model = gi.examples.ising(fields, dict.fromkeys(edges, 1.4), coding="0/1")
    return model.sample(30_000, rng=rng)


bins = pd.concat([raster(squares + triangle), raster(squares + ring)], ignore_index=True)
times = {}
for cell in cells:
    active = np.flatnonzero(bins[cell])
    times[cell] = (active + rng.random(len(active))) * width

ax, look = gi.plot.chart_axes(None, "column")
ax.eventplot([spikes[spikes < 5] for spikes in times.values()], lineoffsets=cells, linewidths=0.5)
ax.set_xlabel("Time (s)", **look.text())
_ = ax.set_ylabel("Cell", **look.text())

# %% [markdown]
# Those spike times, in seconds, are all that the analysis sees.

# %%
data = gi.bin_spikes(times, width, start=0, stop=1200)
print(*data.notes)

# %% [markdown]
# ## Learn the graph
#
# By default no atom has more than six cells, and independent cells would give any edge at all
# only 5% of the time. The graph records how it was found; `capped` would say if the limit on atoms
# had stopped the search.

# %%
G = gi.learn_graph(data)
planted = nx.Graph(squares + triangle + ring)
print("Missed:", [edge for edge in planted.edges if not G.has_edge(*edge)])
print("Not planted:", [edge for edge in G.edges if not planted.has_edge(*edge)])
G.graph

# %% [markdown]
# The ring has gained its diagonals. They are really in the pooled data: time is a hidden variable
# of this recording, and summing one out induces interactions, as the paper shows.

# %%
result = gi.connected_information(data, G)
_ = gi.plot.decomposition(result)
result

# %% [markdown]
# ## How much of it is real?
#
# The rows that chose the graph flatter it. `assess_learning` reruns the whole search: without each
# fold's test rows, on cells shifted in time, and on random halves of the recording.

# %%
assessment = gi.assess_learning(data, rng=0)
assessment

# %%
assessment.to_frame().query("kind == 'atom' and in_graph")

# %% [markdown]
# ## Modules in time
#
# On a fixed graph every atom has a value in every window: here one minute long, ten seconds apart.

# %%
course = gi.timeline(data, G, window=3000, step=500)
course

# %%
course.to_frame().head()

# %% [markdown]
# Pass the search in place of a graph, and each window gets its own atoms. A window holds less
# evidence than the whole recording, so these are longer.

# %%
relearned = gi.timeline(data, gi.learn_graph, window=10_000)
relearned

# %% [markdown]
# Within a window nothing changes, and the ring is as it was planted.

# %%
list(relearned.graphs[-1].subgraph([10, 11, 12, 13]).edges)

# %% [markdown]
# ## The figure

# %%
figure, (left, right) = gi.plot.subplots(1, 2, height=62, width_ratios=[1, 1.25])
gi.plot.graph(result, ax=left)
gi.plot.timeline(course, ax=right)
right.axvline(course.switch, color="grey", linewidth=0.6, linestyle=":")
right.set_xlabel("Time (s)")
figure

# %%
with tempfile.TemporaryDirectory() as folder:
    print([path.name for path in gi.plot.save(figure, Path(folder, "modules"))])
