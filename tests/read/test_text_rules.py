"""Every line of a file is fitted or accounted for, and what an error advises leads to the right answer."""

import csv
import re
import shlex
import subprocess
import sys
from fractions import Fraction

import pytest
from conftest import refused
from hypothesis import given
from hypothesis import strategies as st

import sixsums
from sixsums import DataError, UsageError
from sixsums.read.text.syntax import Syntax

RIGHT = "1,2.1\n2,3.9\n3,6.2\n4,7.8\n"
SLOPE = 1.94


def named(rows=RIGHT):
    return "id,x,y\n" + "".join(f"s{k},{row}\n" for k, row in enumerate(rows.splitlines()))


def many(count, start=0):
    return "".join(f"s{k},{k % 50},{k % 7}.5\n" for k in range(start, start + count))


def stop_of(path, formula="y ~ x", **options):
    with pytest.raises(DataError) as caught:
        sixsums.fit(path, formula, **options)
    return caught.value.for_command


def noted(fit, words):
    return any(words in note for note in fit.notes)


def test_nists_own_file_is_fitted_the_right_way_round(write):
    text = "Data:   1 Response Variable (y)\n        36 Observations\n\n  B0  -0.26  0.23\n\nData:   y    x\n"
    fit = sixsums.fit(write(text + "".join(f"  {row[2:]}  {row[0]}\n" for row in RIGHT.splitlines())))
    assert (fit.formula, fit.slope) == ("y ~ x", SLOPE)


@pytest.mark.parametrize("header", ["run no x y", "x y", "x (mg) y (kg) z"])
def test_names_that_do_not_line_up_stop_the_run(write, header):
    path = write(f"{header}\n" + "".join(f"7 {row.replace(',', ' ')}\n" for row in RIGHT.splitlines()))
    assert "--names column1,column2,column3" in stop_of(path)
    fit = sixsums.fit(path, "y ~ x", names="run, x, y")
    assert (fit.n, fit.slope) == (4, SLOPE)
    assert "--names gives 4" in stop_of(path, names=list("abxy"))


def test_a_column_answers_to_each_line_of_its_header(write):
    path = write("Dose given,Mass found\nx,y\n" + RIGHT)
    assert sixsums.fit(path).formula == "y ~ x"
    assert sixsums.fit(path, x="Dose given", y="Mass found").slope == SLOPE
    assert sixsums.fit(write("# Gauge readings\n" + RIGHT.replace(",", " ")), "y ~ x").slope == SLOPE


def test_headings_tell_apart_columns_of_one_name(write):
    path = write("Before,,After,\nx,y,x,y\n" + "".join(f"9,9,{row}\n" for row in RIGHT.splitlines()))
    assert sixsums.fit(path, x="After x", y="After y").slope == SLOPE


def test_years_are_names(write):
    assert sixsums.fit(write(named().replace("id,x,y", "land,1990,2000")), "`2000` ~ `1990`").slope == SLOPE


@pytest.mark.parametrize("header", ["land,Output,\n,1990,2000", "land,Output,\nland,1990,2000", "land,A,B\n,1990,2000"])
def test_years_under_a_heading_are_names(write, header):
    fit = sixsums.fit(write(named().replace("id,x,y", header)), "`2000` ~ `1990`")
    assert (fit.n, fit.slope, noted(fit, "part of the header")) == (4, SLOPE, True)
    assert sixsums.fit(write(named("1990,2000\n" + RIGHT)), "y ~ x").n == 5


def test_the_columns_of_a_plate_are_names(write):
    rows = "".join(f"{well},{row},0.3\n" for well, row in zip("ABCD", RIGHT.split(), strict=True))
    fit = sixsums.fit(write("Well,1,2,3\n" + rows), "`2` ~ `1`")
    assert (fit.n, fit.slope, noted(fit, "--header 0")) == (4, SLOPE, True)


