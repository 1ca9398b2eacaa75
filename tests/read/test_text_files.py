"""A file as people save it gives the result of the clean one, or a message that names the cause."""

import gzip
import re
from fractions import Fraction

import pyarrow as pa
import pytest
from conftest import refused

import sixsums
from sixsums import DataError

ROWS = [("1.5", "1200.25"), ("2", "-3.5"), ("3.25", "4000"), ("4", "2500.5"), ("6.5", "7"), ("7", "12345.75")]
CLEAN = sixsums.fit({"dose": [float(x) for x, _ in ROWS], "mass": [float(y) for _, y in ROWS]}).to_dict(exact=True)


def table(separator=",", end="\n", header="dose{}mass", number=str, row="{}{}{}"):
    lines = [row.format(number(x), separator, number(y), k) for k, (x, y) in enumerate(ROWS, 1)]
    return end.join([header.format(separator), *lines]) + end


def grouped(thousands, point):
    return lambda cell: f"{float(cell):,}".translate({ord(","): thousands, ord("."): point})


PLAIN = table()
LINES = PLAIN.splitlines(keepends=True)
FORMS = {
    "semicolons": table(";"),
    "tabs": table("\t"),
    "bars": table("|"),
    "a Markdown table": table(" | ", header="| dose | mass |\n|---|---:|", row="| {}{}{} |"),
    "lined up with spaces": table("   \t ", row="   {:>6}{}{:>9}  "),
    "a sep line": "sep=;\n" + table(";"),
    "decimal commas": table(";", number=lambda cell: cell.replace(".", ",")),
    "decimal commas between tabs": table("\t", number=lambda cell: cell.replace(".", ",")),
    "decimal commas between spaces": table(" ", number=lambda cell: cell.replace(".", ",")),
    "quoted decimal commas": table(number=lambda cell: '"' + cell.replace(".", ",") + '"'),
    "thousands commas": table(number=grouped(",", "."), row='"{}"{}"{}"'),
    "thousands points": table(";", number=grouped(".", ",")),
    "thousands spaces": table(";", number=grouped("\u202f", ",")),
    "thousands apostrophes": table(";", number=grouped("'", ".")),
    "a typographic minus": PLAIN.replace("-", "−"),
    "exponents": table(number=lambda cell: f"{float(cell):+.8E}"),
    "CRLF": table(end="\r\n"),
    "CR": table(end="\r"),
    "mixed line ends": "".join(line[:-1] + ("\r\n", "\n", "\r")[k % 3] for k, line in enumerate(LINES)),
    "no last line end": PLAIN[:-1],
    "blank lines": "\n\n" + table(end="\n\n") + "  \n",
    "bare separators": "".join([*LINES[:3], ",\n", *LINES[3:], ",\n,\n"]),
    "comments": "".join(["# by hand, in 2024\n", *LINES[:3], "#9,9\n", "  # a remark\n", *LINES[3:]]),
    "banners": "".join(["### Trial\n", *LINES[:3], "#########\n", "### after lunch, by hand\n", *LINES[3:]]),
    "a header in a comment": "# " + table(" "),
    "a trailing separator": table(end=",\n"),
    "a trailing separator in the rows alone": table(row="{}{}{},"),
    "a trailing separator in the header alone": table(header="dose{}mass,"),
    "stray spaces": table(" , ", end=" \n"),
    "spaces before quotes": table(", ", header='"dose"{}"mass"', row='"{}"{}"{}"'),
    "a BOM": "\ufeff" + PLAIN,
    "UTF-16": table("\t", "\r\n").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "a title": "Trial of the new feed, March\n\n" + PLAIN,
    "a padded title": "Trial,\n,\n" + PLAIN,
    "export details": "Instrument,XY-2\nExported,2024-03-01\nSamples,6\n\n" + PLAIN,
    "export details without a gap": "Operator,Kim\nSite,north\n" + PLAIN,
    "a row of units": table(header="dose{}mass\nmg/L,kg"),
    "a row of units in brackets": table(header="dose{}mass\n(per jar),[dry]"),
    "an unnamed index": table(header=",dose{}mass", row="{3},{0}{1}{2}"),
    "R's row names": table(" ", header='"dose"{}"mass"', row='"{3}" {0}{1}{2}'),
    "R's row names, and text last": table(" ", header='"dose"{}"mass" "kind"', row='"{3}" {0}{1}{2} "a"'),
    "a trailing separator below units": table(header="dose{}mass\nmg,kg", row="{}{}{},"),
    "a trailing tab, and an empty cell": table("\t", header="id\tdose{}mass", row="a{3}\t{0}{1}{2}\t").replace(
        "a3", ""
    ),
    "a footnote that ends in a year": table(header="id,dose{}mass", row="a{3},{0}{1}{2}") + "Source: the lab, 2024\n",
    "another letter case": table(header="DOSE{} Mass"),
    "a totals row": table(header="name,dose{}mass", row="n{3},{0}{1}{2}") + "Total,24.25,20050\n",
    "totals labelled in x": PLAIN + "\nSum:,20050\nMean,3341.7\n",
    "a footnote": PLAIN + "\nSource: the lab\n",
    "line breaks in cells": table(header="note,dose{}mass", row='"a\n""b"",{3}",{0}{1}{2}'),
    "a stray quote": table(header="note,dose{}mass", row='{3}" pipe,{0}{1}{2}'),
    "IDs that start with #": table(header="id,dose{}mass", row="#a{3},{0}{1}{2}"),
    "labels with spaces between tabs": table("\t", header="id\tdose{}mass", row="Sample {3}\t{0}{1}{2}"),
    "lists in a cell": table(header="dose{}mass,tags", row="{}{}{},1;2;3;4"),
    "an unused column of codes": table(header="dose{}mass,codes", row='{}{}{},"1,{}"'),
    "lined up, with spaces in cells": table("   ", header="home town  dose{}mass", row="New York{3}  {0}{1}{2}"),
    "remarks left off the rows": table(header="dose{}mass,remark").replace("4000", "4000,odd"),
    "a remark beside the table": table(header="dose{}mass,,,", row="{}{}{},,,").replace(
        "12345.75,,,", "12345.75,,Mean,6"
    ),
    "units in words": table(header="dose{}mass\nVolts,pounds"),
    "spaces after quotes": table(" , ", header="id,dose{}mass", row='"a{3}" , {0}{1}{2}'),
    "a last name that is also a statistic": table(header="name,dose{}mass", row="n{3},{0}{1}{2}").replace("n6", "Max"),
    "totals and more statistics": table(header="name,dose{}mass", row="n{3},{0}{1}{2}")
    + "Mean,4.04,3341.7\nSD,2,4\nSEM,1,2\nSource: ONS,,\n",
    "a sign before the names": "% " + table(" "),
    "a label before the names": "Data:  " + table("  "),
    "names in a comment with commas": table(" ", header="# dose, mass"),
    "a short row of units": table(" ", header="id dose{}mass\n  mg kg", row="{3} {0}{1}{2}"),
    "units of any spelling": table(header="dose{}mass\nfathoms,barleycorns"),
    "a header of four lines": table(header="TOA5,1\nid,dose{}mass\nRN,mV,W/m^2\n,Avg,Smp", row="{3},{0}{1}{2}"),
    "a remark after a row": table(" ").replace("4000", "4000  Provisional since 2020"),
    "a footnote with a number": table(" ", header="id dose{}mass", row="{3} {0}{1}{2}") + "\nTrend 0.14\n",
    "a footnote in scattered cells": table(header="id,dose{}mass,z", row="a{3},{0}{1}{2},1") + "See,,,\n,the,,\n",
    "joined files": "".join([*LINES[:3], LINES[0], *LINES[3:]]),
    "joined files with a BOM each": "".join(["\ufeff", *LINES[:3], "\ufeff", LINES[0], *LINES[3:]]),
    "joined files with the header in a comment": "".join(["# ", *LINES[:3], "# ", LINES[0], *LINES[3:]]),
    "doubled returns": table(header="id,dose{}mass", row="a{3},{0}{1}{2}", end="\r\r\n"),
    "an end-of-file mark and a footnote": PLAIN + "END\n\x1a",
    "a long preamble": "".join(f"Setting {k}: on\n" for k in range(20)) + "\n" + PLAIN,
    "details that have the table's width": "Site,Lat,Zone\nA,40.5,west\n"
    + table(header="id,dose{}mass", row="{3},{0}{1}{2}"),
    "a cell of 200 KB": table(header="shape,dose{}mass", row='"a",{}{}{}').replace('"a"', f'"{"1 2," * 50_000}"', 1),
    "gzip": gzip.compress(PLAIN.encode()),
    "zstd": pa.compress(PLAIN.encode(), "zstd", asbytes=True),
    "gzip of UTF-16": gzip.compress(PLAIN.encode("utf-16")),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_result_as_the_clean_file(write, form):
    result = sixsums.fit(write(FORMS[form]), "mass ~ dose").to_dict(exact=True)
    assert {**result, "warnings": []} == CLEAN
    assert bool(result["warnings"]) == any(word in form for word in ("totals", "comments"))


@pytest.mark.parametrize(
    "form",
    [
        form
        for form in FORMS
        if not any(w in form for w in ("totals", "footnote", "zstd", "gzip", "UTF", "row names", "beside", "200 KB"))
    ],
)
def test_the_same_in_many_chunks(write, small_chunks, form):
    text = FORMS[form].rstrip("\r\n ") + "\n"
    rows = text[re.search(r"[^\r\n]*1[.,]5" if "breaks" not in form else '"a', text).start() :]
    fit = sixsums.fit(write(text + rows * 199), "mass ~ dose")
    assert (fit.n, fit.dropped, fit.slope) == (1200, 0, CLEAN["terms"][1]["estimate"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_in_each_encoding(write, encoding):
    assert sixsums.fit(write("µg,Größe °C\n1,2\n2,5\n".encode(encoding))).formula == "`Größe °C` ~ µg"


def test_windows_1252_that_shows_only_late(write, small_chunks):
    text = "g,y\n" + "a,1\nb,2\n" * 900 + "café,7\n"
    assert sixsums.fit(write(text.encode("cp1252"))).exact["g[café]"] == 6


def test_no_header(write):
    fit = sixsums.fit(write(PLAIN.partition("\n")[2]))
    assert (fit.formula, fit.n) == ("y ~ x", 6)
    assert sixsums.fit(write("0,1\n1,5\n2,8\n"), header=1).formula == "`1` ~ `0`"


@pytest.mark.parametrize("gap", ["", "NA", "NaN", "N/A", " NA ", "-999", "-999.0", "lost"])
def test_missing_values_count_in_the_used_columns_only(write, gap):
    path = write(table(header="other,dose{}mass", row=gap + ",{}{}{}") + f"1,{gap},5\n2,5,{gap}\n")
    assert sixsums.fit(path, "mass ~ dose", missing=["-999", "lost"]).to_dict(exact=True) == {**CLEAN, "dropped": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,\n2,NA\n", '"y" has no value at all'),
        ("x,y\nca. 1,2\n2,3\n3,5\n4,4\n", 'line 2, column "x": "ca. 1" is not a number'),
        ("# note\n\nx,y\n1,2\n\n2,#DIV/0!\n3,4\n", 'line 6, column "y": "#DIV/0!" is a spreadsheet error'),
        ("x,y\n1,2\n#N/A,3\n3,4\n", 'line 3, column "x": "#N/A" is a spreadsheet error'),
        ("x,y\n1,2\n2,1e999\n3,4\n", 'line 3, column "y": the value is infinite'),
        ("x,y\n1,2\n0x10,3\n3,4\n", '"0x10" is not a number'),
        ("x,y\n5%,2\n6%,3\n0.08,4\n", '"0.08" is not a percentage'),
        ("x,y\n$5,2\n$6,3\n€8,4\n", '"€8" is not a number in \\$'),
        ("x,y\n5,2\n6,3\n7,3\n$8,4\n", "\"\\$8\" is not a number.*--missing '\\$8'"),
        ("x,y\n1,2\n2,3\n3,5\n4", "line 5 has 1 cell.*truncated"),
        ("x,y\n1,2\n2,3,5\n3,5\n4,4\n", "line 3 has 3 cells"),
        ("x,y\n1,5,2,5\n2,5,3,5\n", "decimal comma"),
        ('x,y,note\n1,2,a\n2,3,"b\n3,5,c\n4,4,d\n', "line 3.*not closed"),
        ("x,x,y\n1,2,3\n2,3,5\n", 'columns named "x".*--names'),
        ("x;y\n$1.234;2\n$2.345;3\n", "could mean.*--decimal"),
        ("# x y\n1 2\n2 4\n\n\n# x y\n1 10\n2 20\n", "--range 1:3 or --range 6:8"),
        ("# x y\n1 2\n2 4\n# y x\n1 10\n2 20\n", "--range 1:3 or --range 4:6"),
        ("g,x,y\na,1,2\nb,2,4\nc,3,5\nPart 2: up, down,3,5\n", "line 5 has 4 cells"),
        ("x,y\n2024-01-01T00:00+99:99,1\n2024-01-02,2\n", "known zone"),
        ("x;y\n1,234;2\n2,345;3\n", '"1,234" could mean.*--decimal'),
        ("x;y\n1.234;2\n2.345;3\n", '"1.234" could mean.*--decimal'),
        ("x,y\n1,1\n2,3\n3,2\n4,6\n5,5\n15,17\n", "line 7.*sum of the rows.*--totals"),
        ("x,y\n1,1,200\n2,2,500\n3,3,100\n", "2 names, but its rows have 3"),
        ("x,y,z\n1,2,1,a\n2,3,9,b\n3,6,2,c\n", "3 names, but its rows have 4"),
        ('x,y,z\n"1",2,1,a\n"2",3,9,\n"3",6,2,c\n', "3 names, but its rows have 4"),
        ("x,y\nNA,1\n2,3,7,8\n3,5\n4,4\n5,9\n", "line 3 has 4 cells"),
        ("x  z  y\n1  5  2\n2     3\n3  5  6\n4  6  7\n", "line 3 has 2 cells.*a mark such as NA"),
        ('sep="\nx"y\n1"2\n2"3\n', "no column"),
        ("x,y\n1,2\n#ÜBERLAUF!,4\n3,7\n", "line 3.*is a spreadsheet error"),
        ("x,y\n1,2\n####,4\n3,7\n", '"####" is a spreadsheet error'),
        ("x,y\n1,2\n2,4\n\nx,y\n1,10\n2,20\n3,31\n4,39\n5,52\n", "line 5.*--range 1:3 or --range 5:10"),
        ("n,x,y\na,1,2\nb,2,4\nSubtotal,3,7\nc,3,7\nd,4,8\n", "line 4 is labelled.*--totals"),
        ("n,x,y\na,1,2\nb,2,4\nc,4,7\nTotal,7,13\nSkew,3,7\n", "line 6 comes after.*--range 1:5"),
        ("n,x,y\na,1.01,1\nb,2,3\nc,3,2\nd,4,6\ne,5.08,5\n,15.1,17\n", "sum of the rows"),
        ("x,y\n24/01/30,1\n24/01/31,2\n24/02/01,3\n", "day first or the year first"),
        ("x,y\n10:00:05,1\n10:00:06,2\n10:07,3\n", '"10:07" is not a duration'),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-6], "truncated or corrupt"),
        (bytes(range(256)) * 9, "not text|not a table"),
        ('[{"x": 1, "y": 2}]', "JSON Lines"),
    ],
)
def test_a_fault_is_named(write, content, message):
    with refused(DataError, message):
        sixsums.fit(write(content), "y ~ x")


