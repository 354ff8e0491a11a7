"""Sphinx's settings. Build the site with `sphinx-build -W docs build/site`."""

from importlib import metadata

project = "graphinfo"
release = metadata.version("graphinfo")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
html_theme = "furo"
html_show_copyright = False
default_role = "code"
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings give the types in words
autodoc_default_options = {"exclude-members": "to_document, over_windows"}
numpydoc_show_class_members = False
