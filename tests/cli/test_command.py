"""The command's output, its errors, and how it ends."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import CARS, posix_only

import sixsums

COMMAND = [sys.executable, "-m", "sixsums"]


def test_the_summary(run):
    outcome = run(
        "fit", CARS, "--unit", "speed: mph", "--unit", "dist: ft", "--at", "21", "--exact", "--anova", "--check"
    )
    text = " ".join(outcome.out.split())
    for expected in (
        "dist = -17.5791 + 3.93241 * speed",
        "speed 3.93241 0.4155 9.464 1.49e-12 3.097 4.768",
        "speed = 26937/6850",
        "r = 0.8069, R² = 0.6511",
        "50 rows used.",
        "dist rises by 3.932 ft for each 1 mph that speed rises",
        "speed = 21 mph 65.0015 58.60 to 71.41 33.42 to 96.58",
        '"dist" is fitted on "speed"',
    ):
        assert expected in text
    assert max(map(len, outcome.out.splitlines())) <= 80


def test_the_json_is_the_librarys(run):
    result = run("fit", CARS, "-x", "speed", "-y", "dist", "--degree", "2", "--level", "0.9", "--format", "json").json
    assert result == sixsums.fit(CARS, "dist ~ speed + I(speed^2)", level=0.9).to_dict()
    assert list(result["terms"][0]) == ["term", "estimate", "std_error", "t", "p", "ci_low", "ci_high"]
    extended = run("fit", CARS, "--degree", "2", "--against", "dist ~ speed", "--anova", "--format", "json").json
    assert extended["against"]["f"] == extended["anova"][1]["f"]


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["fit", "absent.csv"], 1, "absent.csv does not exist"),
        (["fit", CARS, "dist ~ sped"], 1, 'Did you mean "speed"?'),
        (["fit", "wide.csv"], 1, "sixsums fit wide.csv -y b -x a"),
        (["fit", "--points", "1,2 3"], 1, '"3" is not a pair'),
        (["fit", "--points", "1,2 2,two 3,4"], 1, '"two" is not a number'),
        (["fit", "--points", ""], 1, "no rows"),
        (["fit", CARS, "--where", "speed > 99"], 1, "50 rows excluded"),
        (["fit", CARS, "--at", "fast"], 1, '"fast" is not a number'),
        (["fit", CARS, "--save", "absent/model.json"], 1, "folder does not exist"),
        (["plot", "wide.csv", "b ~ log(a - 1)", "-o", "figure.png"], 1, "line 2: log(a - 1)"),
        (["plot", "--points", "1,2 1,3", "--kind", "surface", "-o", "figure.png"], 1, "two coefficients"),
        (["predict", "wide.csv", "wide.csv"], 1, "not a saved model"),
        (["fit"], 2, "Give a data file"),
        (["fit", CARS, "--level", "95"], 2, "between 0 and 1"),
        (["fit", CARS, "--se", "HC9"], 2, "HC3"),
        (["fit", CARS, "--threads", "0"], 2, "at least 1"),
        (["fit", CARS, "--weights", "speed", "--counts", "dist"], 2, "only one"),
        (["fit", CARS, "dist ~ speed", "-x", "speed"], 2, "not both"),
        (["explain", CARS, "--guess", "1"], 2, "SLOPE,INTERCEPT"),
        (["explain", CARS, "--symbols", "x,y"], 2, "two different letters"),
        (["explain", CARS, "-o", "lesson.docx"], 2, ".md"),
        (["plot", CARS, "--kind", "pie", "-o", "figure.png"], 2, "contour"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(run, write, arguments, code, words):
    write("a,b,c\n1,2,3\n2,3,5\n", "wide.csv")
    outcome = run(*arguments)
    assert (outcome.code, outcome.out, outcome.err.count("error:")) == (code, "", 1)
    assert words in outcome.err
    assert [path.name for path in Path().iterdir()] == ["wide.csv"]


@posix_only
def test_an_output_never_overwrites_an_input(run, write):
    data = write(CARS.read_text(), "folder/cars.csv")
    Path("link.csv").symlink_to(data)
    run("fit", data, "--save", "model.json")
    for arguments in (
        ["fit", data, "--rows", "link.csv"],
        ["fit", "folder", "--rows", data],
        ["fit", data, "--save", data],
        ["predict", "model.json", "folder/*.csv", "-o", data],
    ):
        outcome = run(*arguments)
        assert (outcome.code, "is an input" in outcome.err) == (1, True)
    with data.open() as stream:
        assert subprocess.run([*COMMAND, "fit", "-", "--rows", data], stdin=stream, capture_output=True).returncode == 1
    assert data.read_text() == CARS.read_text()


def test_a_failed_write_leaves_the_old_file_whole(run, write, small_chunks):
    run("fit", CARS, "--save", "model.json")
    old = write("old", "out.csv")
    assert run("predict", "model.json", write("speed\n" + "1\n" * 5000 + "oops\n2\n"), "-o", old).code == 1
    assert old.read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["data.csv", "model.json", "out.csv"]


def test_names_cannot_steer_the_terminal(run, write):
    outcome = run("fit", write("a\x1b[2J,b\n1,2\n2,3\n3,5\n"))
    assert (outcome.code, "\x1b" in outcome.out + outcome.err) == (0, False)


def test_a_closed_pipe_ends_quietly(run, write):
    run("fit", CARS, "--save", "model.json")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "predict", "model.json", write("speed\n" + "5\n" * 99_999)], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@posix_only
@pytest.mark.parametrize("on_terminal", [True, False])
def test_long_work_shows_progress_only_on_a_terminal_and_ctrl_c_ends_it(on_terminal):
    reader, writer = os.openpty() if on_terminal else os.pipe()
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        [*COMMAND, "fit", "-"], stdin=subprocess.PIPE, stderr=writer, env=environment, bufsize=0
    ) as process:
        os.close(writer)
        process.stdin.write(b"x,y\n")
        for _ in range(16):
            process.stdin.write(b"1,2\n2,5\n" * 300_000)
            time.sleep(0.12)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130
    said = os.read(reader, 1 << 16)
    os.close(reader)
    assert b"Traceback" not in said
    assert (b"Reading" in said) == on_terminal


@pytest.mark.parametrize(
    "arguments", [["y ~ x"], ["y ~ day + g", "--by", "g"], ["y ~ x", "--rows", "rows.csv"]], ids=str
)
def test_a_small_fit_loads_nothing_heavy(write, tmp_path, arguments):
    path = write("# A note\nx,day,g,y\n" + "".join(f"{k or 'NA'},{13 + k}/1/2026,a,{k * k}\n" for k in range(9)))
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "fit", path, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    assert {"numpy", "pyarrow"} <= loaded
    assert not loaded & {"llvmlite", "matplotlib", "pandas", "pydantic", "sympy"}


def test_help_version_and_completion(run):
    assert run("--version").out == f"sixsums {sixsums.__version__}\n"
    for command in ("fit", "explain", "plot", "predict", "merge"):
        assert f"sixsums {command} " in run(command, "--help").out.partition("Examples")[2]
    asked = {"_SIXSUMS_COMPLETE": "bash_complete", "COMP_WORDS": "sixsums fit --wei", "COMP_CWORD": "2"}
    assert subprocess.run(COMMAND, env=os.environ | asked, capture_output=True).stdout.split() == [b"plain,--weights"]


@posix_only
def test_completion_is_installed_once_and_works(run, tmp_path, monkeypatch):
    for name, value in {"HOME": tmp_path, "XDG_DATA_HOME": tmp_path / "my data", "SHELL": "/bin/bash"}.items():
        monkeypatch.setenv(name, str(value))
    (start_up := tmp_path / ".bashrc").write_text("kept=yes")
    assert [run("--install-completion").code for _ in range(2)] == [0, 0]
    assert start_up.read_text().count("source") == 1
    done = subprocess.run(["bash", "-c", "source ~/.bashrc; echo $kept; complete -p sixsums"], capture_output=True)
    assert done.stdout.startswith(b"yes\ncomplete ")
    monkeypatch.setenv("SHELL", "/bin/csh")
    assert run("--install-completion").code == 2


def test_a_terminal_gets_colour_and_a_plot_and_a_pipe_neither(run, monkeypatch):
    plain = run("fit", CARS).out
    assert not {"\x1b", "│"} & set(plain)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("WT_SESSION", "1")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert {"\x1b", "│"} <= set(run("fit", CARS).out)
    assert "\x1b" not in run("fit", CARS, "--format", "json").out
    monkeypatch.setenv("NO_COLOR", "1")
    for model in (["dist ~ speed"], ["--degree", 2], ["dist ~ C(speed)"]):
        lines = run("fit", CARS, *model).out.splitlines()
        assert sum("│" in line for line in lines) == 9
        assert set(run("fit", CARS, *model, "--format", "text").out) >= {"o", "·"}
        assert "\x1b" not in "".join(lines)


def test_an_interval_is_never_split_over_two_tables():
    for length in range(10, 60, 3):
        lines = sixsums.fit({"x" * length: [1, 2, 4, 5], "y": [1.5, 3, 2, 7]}).summary().splitlines()
        assert sum("2.5%" in line and "97.5%" in line for line in lines) == 1


def test_the_help_is_grouped_by_task(run):
    for command in ("fit", "explain", "plot"):
        text = run(command, "--help").out
        headings = [line for line in text.splitlines() if line.endswith(":") and not line.startswith(" ")]
        assert len(set(headings)) == len(headings) > 6
        assert "Reading an untidy file:" in headings
        assert "<bool>" not in text


def test_what_only_a_figure_takes_is_not_passed_over_without_one(run):
    assert "Add --plot" in run("fit", CARS, "--residuals").err
    titled = run("fit", CARS, "--title", "Cars")
    assert (titled.code, titled.err) == (0, "warning: --title is for the figure, and there is no --plot.\n")
    assert not run("fit", CARS, "--x-label", "speed (mph)").err
    assert "--x-label is for the figure" in run("fit", CARS, "--degree", "2", "--x-label", "speed (mph)").err


def test_a_fit_of_effects_alone_prints_no_empty_table(run):
    printed = run("fit", CARS, "dist ~ 1 | speed").out
    assert "R²" in printed
    assert "estimate" not in printed
