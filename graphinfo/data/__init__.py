"""Data with no graphs: samples, tables and their marginals."""

from .counting import Joint, Rows, number_patterns, tally
from .discretise import discretise
from .distribution import Clock, Distribution, labelled_frame
from .encoding import States, dense, encode
from .inputs import MOST_DENSE_VALUES, as_names
from .lags import split_lag
from .missing import MISSING_STATE
from .pairs import Pairs, count_pairs
from .screening import UndeclaredGaps, check_discrete, gap_marks
from .tables import (
    NATS_PER_BIT,
    Scope,
    aligned,
    cell_codes,
    check_table_size,
    describe_cells,
    entropies,
    log_of,
    marginals_of,
    strides_of,
)
from .tabulations import (
    COUNT_NAMES,
    MOST_COLUMNS_JUDGED,
    check_no_count_column,
    check_no_cross_table,
    summary_rows,
)
from .transforms import Shape, to_moments

__all__ = [
    "COUNT_NAMES",
    "MISSING_STATE",
    "MOST_COLUMNS_JUDGED",
    "MOST_DENSE_VALUES",
    "NATS_PER_BIT",
    "Clock",
    "Distribution",
    "Joint",
    "Pairs",
    "Rows",
    "Scope",
    "Shape",
    "States",
    "UndeclaredGaps",
    "aligned",
    "as_names",
    "cell_codes",
    "check_discrete",
    "check_no_count_column",
    "check_no_cross_table",
    "check_table_size",
    "count_pairs",
    "dense",
    "describe_cells",
    "discretise",
    "encode",
    "entropies",
    "gap_marks",
    "labelled_frame",
    "log_of",
    "marginals_of",
    "number_patterns",
    "split_lag",
    "strides_of",
    "summary_rows",
    "tally",
    "to_moments",
]
