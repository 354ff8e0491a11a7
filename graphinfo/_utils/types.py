"""The types of arguments that many public functions share."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

Seed: TypeAlias = int | Sequence[int] | np.random.SeedSequence | np.random.Generator | None