def test_options_settle_what_is_in_doubt(write):
    path = write("x;y\n1,000;2\n2,000;3\n")
    assert [sixsums.fit(path, decimal=mark).slope for mark in ",."] == [1, 0.001]
    path = write("x,y\n1,1\n2,3\n3,2\n4,6\n5,5\n15,17\n")
    assert [sixsums.fit(path, totals=choice).n for choice in ("keep", "drop")] == [6, 5]


@pytest.mark.parametrize("row", [900, 5000, 19_990])
@pytest.mark.parametrize("odd", ["# 1,2,3\n7,a,8\n", '7,"a\n1,2,3",8\n', '"7","a,b","8"\n'])
def test_one_late_comment_or_quote_as_the_chunks_grow(write, small_chunks, row, odd):
    lines = [f"{k % 97}.5,a,{k % 89}\n" for k in range(20_000)]
    clean, untidy = ("".join(["x,g,y\n", *lines[:row], extra, *lines[row:]]) for extra in ("7,a,8\n", odd))
    assert sixsums.fit(write(untidy), "y ~ x") == sixsums.fit(write(clean, "clean.csv"), "y ~ x")
    with refused(DataError, f"line {row + 2}, column"):
        sixsums.fit(write(clean.replace("7,a,8\n", "seven,a,8\n")), "y ~ x")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_few_untidy_lines_among_many_keep_their_numbers(write, end):
    lines = [f"{k % 97}.5,{k % 89}" for k in range(30_000)]
    clean = sixsums.fit(write(end.join(["x,y", *lines]), "clean.csv"))
    for row, extra in ((29_000, "# 3,4"), (17_123, ","), (17_000, "-----"), (9_999, "# 1,2"), (200, "# note")):
        lines.insert(row, extra)
    fit = sixsums.fit(write(end.join(["x,y", *lines])))
    assert fit == clean
    assert [bool(re.search("line 10002 looks like a row.* 1 more line", text)) for text in fit.warnings] == [True]
    lines[25_000] = "1,2,3"
    with refused(DataError, "line 25002 has 3 cells"):
        sixsums.fit(write(end.join(["x,y", *lines])))


