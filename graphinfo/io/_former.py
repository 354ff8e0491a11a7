# type: ignore
"""The former interface of this package, until the command line has moved to the public one."""

from dataclasses import asdict
from types import SimpleNamespace

from . import formats
from .read import read
from .table import Format, Table, numbers

__all__ = ["Format"]


def load(path, form):
    table = formats.load(path, form)
    return SimpleNamespace(path=path, form=form, names=table.names, samples=table.samples)


def interpret(source, **options):
    return read(source.path, **asdict(source.form), **options)


def load_spike_times(path, form):
    return path


def check_numbers(column, role):
    numbers(Table(column.to_frame()), column.name, role)
