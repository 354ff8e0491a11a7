"""Tables as people save them give the clean file's result, or a message that settles it."""

import gzip
import io
import itertools
import json
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest

from graphinfo._utils.errors import TooLargeError
from graphinfo.data.discretise import discretise
from graphinfo.data.distribution import Distribution
from graphinfo.io.read import read

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "smoke": RNG.choice(["no", "yes"], 40),
        "dose": RNG.choice([0, 1, 2], 40),
        "région": RNG.choice(["None", "north east"], 40),
    }
)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, *LINES = CLEAN.splitlines()
COUNTS = "a,b,count\ny,y,5\ny,n,0\nn,y,7\nn,n,30\n"


@pytest.fixture
def reading(tmp_path):
    def read_text(text, name="data.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read(tmp_path / name, **options)

    return read_text


def values(data):
    return data.to_frame().to_numpy().tolist()


def with_line(place, line):
    return "\n".join([HEADER, *LINES[:place], line, *LINES[place:]])


SPELLINGS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": FRAME.to_csv(index=False, sep=" "),
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": "\n\n" + with_line(3, "\n  \n,,") + "\n,,\n\n",
    "blank below header": with_line(0, ""),
    "padded": CLEAN.replace(",", " \xa0, "),
    "title": "Survey of 2020\n\n" + CLEAN,
    "title with comma": "Survey, wave 2\n" + CLEAN,
    "padded title": "Survey,,\n,,\n" + CLEAN,
    "metadata": "Exported,today,noon\nRows,40,\n\n" + CLEAN,
    "comment": "# one, two, three\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "1 beside 1.0": CLEAN.replace(",1,", ",1.0,", 4),
    "quoted": FRAME.to_csv(index=False, quoting=1),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": HEADER + "\n" + ",\n".join([*LINES, ""]),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "pandas index": FRAME.to_csv(),
    "R row names": FRAME.to_csv(sep=" ", index_label=False, quoting=2),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_give_the_clean_result(reading, spelling):
    data = reading(SPELLINGS[spelling])
    assert data.variables == tuple(FRAME.columns)
    assert values(data) == FRAME.to_numpy().tolist()


@pytest.mark.parametrize(
    "spelling", sorted(SPELLINGS.keys() - {"R row names", "blank below header"})
)
def test_a_large_file_is_read_as_a_small_one_is(reading, monkeypatch, spelling):
    top, second, rest = SPELLINGS[spelling].rpartition(
        "north east" if CLEAN.rfind("north") < CLEAN.rfind("None") else "None"
    )
    lines = rest.splitlines(keepends=True)
    text = top + second + lines[0] + lines[1] * 1000 + "".join(lines[1:])
    expected = reading(text)
    monkeypatch.setattr("graphinfo.io.text._PEEK_CHARACTERS", 1200)
    data = reading(text)
    assert (data.n, data.notes, values(data)) == (1040, expected.notes, values(expected))


@pytest.mark.parametrize(
    ("text", "message", "options"),
    [
        (CLEAN.replace("yes", "Yes", 1), r"'Yes' on line \d+ and 'yes'", {"case": "merge"}),
        (CLEAN.encode("cp1252"), "Line 1 .*encoding=", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), "encoding=", {"encoding": "utf-16"}),
        (with_line(5, "yes,1"), r"Line 7 has 2 cells.*skip=\[7\]", {"skip": [7]}),
        (with_line(5, "yes,1,None,4"), "Line 7 has 4 cells", {"skip": [7]}),
        (with_line(0, "answer,mg,name"), r"Line 2 .*skip=\[2\]", {"skip": [2]}),
        (with_line(9, HEADER), "Line 11 .*repeats the header", {"skip": [11]}),
        (with_line(40, "Total,37,"), "Line 42 .*totals", {"skip": [42]}),
        (with_line(40, "Source: a survey,,"), "Line 42", {"skip": [42]}),
        (CLEAN.replace(",", ";").replace(";1;", ";1,0;", 2), "decimal=','", {"decimal": ","}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(reading, text, message, options):
    with pytest.raises(ValueError, match=message):
        reading(text)
    expected = FRAME.map(lambda cell: str(cell).lower()).to_numpy().tolist()
    assert [[str(c).lower() for c in row] for row in values(reading(text, **options))] == expected


@pytest.mark.parametrize("sep", [",", " "])
@pytest.mark.parametrize("line", [["0"], ["0", "1", "0"]])
@pytest.mark.parametrize("peek", [500, 1 << 18])
def test_a_ragged_row_far_down_is_found(reading, monkeypatch, sep, line, peek):
    monkeypatch.setattr("graphinfo.io.text._PEEK_CHARACTERS", peek)
    rows = [["a", "b"], *[['"x,y"', "1"]] * 900, line, ["0", "0"]]
    with pytest.raises(ValueError, match="Line 902 has"):
        reading("\n".join(map(sep.join, rows)), missing="drop")


@pytest.mark.parametrize("marker", ["", "NA", "?"])
@pytest.mark.parametrize("early", ["0,1", "0,", "0,NA"])
def test_values_first_met_far_down(reading, marker, early):
    text = "\n".join(["a,b", early, *["0,1", "1,0"] * 400, f"{marker},1", "", "NA,NA", "2+,1.0"])
    data = reading(text, missing="state")
    assert data.states == {"a": (0, 1, "2+", "<missing>"), "b": (0, 1, "<missing>")}
    assert data.n == 804


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b,a\n0,1,0\n1,1,0\n", "Columns 1, 3 on line 1 share the name 'a'"),
        ("a,b\n0,1,1\n0,0,1\n", "Line 2 has 3 cells"),
        ('a,b\n0,1\n0,"1\n1,1\n', "line|Line"),
        (COUNTS.replace("7", "7.5"), "7.5 on line 4"),
        (COUNTS.replace("7", ""), "a blank on line 4"),
        (COUNTS.replace("7", "about 7"), "'about 7' on line 4"),
        (COUNTS.replace("7", "7.000"), "7.000 on line 4.*thousands"),
        (COUNTS.replace("7", '"7,000"'), "7,000 on line 4.*thousands"),
        (with_line(4, "no.,1,None"), r"'no\.' on line 6.*case="),
        (with_line(4, "ｎｏ,1,None"), "on line 6.*case="),
        (COUNTS + "y,y,2\n", "line 6 repeats.*counts='count'.*counts=False"),
        (COUNTS + ",,42\n", "totals"),
        (COUNTS.replace("count", "n"), "counts='n'"),
        ("id,a,count\n1,y,2\n2,y,0\n3,n,1\n4,n,3\n", "may be counts"),
        (with_line(4, "no,n/a,None"), r"'n/a' on line 6.*na_values=\['n/a'\]"),
        (with_line(4, "#REF!,1,None"), "'#REF!' on line 6"),
        ("a,b\n" + "".join(f"p{k},{k % 2}\n" for k in range(50)), "identifiers"),
        ("a,b\n" + "".join(f"{k / 7},{k % 2}\n" for k in range(99)), "continuous"),
        ("1,2,3\n" + "1,2,3\n3,1,2\n2,3,1\n" * 4, "header=True"),
        ("a,b\n" + "a,B\nA,b\na,b\n" * 4, "header=True"),
        ("0 1 1 0 1\n1 1 0 0 1\n", "transposed.*unit_axis=0"),
    ],
)
def test_refusals_name_the_cause(reading, text, message):
    with pytest.raises(ValueError, match=message):
        reading(text)


@pytest.mark.parametrize("name", ["count", "Freq", "COUNT"])
def test_counts_are_recognised_on_the_whole_table(reading, name):
    data = reading(COUNTS.replace("count", name), variables=["b"])
    assert (data.variables, data.n, data.rows) == (("b",), 42, "independent")
    assert data.to_table().tolist() == pytest.approx([30 / 42, 12 / 42])
    assert data.notes == (f"Took column {name!r} as counts.", "Read 1 of 2 variables.")


def test_probabilities_have_no_sample_size(reading):
    text = "a,b,Probability\n0,0,0.5\n1,1,0.25\n1,0,0.25\n"
    for data in reading(text), reading(text.replace("Probability", "p"), probabilities="p"):
        assert (data.n, data.variables, data.entropy()) == (None, ("a", "b"), pytest.approx(1.5))
    with pytest.raises(ValueError, match="only one of counts= and probabilities="):
        reading(text, counts="a", probabilities="b")


def test_counts_can_be_named_or_denied(reading):
    assert reading(COUNTS + "y,y,2\n", counts="count").n == 44
    assert reading(COUNTS, counts=False).variables == ("a", "b", "count")
    assert reading(COUNTS, weights="count").kind == "weights"
    assert reading("a,freq\ny,often\nn,never\n").n == 2


@pytest.mark.parametrize(
    ("text", "variables", "n"),
    [
        ("0,1,1\n1,0,1\n1,1,0\n0,0,0\n", (0, 1, 2), 4),
        ("y,n,y\nn,y,n\ny,n,n\nn,n,y\n", (0, 1, 2), 4),
        ("m,yes\nf,no\nm,no\nf,yes\n", (0, 1), 4),
        ("1,,\n" + "0,1,1\n1,0,0\n" * 3, (0, 1, 2), 7),
        ("0,1,2\n" + "0,1,1\n1,0,0\n" * 5, (0, 1, 2), 10),
        ("12,15,31\n" + "0,1,1\n1,0,0\n" * 5, (12, 15, 31), 10),
        ("smoker,sex,age\n" + "smoker,m,old\nnot,f,young\n" * 3, ("smoker", "sex", "age"), 6),
        ("# x y\n0.0e+00 1.0e+00\n1.0e+00 1.0e+00\n", ("x", "y"), 2),
        ("a,,\n" + "0,1,1\n1,0,0\n" * 3, (0, 1, 2), 6),
        ("0,1\nlow,mid\nhigh,low\nmid,mid\n", (0, 1), 3),
        ("answer\nyes\nno\nyes\n", ("answer",), 3),
    ],
)
def test_headers(reading, text, variables, n):
    data = reading(text, missing="state")
    assert (data.variables, data.n) == (variables, n)


def test_alleles_stay_apart(reading):
    data = reading("a,b\n" + "a,B\nA,b\na,b\n", header=True, case="keep")
    assert (data.states["a"], data.n) == (("A", "a"), 3)


def test_missing_answers_count_only_where_analysed(reading):
    text = "a,b,c\nNone,1,\ny,?,1\nNA,0,1\ny,0,-9\nNone,1,0\nNA,NA,NA\n"
    data = reading(text, missing="drop", na_values=["-9"])
    assert data.states["a"] == ("None", "y")
    assert data.select(["a"]).complete().n == 4
    assert data.complete().n == 1
    assert "Dropped 5 of 6 rows" in data.complete().notes[-1]
    with pytest.raises(ValueError, match="missing='drop'"):
        reading(text).entropy()


def test_columns_are_chosen_however_they_are_typed(reading):
    text = "id,1,Two,trial\n" + "".join(f"p{k},{k % 2},{k % 3},{k // 9}\n" for k in range(45))
    assert reading(text, variables=["two", "1"]).variables == ("Two", 1)
    data = reading(text, drop=["id"], groups="trial")
    assert (data.variables, data.groups.max()) == ((1, "Two"), 4)
    with pytest.raises(ValueError, match="did you mean 'trial'"):
        reading(text, drop=["trail"])


def test_text_among_numbers_is_reported(reading):
    data = reading("kids,b\n" + "0,y\n10,n\n3+,y\n2,n\n" * 2)
    assert data.states["kids"] == (0, 2, 10, "3+")
    assert "'3+' on line 4" in data.notes[-1]
    assert "'**no**' on line 6" in reading(with_line(4, "**no**,1,None")).notes[-1]


def test_a_transposed_table_takes_its_names_from_the_first_column(reading):
    data = reading("u1,0,1,1,0\nu2,1,1,0,0\n", unit_axis=0)
    assert (data.variables, values(data)) == (("u1", "u2"), [[0, 1], [1, 1], [1, 0], [0, 0]])


def test_signals_are_discretised_on_the_way_in(reading):
    signals = pd.DataFrame(RNG.normal(size=(200, 2)), columns=["x", "y"])
    data = reading(signals.to_csv(index=False), transform=partial(discretise, quantiles=2))
    assert values(data) == (signals > signals.median()).astype(int).to_numpy().tolist()


def test_gzip(reading):
    assert values(reading(gzip.compress(CLEAN.encode()), "d.csv.gz")) == FRAME.to_numpy().tolist()


def test_excel(tmp_path):
    pytest.importorskip("openpyxl")
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        FRAME.to_excel(book, sheet_name="answers", startrow=2, startcol=1, index=False)
        book.sheets["answers"]["A1"] = "A survey"
        FRAME[:5].to_excel(book, sheet_name="pilot")
    with pytest.raises(ValueError, match=r"several sheets: answers, pilot.*key="):
        read(path)
    data = read(path, key="answers")
    assert (data.variables, values(data)) == (tuple(FRAME), FRAME.to_numpy().tolist())
    assert values(read(path, key="pilot")) == FRAME[:5].to_numpy().tolist()


def test_parquet(tmp_path):
    pytest.importorskip("pyarrow")
    levels = pd.Categorical(["low", "high", "low", "high"], ["low", "high"])
    frame = pd.DataFrame({"a": ["y", "?", None, "n"], "b": levels, "c": [True, False] * 2})
    frame.to_parquet(tmp_path / "d.parquet")
    data = read(tmp_path / "d.parquet", missing="drop").complete()
    assert (data.states["b"], values(data)) == (
        ("low", "high"),
        [["y", "low", True], ["n", "high", False]],
    )


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "npy", "npz", "mat", "h5", "csv.gz", "pkl"])
def test_a_damaged_file_is_one_clear_error(reading, suffix):
    with pytest.raises((ValueError, ImportError), match=r"Cannot read|pip install"):
        reading(CLEAN, f"data.{suffix}")


