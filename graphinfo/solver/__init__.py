"""One atom's marginals in, its maximum-entropy distribution out. Logarithms are natural."""

from .basis import Basis, Group, commonest_state_first, count_features
from .budget import Budget, Limits, format_bytes, format_seconds
from .by_level import ByLevel
from .closed_form import ClosedForm
from .device import namespace
from .elimination import junction_tree
from .expansion import ExpansionFits, PartialSum
from .factors import Factor, Joined, Piece, Table, collect
from .full_table import FullTable
from .kernel import KernelRoute
from .listed import is_graded
from .newton import EXCLUDED, Fresh, Point, minimise
from .path import mean_theta, quadrature
from .route import Atom, Cost, Count, Fits, Job, Route, Summary
from .routes import METHODS, choose_route, exact_routes
from .submodels import Features, is_small, submodel_entropies
from .summation import log_sum_exp, sum_out
from .support import Support
from .table import TableKernel

__all__ = [
    "EXCLUDED",
    "METHODS",
    "Atom",
    "Basis",
    "Budget",
    "ByLevel",
    "ClosedForm",
    "Cost",
    "Count",
    "ExpansionFits",
    "Factor",
    "Features",
    "Fits",
    "Fresh",
    "FullTable",
    "Group",
    "Job",
    "Joined",
    "KernelRoute",
    "Limits",
    "PartialSum",
    "Piece",
    "Point",
    "Route",
    "Summary",
    "Support",
    "Table",
    "TableKernel",
    "choose_route",
    "collect",
    "commonest_state_first",
    "count_features",
    "exact_routes",
    "format_bytes",
    "format_seconds",
    "is_graded",
    "is_small",
    "junction_tree",
    "log_sum_exp",
    "mean_theta",
    "minimise",
    "namespace",
    "quadrature",
    "submodel_entropies",
    "sum_out",
]
