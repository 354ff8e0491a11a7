"""One atom's marginals in, its maximum-entropy distribution out. Logarithms are natural."""

from .basis import Basis, count_features
from .curvature import Fresh
from .elimination import junction_tree
from .factors import Factor, Joined, Piece, Table
from .fits import Count, Summary, fit_marginals, fit_tables
from .kernel import EXCLUDED, namespace
from .newton import Point, minimise
from .routes import CLOSED_FORM, FULL_TABLE, Route
from .submodels import Features
from .support import Support
from .table import TableKernel

__all__ = [
    "CLOSED_FORM",
    "EXCLUDED",
    "FULL_TABLE",
    "Basis",
    "Count",
    "Factor",
    "Features",
    "Fresh",
    "Joined",
    "Piece",
    "Point",
    "Route",
    "Summary",
    "Support",
    "Table",
    "TableKernel",
    "count_features",
    "fit_marginals",
    "fit_tables",
    "junction_tree",
    "minimise",
    "namespace",
]