def test_a_first_line_of_years_alone_is_asked_about(write):
    path = write("1990,2000\n" + RIGHT)
    assert "say --header 0; if this one does, --header 1" in stop_of(path)
    assert [sixsums.fit(path, header=line).n for line in (0, 1)] == [5, 4]


@pytest.mark.parametrize("header", ["", "x y a b c\n", "x y a b c\n mg kg\n", "x y a b c\n mg kg s\n"])
@pytest.mark.parametrize("first", ["--- 1 1", "--- --- 1", "--- --- ---"])
def test_first_rows_with_placeholders_in_other_columns_are_fitted(write, header, first):
    rests = [first] * 2 + ["1 1 1"] * 14
    rows = "".join(f"{row.replace(',', ' ')} {rest}\n" for row, rest in zip(RIGHT.split() * 4, rests, strict=True))
    fit = sixsums.fit(write(header + rows), "y ~ x", names="x,y,a,b,c")
    assert (fit.n, fit.slope) == (16, SLOPE)


def test_a_poor_row_before_the_header_comes_again_is_counted(write):
    fit = sixsums.fit(write("x,y\n9,NA\nx,y\n" + RIGHT))
    assert (fit.slope, fit.dropped) == (SLOPE, 1)


def test_a_heading_in_an_unused_column_stops_tidy_rows_too(write):
    rows = "".join(f"7,{row}\n" for row in RIGHT.split())
    assert "--range 1:5 " in stop_of(write("day,x,y\n" + rows + "Second run,,\n" + rows))


def test_a_first_row_is_not_taken_for_part_of_the_header(write):
    assert '"ND" is not a number' in stop_of(write("g,y\na,1\nb,ND\na,3\nb,4\n"), "y ~ g")
    assert sixsums.fit(write("g,y\na,1\ng,y\nb,2\na,3\nb,4\n"), "y ~ g").n == 4
    assert sixsums.fit(write("Operator,Kim\nSamples,3\n\ng,y\na,1\nb,2\nb,4\n"), "y ~ g").n == 3


BLOCKS = {
    "the header again after a gap": "\nid,x,y\na,1,10\nb,2,20\n",
    "a title and the header": "Run 2\nid,x,y\na,1,10\nb,2,20\n",
    "a wider table": "\nid,x,z,y\na,1,0,10\nb,2,0,20\n",
    "a wider and longer table": "\nid,x,z,y\n" + "a,1,0,10\nb,2,0,20\n" * 20,
    "a heading alone": "\nRun 2,,\na,1,10\nb,2,20\n",
}


@pytest.mark.parametrize("block", BLOCKS)
def test_each_range_that_an_error_shows_gives_its_block(run, write, block):
    path = write(named() + BLOCKS[block] + "\nSource: the lab\n")
    message = run("fit", path, "y ~ x").err
    assert "--missing" not in message
    choices = message.partition("Choose one with ")[2].split(" or ")
    results = [run("fit", path, "y ~ x", "--format", "json", *shlex.split(choice)).json for choice in choices]
    assert sorted(result["terms"][1]["estimate"] for result in results) == [SLOPE, 10]


@pytest.mark.parametrize("below", ["\nslope,1.94\n", "\n,\nslope,intercept\n1.94,0.15\n", "\n1.94 0.15 0.99\n7\n"])
def test_figures_below_a_gap_are_no_rows(write, below):
    assert "--range 1:5 " in stop_of(write("x,y\n" + RIGHT + below))
    assert "--range 1:5 " in stop_of(write(named() + "\nslope,1.94,0.15\n"))


@pytest.mark.parametrize("rows", [*range(330, 360), 2000])
def test_a_second_block_is_found_wherever_the_chunks_are_cut(write, small_chunks, rows):
    path = write("id,x,y\n" + many(rows) + "\nid,x,y\n" + many(3000))
    first = re.search(r"--range (1:\d+) or --range (\d+):$", stop_of(path))
    assert sixsums.fit(path, "y ~ x", range=first[1]).n == rows
    assert sixsums.fit(path, "y ~ x", range=f"{first[2]}:").n == 3000
    assert sixsums.fit(write("id,x,y\n" + many(rows) + "id,x,y\n" + many(3000)), "y ~ x").n == rows + 3000


