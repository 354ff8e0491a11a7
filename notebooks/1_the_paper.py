# %% [markdown]
# # The paper, section by section
#
# N. Miyagawa, H. Teramoto, C.-B. Li and T. Komatsuzaki, *Decomposability of Multivariate
# Interactions*, Complex Systems 20(2), 2011. The paper gives no numbers, so those here are our own.
# Information is in bits and θ in natural-log units.

# %%
import networkx as nx

import graphinfo as gi

# %% [markdown]
# ## 2. Connected information
#
# Match all the marginals of k variables and make the entropy as large as it can be. The fall in
# entropy from order k − 1 to order k is the connected information of order k (eq. 8). An AND gate
# is all pairwise, and an XOR gate all three-body.

# %%
gates = {name: gi.examples.gate(name) for name in ("and", "xor")}
figure, axes = gi.plot.subplots(1, 2, height=45)
for ax, (name, gate) in zip(axes, gates.items(), strict=True):
    gi.plot.spectrum(gi.spectrum(gate), ax=ax)
    ax.set_title(name.upper(), **gi.plot.STYLES["page"].text())

# %% [markdown]
# The orders sum to the multi-information (eq. 9).

# %%
data = gi.coordinates.from_theta(
    {(1,): -2, (2,): -1, (1, 2): 2, (2, 3): 1, (1, 3): -1, (1, 2, 3): 2}
)
print(f"{gi.spectrum(data)['value'].sum():.9f} = {data.multi_information():.9f}")

# %% [markdown]
# ## 3.1 Coordinates
#
# η are the marginals (eq. 10) and θ the coefficients of log P (eq. 14).

# %%
gi.coordinates.eta(data)

# %% [markdown]
# The maximum-entropy distribution (MED) of a graph keeps the data's η on its vertices and edges,
# and has θ = 0 everywhere else (eq. 17).

# %%
path = gi.examples.paper_graph("1c")
gi.maxent(data, path).theta

# %% [markdown]
# A graph's connected information is then a difference of two graphs (eq. 18).

# %%
gi.paper_figure(1)

# %% [markdown]
# ## 3.2 The Markov rules
#
# In panel d, y does not touch y_d, yet with x hidden it still depends on it. Only z_d drops out.

# %%
gi.structure.markov_rule(gi.examples.paper_graph("1d"), "y", ["y_c", "y_d", "z_c", "z_d"])

# %% [markdown]
# ## 3.3 Three variables
#
# A triangle is not the sum of its edges (panel e above, eq. 22). A path is (eq. 23), whatever the
# data: ours have a three-body term and a direct interaction of 1 and 3.

# %%
gi.paper_figure(2, data)

# %% [markdown]
# ## 3.4 Graphs that share one edge or one vertex
#
# The pieces that cannot be split are the graph's *atoms*, and what they share are its *separators*.

# %%
squares = gi.examples.paper_graph(3)
gi.decompose(squares)

# %%
gi.paper_figure(3)

# %% [markdown]
# To check the identity, take the entropy of the whole graph's MED from its full table of 64 cells,
# with data in which every pair and triple interacts.

# %%
dense = gi.examples.random_model(nx.complete_graph(range(1, 7)), order=3, rng=0)
result = gi.connected_information(dense, squares)
independent = sum(dense.marginal([vertex]).entropy() for vertex in squares)
whole = independent - result.model.marginal(list(squares)).entropy()
print(f"whole {whole:.9f}")
print(f"atoms minus separator {sum(result.atoms.values()) - sum(result.separators.values()):.9f}")

# %% [markdown]
# ## 3.5 Indecomposable graphs
#
# At any other cut, summing out one side induces an interaction that the model lacks, and the pieces
# miss the whole by a gap.

# %%
gi.paper_figure(4)

# %%
gi.cut(gi.examples.paper_graph("4a"), [2, 3], dense)

# %% [markdown]
# A graph that does not split still has parts. Its *motifs* are the subgraphs that are themselves
# atoms, and their contributions sum to the whole. The square of Figure 4a is its four edges, plus
# a term that belongs to the loop alone. This goes beyond the paper, and follows from its rule.

# %%
_ = gi.plot.motifs(gi.motifs(dense, gi.examples.paper_graph("4a"), max_size=4))

# %% [markdown]
# Figure 4c is cut at a triangle. At order 2 that fails, because no matched marginal holds all of
# the triangle. At order 3 one does, and the graph splits.

# %%
gi.plot.figure(gi.repair(gi.examples.paper_graph("4c")))