def test_points_between_commas_are_decimal_whatever_other_columns_hold(write):
    assert sixsums.fit(write('x,y,codes\n1,2.125,"1,2"\n2,4.375,3\n3,6.625,1\n'), "y ~ x").slope == 2.25


def test_a_sparse_column_of_text_is_a_category(write):
    assert sixsums.fit(write("g,y\n" + ",1\n" * 3000 + "a,1\nb,3\nb,4\n"), "y ~ g").coef["g[b]"] == 2.5


def test_new_rows_are_all_kept_and_must_have_the_same_units(write):
    fit = sixsums.fit(write("x,y\ns,m\n1,2\n2,4\n"))
    assert fit.predict(write("name,x\nAnn,1\nS 2,2\nTotal,3\n"))["fit"].tolist() == [2, 4, 6]
    assert fit.predict(write("x\n1,5\n2,5\n"))["fit"].tolist() == [3, 5]
    with refused(DataError, '"ms"'):
        fit.predict(write("x,y\nms,m\n1,2\n2,4\n"))


def test_a_level_called_total_or_average_is_data(write):
    assert sixsums.fit(write("rating,y\nAverage,1\nGood,3\nGood,4\nAverage,2\n")).n == 4


def test_the_decimal_mark_is_settled_by_any_used_column_and_any_row(write, small_chunks):
    assert sixsums.fit(write("x;y\n1,000;2,5\n2,000;3,5\n")).slope == 1
    with refused(DataError, "--decimal"):
        sixsums.fit(write("x;y;other\n1,000;2;0,5\n2,000;3;1\n"), "y ~ x")
    assert sixsums.fit(write("x;y\n" + "1,000;2\n2,000;3\n" * 900 + "2,5;3,5\n")).rss == 0
    assert sixsums.fit(write("x;y\n" + "1;2\n2;3\n" * 900 + "1.000;1.001\n" * 900 + "2,5;3,5\n")).rss == 0