def test_a_huge_text_file_is_refused_unread(reading, monkeypatch):
    monkeypatch.setattr("graphinfo._utils.files.MOST_TEXT_BYTES", 10)
    with pytest.raises(TooLargeError, match="Parquet"):
        reading(CLEAN)


@pytest.mark.parametrize("late", ["yes", '"a,b"', ' "a,b"', "a much longer one", "négatif", "?"])
def test_a_late_word_in_a_large_file_is_whole(reading, monkeypatch, late):
    text = "a,b\n" + "yes,no\nno,no\nno,yes\n" * 400 + f"no,{late}\n,\nNA,NA\n"
    expected = reading(text, missing="state")
    monkeypatch.setattr("graphinfo.io.text._PEEK_CHARACTERS", 600)
    data = reading(text, missing="state")
    assert (data.n, data.states, values(data)) == (1202, expected.states, values(expected))
    assert values(data)[-2][1] == ("<missing>" if late == "?" else late.strip(' "'))
    with pytest.raises(ValueError, match="encoding="):
        reading(text.encode() + b"no,\xe9\n")


@pytest.mark.parametrize(
    "text", ['"","low","high"\n"no",43,58\n"yes",12,7\n', "q,a,b\n1,17,3\n2,19,22\n3,0,5\n"]
)
def test_a_cross_tabulation_is_not_samples(reading, text):
    with pytest.raises(ValueError, match=r"cross-tabulation.*from_table"):
        reading(text)
    assert reading(text, counts=False).n == text.count("\n") - 1


