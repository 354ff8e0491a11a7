"""Every public function, class and method has a full numpydoc docstring and real types."""

import functools
import inspect

import pytest

import graphinfo as gi

docscrape = pytest.importorskip("numpydoc.docscrape", reason="numpydoc is not installed")

NAMESPACES = (gi, gi.structure, gi.coordinates, gi.examples, gi.datasets, gi.plot)
PLUMBING = {"to_document", "over_windows"}  # methods that other layers call, and users do not


def public_objects():
    found = {}
    for namespace in NAMESPACES:
        for name in namespace.__all__:
            each = getattr(namespace, name)
            if inspect.isfunction(each) or inspect.isclass(each):
                found[each] = None
            for base in each.__mro__ if inspect.isclass(each) else ():
                if base.__module__.startswith("graphinfo"):
                    found |= dict.fromkeys(members_of(base))
    return list(found)


def members_of(cls):
    for name, member in vars(cls).items():
        if name.startswith("_") or name in PLUMBING:
            continue
        member = getattr(member, "__func__", member)
        if inspect.isfunction(member) or isinstance(member, property | functools.cached_property):
            yield member


def name_of(each):
    return getattr(each, "fget", getattr(each, "func", each)).__qualname__


def faults_of(each):
    text = inspect.getdoc(each)
    if not text or (inspect.isclass(each) and not vars(each).get("__doc__")):
        return ["no docstring"]
    if not (inspect.isfunction(each) or inspect.isclass(each)):
        return []
    sections = docscrape.NumpyDocString(text)
    is_error = inspect.isclass(each) and issubclass(each, Exception)
    faults = [] if sections["Examples"] or is_error else ["no Examples"]
    if inspect.isclass(each):
        return faults
    signature = inspect.signature(each)
    listed = {
        name.strip(" *\\") for entry in sections["Parameters"] for name in entry.name.split(",")
    }
    for name, parameter in signature.parameters.items():
        if name not in {*listed, "self", "cls"}:
            faults.append(f"{name} is not under Parameters")
        if name in ("data", "rng") and str(parameter.annotation) in ("Any", "typing.Any"):
            faults.append(f"{name} is typed Any")
    faults += [f"{name} is no parameter" for name in listed - {*signature.parameters}]
    if signature.return_annotation is not None and not (sections["Returns"] or sections["Yields"]):
        faults.append("no Returns")
    return faults


@pytest.mark.parametrize("each", public_objects(), ids=name_of)
def test_the_docstring_is_complete(each):
    assert faults_of(each) == []