def test_what_first_appears_after_a_million_whole_numbers(write):
    start = "x,y\n" + "1,2\n2,4\n" * 500_000
    fit = sixsums.fit(write(start + "1.5,3\n"))
    assert (fit.n, fit.rss) == (1_000_001, 0)
    with refused(DataError, r'line 1000002, column "y": "none"'):
        sixsums.fit(write(start + "3,none\n4,8\n"))


def test_typed_integers_count_in_full_beside_decimals(write):
    fit = sixsums.fit(
        write("x,y\n9007199254740993,9007199254740994\n0.5,1.5\n9223372036854775806,9223372036854775807\n")
    )
    assert fit.exact == {"Intercept": 1, "x": 1}
    assert sixsums.fit(x=[2**53 + 1, 0.5, None], y=[2**53 + 2, 1.5, 3]).exact == fit.exact


DAYS = {
    "ISO": ["2024-02-01", "2024-02-13", "2024-03-01"],
    "year first": ["2024/2/1", "2024/02/13", "2024/3/1"],
    "day first": ["01/02/2024", "13/02/2024", "01/03/2024"],
    "month first": ["2/1/24", "2/13/24", "3/1/24"],
    "dots": ["1.2.2024", "13.2.2024", "1.3.2024"],
    "short years": ["01.02.24", "13.02.24", "01-03-24"],
    "month names": ["1 Feb 2024", "13-FEB-24", '"March 1st, 2024"'],
    "zones": ["2024-02-01T00:00:00Z", "2024-02-13 05:30:00+05:30", "2024-02-29T19:00:00.000-0500"],
    "some zones": ["2024-02-01 00:00", "2024-02-13 01:00 +01", "2024-03-01 00:00:00 UTC"],
    "a twelve-hour clock": ["2/1/2024 12:00 AM", "2/13/2024 12:00:00 am", "2/29/2024 7:00 PM -05:00"],
}