def test_a_footer_is_skipped_with_a_note(write, small_chunks):
    fit = sixsums.fit(write("id,x,y\n" + many(3000) + "\n(3000 rows)\nSource: the lab, 2024\n"), "y ~ x")
    assert (fit.n, fit.dropped, noted(fit, '"(3000 rows)" and 1 more line')) == (3000, 0, True)


def test_a_range_in_a_packed_file_or_a_pipe(write):
    import gzip

    text = "9,9\n" * 5000 + "x,y\n" + RIGHT + "9,9\n" * 2_000_000
    assert sixsums.fit(write(gzip.compress(text.encode())), range="5001:5005").slope == SLOPE
    command = [sys.executable, "-m", "sixsums", "fit", "-", "--range", "5001:5005"]
    assert "1.94" in subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("text", ["5", "B4:E10", "0:3", "7:3", "1:2:3"])
def test_a_range_must_be_one(write, text):
    with refused(UsageError, "--range"):
        sixsums.fit(write("x,y\n" + RIGHT), range=text)


@pytest.mark.parametrize("option", [{"range": "1:3"}, {"names": "a,b"}, {"comment": "%"}, {"quote": ""}, {"header": 1}])
def test_options_for_lines_are_refused_for_a_frame(option):
    with refused(UsageError, "text tables"):
        sixsums.fit({"x": [1, 2], "y": [2, 3]}, **option)


def test_too_many_lines_above_the_header_name_the_limit(write):
    path = write("Some words about the instrument\n" * 1200 + "x,y\n" + RIGHT)
    assert "limit of 1,000 lines" in stop_of(path)
    assert sixsums.fit(path, header=1201).slope == SLOPE
    assert sixsums.fit(write("Some words about the instrument\n" * 990 + "x,y\n" + RIGHT * 20)).slope == SLOPE


def test_a_comment_that_could_be_a_row_is_asked_about(write):
    path = write(named().replace("s2", "#3"))
    assert '--comment ""' in stop_of(path)
    assert [sixsums.fit(path, "y ~ x", comment=sign).n for sign in ("", "#")] == [4, 3]
    assert sixsums.fit(write("x,y\n1,2.1\n// 9,9\n" + RIGHT[6:]), comment="//").slope == SLOPE


def test_quotes_that_could_swallow_rows_are_asked_about(write):
    path = write('x,site,y\n1,A,2\n2,",4\n3,",6\n4,B,8\n')
    assert '--quote ""' in stop_of(path)
    assert [sixsums.fit(path, "y ~ x", quote=sign).n for sign in ("", '"')] == [4, 3]
    assert sixsums.fit(write(named().replace("s1", "'a,b'")), "y ~ x", quote="'").slope == SLOPE


@pytest.mark.parametrize("end", ['"abc', '"abc\n', '"abc\n\n'])
def test_a_file_cut_within_its_last_quotes(write, end):
    assert "line 4: a quoted cell is not closed" in stop_of(write('x,y,note\n1,2,"a"\n2,4,b\n3,7,' + end))


def test_a_stray_quote_among_cells_of_several_lines(write, small_chunks):
    rows = [f'{k},{2 * k},"one\ntwo ""{k}""\nthree"\n' if k % 3 else f"{k},{2 * k},plain\n" for k in range(3000)]
    rows[300] = '300,600,5" pipe\n'
    fit = sixsums.fit(write("x,y,note\n" + "".join(rows)), "y ~ x")
    assert (fit.n, fit.rss) == (3000, 0)
    rows[2500] = "2500,many,plain\n"
    assert f"line {''.join(rows[:2500]).count(chr(10)) + 2}," in stop_of(write("x,y,note\n" + "".join(rows)))


