"""The three coordinate systems of §3.1, both ways: η, θ and mixed.

They describe a whole joint table, of up to 2²⁶ cells. For θ on a large graph, see `Model.theta`
and `gi.examples.from_theta`.
"""

from collections.abc import Hashable, Mapping
from typing import Any

from .data import Distribution
from .information import conversions as coordinates
from .information.coordinate_terms import Terms
from .information.given_terms import read_terms, sets_of
from .information.mixed import Mixed, from_mixed_terms, split_coordinates
from .information.model import Model
from .information.source import Source, as_source, prepare
from .structure import GraphLike, Order

__all__ = ["Mixed", "eta", "from_eta", "from_mixed", "from_theta", "mixed", "theta"]

Reference = Mapping[Hashable, Hashable]
Alphabets = Mapping[Hashable, Any]


def eta(data: Any, *, coding: str = "0/1", reference: Reference | None = None) -> Terms:
    """For every set of variables, the mean of their product (eq. 10). O(N·2^N).

    Parameters
    ----------
    coding : "0/1" or "±1", which may be typed "+-1"
        In 0/1 coding, η is the probability that each of the variables has a given state other than
        its reference. ±1 coding is for binary variables, and gives the reference −1.
    reference : mapping, optional
        Reference states, for those variables that are not to use their first.

    Examples
    --------
    >>> eta(Distribution.from_table([[1, 2], [3, 4]]))[0, 1]
    0.4
    """
    return coordinates.eta_of(_joint(as_source(data)), coding, reference)


def theta(data: Any, *, coding: str = "0/1", reference: Reference | None = None) -> Terms:
    """The coefficients of log P (eq. 14), in natural-log units. Options as for `eta`. O(N·2^N).

    Each θ is a signed sum of log P over cells. It is ±inf if those that are empty all have one
    sign, and NaN, for undefined, if they have both. The result says so when printed.

    Examples
    --------
    >>> round(theta(Distribution.from_table([[1, 2], [3, 4]]))[0, 1], 4)  # log(1·4 / (2·3))
    -0.4055
    """
    return coordinates.theta_of(_joint(as_source(data)), coding, reference)


def mixed(
    data: Any,
    graph: "GraphLike | None" = None,
    *,
    order: Order | None = None,
    reference: Reference | None = None,
) -> Mixed:
    """η for the marginals that `graph` matches, and θ for every other set (eq. 16). O(N·2^N).

    Examples
    --------
    >>> point = mixed(Distribution.from_table([[1, 2], [3, 4]]), order=1)
    >>> len(point.eta), len(point.theta)
    (2, 1)
    """
    source, family = prepare(data, graph, order)
    joint = _joint(source)
    both = (
        convert(joint, "0/1", reference) for convert in (coordinates.eta_of, coordinates.theta_of)
    )
    return split_coordinates(family, *both)


def from_eta(
    eta: Mapping[Any, Any], *, states: Alphabets | None = None, coding: str | None = None
) -> Distribution:
    """The distribution with these η, which must all be given. Options as for `from_theta`.

    O(N·2^N). Cells are sums and differences of η, so they are right to about 10⁻¹⁵ absolutely.

    Examples
    --------
    >>> from_eta({"a": 0.5, "b": 0.5, ("a", "b"): 0.5}).to_table().tolist()
    [[0.5, 0.0], [0.0, 0.5]]
    """
    return coordinates.from_eta_terms(read_terms("η", eta, states, coding))


def from_theta(
    theta: Mapping[Any, Any], *, states: Alphabets | None = None, coding: str | None = None
) -> Distribution:
    """The distribution with these θ, and zero for the others. O(N·2^N).

    Parameters
    ----------
    theta : a result of `theta()`, a model's `.theta`, or a mapping
        Keys are variables or tuples of them; a tuple that is a member of another key is a variable.
        A value is a number or, for larger alphabets, an array with an axis for each variable, over
        its states after the first.
    states : mapping, optional
        Variables' labels, reference first, or their number. These variables come first, in this
        order. Any others are binary, and come as they first appear.
    coding : "0/1" (the default) or "±1"

    Examples
    --------
    >>> from_theta({(1, 2, 3): 2.0}).to_table()[1, 1, 1].round(4).item()
    0.5135
    """
    return coordinates.from_theta_terms(read_terms("θ", theta, states, coding))


def from_mixed(
    eta: Mixed | Mapping[Any, Any],
    theta: Mapping[Any, Any] | None = None,
    *,
    states: Alphabets | None = None,
) -> Distribution:
    """The distribution with η for some sets of variables and θ for the others, in 0/1 coding.

    Give a result of `mixed()`, or two mappings as for `from_theta`. A set with neither has θ = 0,
    so η alone gives the maximum-entropy distribution (eq. 17). There is no transform for this:
    Newton's method matches η to 10⁻¹⁰, each step costing O(N·2^N + (number of η)³).

    Examples
    --------
    >>> from_mixed({"a": 0.5, "b": 0.1}, {("a", "b"): 0.0}).to_table().round(6).tolist()
    [[0.45, 0.05], [0.45, 0.05]]
    """
    if isinstance(eta, Mixed):
        if theta is not None:
            raise ValueError("A result of mixed() has its own θ. To replace it, pass its .eta.")
        return from_mixed_terms(eta.eta, eta.theta)
    given = {"η": eta, "θ": {} if theta is None else theta}
    shared = dict(states or {})
    for terms in given.values():
        if isinstance(terms, Terms):
            shared = dict(terms.states)
    typed = [t for t in given.values() if isinstance(t, Mapping) and not isinstance(t, Terms)]
    for names in sets_of([key for terms in typed for key in terms], shared):
        shared |= {name: 2 for name in names if name not in shared}
    return from_mixed_terms(
        *(
            read_terms(symbol, terms, states if isinstance(terms, Terms) else shared)
            for symbol, terms in given.items()
        )
    )


def _joint(source: Source) -> Distribution:
    data = source.data
    return data.marginal(list(source.variables)) if isinstance(data, Model) else data