@pytest.mark.parametrize("spelling", DAYS)
def test_dates_count_in_days_since_1970(write, spelling):
    fit = sixsums.fit(
        write("day,y\n" + "".join(f"{day},{y}\n" for day, y in zip(DAYS[spelling], (0, 12, 29), strict=True)) + ",4\n")
    )
    assert (fit.exact, fit.dropped) == ({"Intercept": -19754, "day": 1}, 1)
    assert "per day" in repr(fit)


def test_timestamps_are_exact_and_take_a_unit(write):
    path = write("t,y\n2024-01-01 00:00:00.000000001,1\n2024-01-01 00:00:00.000000003,2\n2024-01-01 00:00:01,9\n")
    fit = sixsums.fit(path, unit="t: seconds", where="t < '2024-01-01 00:00:01'")
    assert fit.exact["t"] == Fraction(10**9, 2)
    assert "per second" in repr(fit)


def test_day_or_month_first_is_settled_by_the_data_or_asked(write, small_chunks):
    doubtful = "day,y\n" + "01/02/2024,0\n02/02/2024,1\n" * 300
    with refused(DataError, r'line 2, column "day".*--date-order'):
        sixsums.fit(write(doubtful))
    assert sixsums.fit(write(doubtful), date_order="mdy").slope == 1 / 31
    assert sixsums.fit(write(doubtful + "13/02/2024,12\n")).slope == 1
    for last, words in (("02/13/2024", "day first"), ("2024-02-30", "not a date"), ("2024-02-03 10:00 CST", "zone")):
        with refused(DataError, words):
            sixsums.fit(write(f"day,y\n13/02/2024,1\n14/02/2024,2\n{last},3\n"))


