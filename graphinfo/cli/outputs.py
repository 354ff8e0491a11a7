"""The files that a command writes: never over an input, and all of them or none."""

import os
from argparse import Namespace
from collections.abc import Hashable, Mapping
from contextlib import ExitStack
from typing import Any

from .._utils.errors import InputError
from .._utils.files import staged
from .._utils.saving import FORMAT_PREFIX, Document, check_target
from .arguments import given, refuse


def check_outputs(options: Namespace, kind: str) -> None:
    """Refuse, before any work, files that cannot take a result of this kind."""
    files = list(options.output)
    if options.figure:
        from ..plot.files import files_for

        files += [file for name in options.figure for file in files_for(name)]
    else:
        refuse(options, ("positions", "style"), "is for drawing, and needs --figure")
    inputs = (
        getattr(options, name, None) for name in ("file", "graph", "positions", "require", "forbid")
    )
    sources = [name for name in inputs if name and os.path.exists(os.path.expanduser(name))]
    for file in files:
        if file.is_dir():
            raise InputError(f"{file} is a folder. Name a file to write.")
        if file.exists() and any(file.samefile(os.path.expanduser(name)) for name in sources):
            raise InputError(f"{file} is an input, and is never overwritten. Choose another name.")
    for file in options.output:
        check_target(file, FORMAT_PREFIX + kind, options.overwrite)


def write_outputs(
    options: Namespace, document: Document | None, drawn: Any, pos: Mapping[Hashable, Any] | None
) -> None:
    with ExitStack() as drafts:
        for file in options.output:
            assert document is not None
            document.write(drafts.enter_context(staged(file)))
        if options.figure:
            import matplotlib.pyplot as plt

            from .. import plot

            figure = plot.figure(drawn, pos=pos, **given(options, "style"))
            drafts.callback(plt.close, figure)
            for file in options.figure:
                plot.save(figure, drafts.enter_context(staged(file)))