@pytest.mark.parametrize(("name", "whole"), [("p", 1), ("proportion", 1), ("Percent", 100)])
def test_shares_are_not_a_variable(reading, name, whole):
    data = reading(f"a,b,{name}\n0,0,{whole / 2}\n1,1,{whole / 4}\n1,0,{whole / 4}\n")
    assert (data.n, data.variables, data.entropy()) == (None, ("a", "b"), pytest.approx(1.5))
    assert reading("a,dose\n0,0.5\n0,0.5\n1,0\n1,0\n").n == 4


def test_the_rows_below_a_qualtrics_header_are_passed_over(reading):
    ids = ",".join(f'"{{""ImportId"":""QID{k}""}}"' for k in range(3))
    data = reading(with_line(0, f'"Do you\nsmoke?","Dose, in mg",Where?\n{ids}'))
    assert (data.variables, values(data)) == (tuple(FRAME), FRAME.to_numpy().tolist())


def test_every_stray_row_is_named_at_once(reading):
    text = with_line(0, "answer,mg,name\nq1,q2,q3") + "\nTotal,37,\nSource: a survey,,"
    with pytest.raises(ValueError, match=r"skip=\[2, 3, 44, 45\]"):
        reading(text)
    assert values(reading(text, skip=[2, 3, 44, 45])) == FRAME.to_numpy().tolist()