@given(st.text('a",\n', max_size=40))
def test_a_chunk_ends_where_pythons_reader_ends_a_row(text):
    lines, ends = text.splitlines(keepends=True), [0]
    # A further line shows whether the last quote was still open.
    reader = csv.reader([*(line for line in lines if line.endswith("\n")), "\n"])
    ends += [len("".join(lines[: reader.line_num])) for _ in reader if reader.line_num <= text.count("\n")]
    assert Syntax(",").end_of_rows(text.encode()) == ends[-1]


def test_reading_leaves_pythons_csv_module_as_it_was(write):
    code = "import csv, sys, sixsums; limit = csv.field_size_limit(); sixsums.fit(sys.argv[1]); "
    subprocess.run([sys.executable, "-c", code + "assert csv.field_size_limit() == limit", write(RIGHT)], check=True)


def pivot(groups):
    lines, sums = ["region,x,y"], [0, 0]
    for g in range(groups):
        rows = [(k + g % 5, Fraction(k * k + g, 4)) for k in range(g % 40 + 1)]
        own = [sum(column) for column in zip(*rows, strict=True)]
        lines += [*(f"R{g},{x},{float(y)}" for x, y in rows), f"R{g} Total,{own[0]},{float(own[1])}"]
        sums = [a + b for a, b in zip(sums, own, strict=True)]
    return [*lines, f"Grand Total,{sums[0]},{float(sums[1])}"]


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("groups", [3, 200])
def test_subtotals_are_proven_across_chunks(write, small_chunks, groups, threads):
    lines = pivot(groups)
    clean = sixsums.fit(write("\n".join(line for line in lines if "Total" not in line), "clean.csv"), "y ~ x")
    fit = sixsums.fit(write("\n".join(lines)), "y ~ x", threads=threads)
    assert (fit == clean, len(fit.rows()), "left out as totals" in fit.warnings[0]) == (True, clean.n, True)
    lines[-1] += "1"
    lines[-1] = lines[-1].replace("Total,", "Total,1")
    assert "--totals drop" in stop_of(write("\n".join(lines)), threads=threads)
    assert sixsums.fit(write("\n".join(lines)), "y ~ x", totals="drop") == clean


def test_an_unlabelled_total_after_many_chunks(write, small_chunks):
    path = write("x,y\n" + "1,2.5\n2,3\n" * 2000 + "6000,11000\n")
    assert "equals the sum" in stop_of(path)
    assert sixsums.fit(path, totals="drop").n == 4000


def test_a_label_alone_proves_nothing(write):
    assert sixsums.fit(write(named().replace("s2", "Total Recall")), "y ~ x").n == 4
    assert sixsums.fit(write(named().replace("s1", "Average").replace("s3", "Average")), "y ~ x").n == 4
    assert "--totals keep" in stop_of(write(named().replace("s3", "Average")))
    path = write("sex,x,y\nF,1,2\nM,2,3\nTotal,3,5\nF,2,2\nM,2,7\nTotal,4,9\n")
    assert [sixsums.fit(path, "y ~ x", where=where).n for where in (None, "sex == 'Total'")] == [4, 2]


def test_the_decimal_mark_is_named_where_another_reading_existed(write, small_chunks):
    fit = sixsums.fit(write("x\ty\n1\t1.150\n2\t2.150\n"))
    assert (fit.slope, noted(fit, "decimal point")) == (1, True)
    assert "--decimal" in stop_of(write("x\ty\n" + "1\t1.150\n" * 2000 + "2\t890\n"))
    assert noted(sixsums.fit(write("x;y\n1;1,150\n2;2,5\n")), "decimal comma")
    assert not sixsums.fit(write("x\ty\n1\t1.150\n2\t2.5\n")).notes


def slope_of_dates(write, *days, **options):
    fit = sixsums.fit(write("x,y\n" + "".join(f"{day},{k}\n" for k, day in enumerate(days))), **options)
    return fit.exact["x"], -fit.exact["Intercept"] / fit.exact["x"], " ".join(fit.notes)