@pytest.mark.parametrize("mark", "-/")
def test_fiscal_years_are_not_taken_for_months(write, small_chunks, mark):
    years = "year,y\n" + f"2001{mark}02,0\n2002{mark}03,1\n" * 300
    with refused(DataError, r'line 2, column "year".*the years 2001 and 2002.*--date-order ymd'):
        sixsums.fit(write(years))
    assert sixsums.fit(write(years), date_order="ymd").slope == 1 / 393
    assert sixsums.fit(write(years + f"2001{mark}03,0\n")).n == 601
    assert sixsums.fit(write(years), "y ~ C(year)").n == 600


@pytest.mark.parametrize(("last", "level"), [("7", "7"), ("007", "007"), (" 7", "7"), ("7.0", "7"), ("-0", "-0")])
def test_many_ids_name_the_same_levels_as_few(write, last, level):
    for count in (20, 400):
        rows = "".join(f"{k},{k % 5}\n" for k in range(count))
        fits = sixsums.fit_groups(write(f"id,y\n{rows}{last},9\n"), "y ~ 1", by="id")
        assert (len(fits), fits[level].n) == ((count, 2) if level == "7" else (count + 1, 1))


def test_half_an_emoji_in_json_lines(write):
    path = write('{"g": "a\\ud83d", "y": 1}\n{"g": "b\\ud83d\\ude00", "y": 3.5, "\\ud83d": 1}\n')
    assert sixsums.fit(path, "y ~ g").exact == {"Intercept": 1, "g[b😀]": Fraction(5, 2)}