def test_letters_over_the_same_letters_may_be_names(reading):
    with pytest.raises(ValueError, match="header=True"):
        reading("A,B,C\n" + "A,B,A\nC,A,C\nB,C,B\n" * 3)


def test_variables_in_the_index_of_a_parquet_file(tmp_path):
    pytest.importorskip("pyarrow")
    FRAME.value_counts().to_frame().to_parquet(tmp_path / "d.parquet")
    data = read(tmp_path / "d.parquet")
    assert (data.variables, data.n) == (tuple(FRAME), 40)


def test_a_line_break_in_a_cell_does_not_shift_the_line_to_skip(reading):
    text = with_line(40, "Total,37,").replace("north east", '"north\neast"')
    line = text.count("\n") + 1
    with pytest.raises(ValueError, match=rf"skip=\[{line}\]"):
        reading(text)
    data = reading(text, skip=[line])
    assert (data.n, data.notes) == (40, (f"Left out line {line}, as asked.",))


CELLS = pd.MultiIndex.from_product([["no", "yes"]] * 3, names=list("abc")).to_frame(index=False)
CELLS["Freq"] = [279, 2, 43, 3, 456, 44, 538, 911]
SCALES = pd.DataFrame(RNG.binomial(5, 0.6, (600, 5)) + 1, columns=list("abcde"))


