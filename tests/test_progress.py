import io
import sys

import numpy as np
import pytest

import graphinfo as gi
from graphinfo._utils import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("stream", "shown"), [(Terminal, True), (io.StringIO, False)])
def test_a_bar_shows_in_a_terminal_and_not_in_a_pipe(monkeypatch, stream, shown):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", stream())
    gi.connected_information(np.random.default_rng(0).integers(0, 2, (500, 16)))
    assert ("Fitting an atom of 16" in sys.stderr.getvalue()) == shown
