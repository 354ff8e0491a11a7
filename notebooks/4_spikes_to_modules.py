# %% [markdown]
# # From spike times to modules
#
# A *module* is a group of cells that depend on each other more than on the rest, and that recurs
# when the recording is split in half. Here we simulate a recording whose modules we know, find
# them, set the stimulus aside, follow them in time, and make the figure.

# %%
import tempfile
from functools import partial
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import graphinfo as gi

# %% [markdown]
# ## A recording with planted modules
#
# Cells 1 to 18 form three assemblies of six, with a coupling of 0.6 between any two cells of an
# assembly. Cells 19 to 24 are not coupled at all, but they all respond to a stimulus, which is on
# for 0.4 s of each 1 s trial. After 800 of the 1,200 trials, cells 6 and 7 trade assemblies.

# %%
cells, driven = range(1, 25), range(19, 25)
early = [[1, 2, 3, 4, 5, 6], [7, 8, 9, 10, 11, 12], [13, 14, 15, 16, 17, 18]]
late = [[1, 2, 3, 4, 5, 7], [6, 8, 9, 10, 11, 12], [13, 14, 15, 16, 17, 18]]
width, rng = 0.02, np.random.default_rng(0)
stimulus = np.repeat([False, True, False], [15, 20, 15])  # over the 50 bins of a trial


def raster(assemblies, trials):
    pairs = [pair for assembly in assemblies for pair in combinations(assembly, 2)]
    model = gi.examples.ising(dict.fromkeys(cells, -2.5), dict.fromkeys(pairs, 0.6), coding="0/1")
    rows = model.sample(trials * len(stimulus), rng=rng)
    rates = np.tile(np.where(stimulus, 0.35, 0.02), trials)
    for cell in driven:
        rows[cell] = (rng.random(len(rows)) < rates).astype(int)
    return rows


bins = pd.concat([raster(early, 800), raster(late, 400)], ignore_index=True)
times = {}
for cell in cells:
    active = np.flatnonzero(bins[cell])
    times[cell] = (active + rng.random(len(active))) * width

ax, look = gi.plot.chart_axes(None, "column")
ax.eventplot([spikes[spikes < 4] for spikes in times.values()], lineoffsets=cells, linewidths=0.5)
ax.set_xlabel("Time (s)", **look.text())
_ = ax.set_ylabel("Cell", **look.text())

# %% [markdown]
# Those spike times, and the start and end of each trial, are all that the analysis sees.

# %%
starts = np.arange(1200)
data = gi.bin_spikes(times, width, start=starts, stop=starts + 1)
data

# %% [markdown]
# ## Find the modules
#
# There is no number of groups to choose. A module's stability says how well it recurs in halves of
# the trials.

# %%
found = gi.modules(data, rng=0)
found

# %% [markdown]
# ## Beyond the stimulus
#
# Cells 19 to 24 do fire together, but only because of the stimulus. With `given="time"`, each cell
# has its own rate at each moment of the trial, and only the dependence that remains counts.

# %%
beyond = gi.modules(data, given="time", rng=0)
beyond

# %% [markdown]
# The same keyword gives bits and couplings. Here are one assembly and three of the cells that
# follow the stimulus.

# %%
nine = data.select(range(13, 22))
gi.connected_information(nine, given="time")

# %% [markdown]
# Without the stimulus in the model, cells 19 to 21 seem the most strongly coupled of all.

# %%
gi.maxent(nine).coupling_matrix().round(1)

# %% [markdown]
# With it, only the planted couplings of 0.6 remain.

# %%
gi.maxent(nine, given="time").coupling_matrix().round(1)

# %% [markdown]
# ## Atoms under a cap are not modules
#
# `gi.learn_graph` answers another question: which sparse graph predicts the data best? To keep
# every fit exact and quick, it caps the size of an atom. Where cells are densely coupled, the cap
# decides where the atoms end, and chance decides which cells they hold. This assembly is the
# same throughout, yet its atoms differ between the halves of the recording.

# %%
assembly = data.select(early[2])
halves = {"first": slice(30_000), "second": slice(30_000, None)}
for name, rows in halves.items():
    graph = gi.learn_graph(assembly.take_rows(rows), max_atom_size=3)
    print(f"{name} half:", sorted(map(sorted, gi.decompose(graph).atoms)))

# %% [markdown]
# What a learned graph does give is a number of bits. The rows that chose the graph flatter it, so
# rerun the search without each fold's test rows. A cap that is too tight loses information.

# %%
for cap in (2, 3, 6):
    held_out = gi.cross_validate(assembly, partial(gi.learn_graph, max_atom_size=cap), rng=0)
    print(f"atoms of up to {cap} cells: {held_out.value:.4f} ± {held_out.error:.4f} bits")

# %% [markdown]
# ## Modules in time
#
# Give `gi.timeline` a function, and it is called on each window: here 200 trials of 50 bins.

# %%
tracks = gi.timeline(data, partial(gi.modules, given="time", rng=0), window=10_000)
_ = gi.plot.timeline(tracks)
tracks

# %% [markdown]
# Give it a graph, and every atom has its bits in every window. Take two triangles: one that cell 6
# leaves, and one that cell 7 joins.

# %%
triangles = nx.union(nx.complete_graph([1, 2, 6]), nx.complete_graph([3, 4, 7]))
course = gi.timeline(data, triangles, window=10_000, step=2000)
_ = gi.plot.timeline(course)
course

# %% [markdown]
# ## The figure
#
# These are the modules of the whole recording, beyond the stimulus. Cells 6 and 7 sit where they
# spent most of it, and their ties to the other assembly show between the two.

# %%
figure = gi.plot.figure(beyond)
figure

# %%
with tempfile.TemporaryDirectory() as folder:
    print([path.name for path in gi.plot.save(figure, Path(folder, "modules"))])