def is_clean(data, n=2276):
    table = CELLS["Freq"].to_numpy().reshape(2, 2, 2) / 2276
    return (data.variables, data.n) == (tuple("abc"), n) and np.allclose(data.to_table(), table)


def skip_offered(reading, text, **options):
    with pytest.raises(ValueError, match="skip=0") as refusal:
        reading(text, **options)
    return json.loads(re.search(r"skip=(\[.*?\])", str(refusal.value))[1])


@pytest.mark.parametrize("name", ["Freq", "Anteil"])
def test_shares_with_decimal_commas(reading, name):
    shares = CELLS[list("abc")].assign(**{name: CELLS["Freq"] / 2276})
    text = shares.to_csv(sep=";", decimal=",")
    with pytest.raises(ValueError, match="decimal=','"):
        reading(text)
    with pytest.raises(ValueError, match="decimal=','"):
        Distribution.from_samples(pd.read_csv(io.StringIO(text), sep=";", index_col=0))
    assert is_clean(reading(text, decimal=","), None)


def with_margins(label, kept):
    sums = [CELLS.groupby(list(names), as_index=False)["Freq"].sum() for names in kept if names]
    sums += [pd.DataFrame({"Freq": [2276]})] * ("" in kept)
    return pd.concat([CELLS, *sums], ignore_index=True).fillna(label)


@pytest.mark.parametrize("label", ["Sum", "Gesamt", ""])
@pytest.mark.parametrize("kept", ["ab,ac,bc,a,b,c,", "ab,a,", "bc", ""])
def test_margins_are_found_by_arithmetic(reading, label, kept):
    table = with_margins(label, kept.split(","))
    text = table.to_csv(index=False)
    skip = skip_offered(reading, text)
    if len(skip) < len(table) - 8:  # a last row of totals is met first
        skip = skip_offered(reading, text, skip=skip)
    assert is_clean(reading(text, skip=skip))
    assert reading(text, skip=0, missing="state").n == table["Freq"].sum()
    with pytest.raises(ValueError, match="sums of others: 8"):
        Distribution.from_samples(table)


def test_margins_of_rounded_shares_whichever_variables_are_read(reading):
    table = with_margins("Sum", ["ab", "bc", "b"])
    text = table.assign(Freq=(table["Freq"] / 2276).round(3)).to_csv(index=False)
    assert skip_offered(reading, text, probabilities="Freq", variables=["b"]) == [*range(10, 20)]


def test_mendels_ratio_is_no_margin(reading):
    text = "g,s,count\nPP,m,100\nPq,m,200\nqq,m,100\nPP,f,50\nPq,f,100\nqq,f,50\n"
    assert reading(text).n == 600


