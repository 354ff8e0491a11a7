"""A distribution on a graph: its θ, marginals, samples and saved form."""