def test_the_order_and_the_century_of_dates(write):
    assert slope_of_dates(write, "55-01-30", "55-01-31", first_year=1900)[:2] == (1, -5450)
    slope, day, notes = slope_of_dates(write, "31/12/99", "01/01/00")
    assert (slope, day, "day first" in notes, "1999 to 2000" in notes) == (1, 10956, True, True)
    for days, option in (
        (("19-01-01", "20-01-01"), "--date-order ymd"),
        (("12/31/68", "1/1/69"), "--first-year 1968"),
        (("1/13/55", "1/14/55"), "--first-year 1955"),
    ):
        with refused(DataError, option):
            slope_of_dates(write, *days)


def test_dates_are_settled_by_the_used_columns_and_by_late_rows(write, small_chunks):
    assert "--date-order" in stop_of(write("x,y,other\n01/02/2024,1,13/02/2024\n02/03/2024,2,13/02/2024\n"))
    assert "--first-year 1962" in stop_of(write("x,y\n" + "1/13/75,1\n" * 2000 + "1/13/62,2\n"))


@pytest.mark.parametrize("code", ["-99.99", "-999", "9999", "-2147483648", "999.9", "1e+20", "-9999"])
def test_a_code_for_missing_stops_a_file_and_warns_of_an_array(run, write, small_chunks, code):
    path = write("x,y\n" + RIGHT * 500 + f"5,{code}\n" + RIGHT * 500)
    missing, real = re.search(r"say (--missing .*); if it is real, (.*)", run("fit", path).err).groups()
    assert run("fit", path, "--format", "json", *missing.split()).json["terms"][1]["estimate"] == SLOPE
    assert run("fit", path, "--format", "json", *real.split()).json["n"] == 4001
    assert sixsums.fit(path, where="x < 5").n == 4000
    columns = {"x": [1, 2, 3, 4], "y": [2.1, 3.9, 6.2, float(code)]}
    assert "not_missing=" in sixsums.fit(columns).warnings[0]
    assert not sixsums.fit(columns, not_missing=float(code)).warnings


@pytest.mark.parametrize("y", ["420 610 999", "999.9 1012 1014", "-999 -1200 -800", "-99 50 -60", "9.99 49.99 99.99"])
def test_a_real_number_that_looks_like_a_code(write, y):
    assert not sixsums.fit(write("x,y\n" + "".join(f"{k},{value}\n" for k, value in enumerate(y.split())))).warnings


@pytest.mark.parametrize(
    ("cells", "unit"),
    [
        (["$1,000", "($500)", "-$2,000.00"], "$"),
        (["1.000,00 €", "-500 €", "-2.000 €"], "€"),
        (["1000%", "-500 %", "-2000.0%"], "%"),
    ],
)
def test_one_sign_through_a_column_is_its_unit(write, cells, unit):
    fit = sixsums.fit(write("x;y\n" + "".join(f"{cell};{y}\n" for cell, y in zip(cells, (2, -1, -4), strict=True))))
    assert (fit.exact, f"each 1 {unit}" in repr(fit)) == ({"Intercept": 0, "x": Fraction(1, 500)}, True)
    assert fit.at(cells[0] if unit != "€" else 1000)["predictions"][0]["fit"] == 2


def test_a_duration_counts_in_days(write):
    path = write('x,y\n0:00:00,0\n-0:00:01.5,-1.5\n36:00:00,129600\n"1 day, 0:00:01",86401\n-1 days +23:59:59,-1\n')
    assert (sixsums.fit(path).slope, "each 1 day" in repr(sixsums.fit(path))) == (86_400, True)
    assert sixsums.fit(path, unit="x: seconds", where="x < '25:00:00'").to_dict(True)["terms"][1]["exact"] == "1"