@pytest.mark.parametrize("name", ["Freq", "Anzahl"])
def test_percentages_beside_counts_are_left_out(reading, name):
    percent = CELLS["Freq"] / 22.76
    table = CELLS.assign(Percent=percent.round(1).drop(3), cum=CELLS["Freq"].cumsum())
    table = table.assign(shown=percent.map("{:.0f}%".format)).rename(columns={"Freq": name})
    text, options = table.to_csv(index=False), {}
    if name != "Freq":
        with pytest.raises(ValueError, match="counts"):
            reading(text)
        options = {"counts": name}
    data = reading(text, **options)
    assert is_clean(data)
    assert "Left out 'Percent', 'cum', 'shown'" in data.notes[-1]


def test_other_figures_beside_counts_are_asked_about(reading):
    table = CELLS.assign(expected=np.arange(8) * 70.3)
    with pytest.raises(ValueError, match=r"drop=\['expected'\]"):
        reading(table.to_csv(index=False))
    with pytest.raises(ValueError, match="describe the cells: 'expected'"):
        Distribution.from_samples(table)
    assert is_clean(reading(table.to_csv(index=False), drop=["expected"]))


@pytest.mark.parametrize("columns", ["abcde", "abc"])
def test_counts_of_only_the_cells_seen_need_no_name(reading, columns):
    table = SCALES.groupby(list(columns)).size().reset_index(name="x")
    with pytest.raises(ValueError, match="counts='x'"):
        reading(table.to_csv(index=False))
    with pytest.raises(ValueError, match="counts='x'"):
        Distribution.from_samples(table)
    assert reading(table.to_csv(index=False), counts="x").n == 600


def test_designs_and_panels_are_samples():
    bits = np.array(list(itertools.product([0, 1], repeat=6)))
    assert Distribution.from_samples(np.c_[bits, bits.sum(axis=1)]).n == 64
    person, wave = np.divmod(np.arange(600), 6)
    panel = SCALES[["a"]].assign(person=person, wave=wave, visits=RNG.geometric(0.5, 600))
    assert Distribution.from_samples(panel.iloc[1:]).n == 599


@pytest.mark.parametrize("figures", [["mean"], ["mean", "std"], ["sum", "mean", "count"]])
def test_rows_of_means_are_not_respondents(reading, figures):
    table = pd.concat([SCALES, SCALES.agg(figures).round(2)])
    text = table.to_csv(index=False)
    assert values(reading(text, skip=skip_offered(reading, text))) == SCALES.to_numpy().tolist()
    with pytest.raises(ValueError, match=r"'mean'.* looks like totals or means"):
        Distribution.from_samples(table)


@pytest.mark.parametrize(
    ("code", "as_words"),
    [(99, False), (-9, False), (999, False), (".", True), (-99, True), ("-", True), ("N/A", True)],
)
def test_codes_for_missing_answers_are_asked_about(reading, code, as_words):
    clean = SCALES.map("level {}".format) if as_words else SCALES
    table = clean.astype(object).mask(np.eye(600, 5, -7, bool), code)
    text = table.to_csv(index=False)
    with pytest.raises(ValueError, match=rf"{code!r} on line 9.*na_values=\[{code!r}\]"):
        reading(text)
    with pytest.raises(ValueError, match=r"missing value.*NaN"):
        Distribution.from_samples(table)
    data = reading(text, na_values=[code], missing="drop").complete()
    assert values(data) == clean.drop(range(7, 12)).to_numpy().tolist()
    assert code in reading(text, transform=lambda frame: frame.astype("category")).states["a"]


@pytest.mark.parametrize("levels", [[1, 2, 3, 4, 5, 9], [0, 1, 9], [-1, 1, 2, 3]])
def test_a_digit_beside_a_short_scale_is_asked_about(levels):
    with pytest.raises(ValueError, match="missing value"):
        Distribution.from_samples(RNG.choice(levels, (200, 2)))


@pytest.mark.parametrize(
    "levels",
    [range(-9, 10), range(18, 100), range(1, 10), [-9, 0, 9], [-1, 0, 1], [0, 99], "+-", "ACGT-"],
)
def test_ordinary_scales_hold_no_codes(reading, levels):
    table = pd.DataFrame(RNG.choice(list(levels), (900, 2)), columns=["one", "two"])
    assert reading(table.to_csv(index=False)).n == 900


def test_the_note_blames_a_number_among_words(reading):
    assert "'smoke' has 5 on line 6" in reading(with_line(4, "5,1,None")).notes[-1]