@pytest.mark.parametrize("repeats", [1, 400])
def test_the_summary_says_what_dropped_each_row(write, small_chunks, repeats):
    rows = "NA,1,2\nDE,2,\nDE,3,NaN\nFR,4,-999\nFR,5,1\nDE,6,2\nFR,7,5\nNA,8,3\nDE,99,\n"
    path = write("land,x,y\n" + rows * repeats)
    fit = sixsums.fit(path, "y ~ x + land", missing=-999, where="x < 9")
    for count, text in ((2, '"NA" in land'), (1, "no value in y"), (1, '"NaN" in y'), (1, '"-999" in y')):
        assert re.search(rf"\b{count * repeats} rows? with {text}", " ".join(repr(fit).split()))
    assert noted(fit, '--not-missing "NA"')
    assert "land[NA]" in sixsums.fit(path, "y ~ x + land", missing=-999, not_missing="NA").coef


def test_one_spelling_through_many_chunks(write, small_chunks):
    assert noted(
        sixsums.fit(write("x,y\n" + (RIGHT + "5,NA\n") * 900 + "6,nan\n")), '900 rows with "NA" in y and 1 row'
    )


def test_replicates_are_stacked(run, write):
    wide = write("conc,r1,r2,r3,w\n1,2.1,2,,1\n2,3.9,4,4.25,2\n3,6.2,6,NA,1\n")
    long = write("conc,y,w\n1,2.1,1\n1,2,1\n1,,1\n2,3.9,2\n2,4,2\n2,4.25,2\n3,6.2,1\n3,6,1\n3,NA,1\n", "long.csv")
    stack = ["-y", "r1", "-y", "r2", "-y", "r3", "--stack"]
    for options in (["--weights", "w"], ["--weights", "w", "--se", "HC1", "--check"], ["log(y) ~ conc"]):
        assert run("fit", wide, *stack, *options, "--format", "json").json == (
            run("fit", long, *options, "--format", "json").json
        )
    fit = sixsums.fit(wide, x="conc", y=["r1", "r2", "r3"], stack=True)
    assert fit.rows().to_dicts()[1].items() >= {"conc": 1, "replicate": "r2", "y": 2}.items()
    assert noted(fit, '1 row with "NA" in y')
    assert "--stack" in run("fit", wide, *stack[:-1], "-x", "conc").err
    assert "several -y" in run("fit", wide, "-y", "r1", "--stack").err


@pytest.mark.parametrize("option", ["--sigma", "--against", "--weights", "--level", "--range"])
def test_an_option_that_takes_one_value_refuses_two(run, write, option):
    outcome = run("fit", write(named()), "y ~ x", option, "1", option, "1")
    assert (outcome.code, f"{option} was given 2 times" in outcome.err) == (2, True)


def test_fortrans_exponents_are_numbers(write):
    fit = sixsums.fit(write("x,y\n1.0D+00,0.5d-01\n2.0D+00,0.15\n.1D+02,9.5D-01\n"), "y ~ x")
    assert fit.exact == {"Intercept": Fraction(-1, 20), "x": Fraction(1, 10)}
    with refused(DataError, 'line 3, column "x": "2D" is not a number'):
        sixsums.fit(write("x,y\n1.0D+00,1\n2D,2\n3.0D+00,4\n"), "y ~ x")


@pytest.mark.parametrize(
    ("cells", "is_time"),
    [
        ("00:01 00:02 10:30", True),
        ("Jan-24 Feb-24 Mar-24", True),
        ("2024M01 2024M02 2024M03", True),
        ("2024Q1 2024-Q2 Q3-2024", True),
        ("Jan Feb Mar", False),
        ("Q1 Q2 Q3", False),
        ("Jan-24 Feb-24 later", False),
    ],
)
def test_times_that_are_read_as_levels_get_a_warning(write, cells, is_time):
    path = write("t,y\n" + "".join(f"{cell},{k * k}\n" for k, cell in enumerate(cells.split() * 2)))
    assert ["write C(t)" in warning for warning in sixsums.fit(path, "y ~ t").warnings] == [True] * is_time
    assert not sixsums.fit(path, "y ~ C(t)").warnings
