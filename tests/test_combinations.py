"""Each cell of the table of features that combine is tried: it works and has an effect, or it is refused."""

import re
import shlex
from pathlib import Path

import pytest
from conftest import ROOT

DATA = shlex.quote(str(ROOT / "examples" / "wages.csv"))
# Each kind's command, with a place for a further term.
KINDS = {
    "linear": 'fit DATA "wage ~ school{term}"',
    "absorbed effects": 'fit DATA "wage ~ school{term} | experience"',
    "instruments": 'fit DATA "wage ~ 1{term} | school ~ distance"',
    "curve": 'curve DATA "wage ~ a*school^b{term}"',
    "Deming": 'fit DATA "wage ~ school{term}" --deming 2',
    "York": 'fit DATA "wage ~ school{term}" --sigma-x "school/10" --sigma "wage/10"',
    "penalty": 'fit DATA "wage ~ school{term}" --penalty lasso',
    "rolling": 'roll DATA "wage ~ school{term}" --window 50',
}
# Each feature's further term, its options, and a command that must work after them.
FEATURES = {
    "categories": (" + C(region)", "", ""),
    "`--weights`": ("", "--weights school", ""),
    "`--counts`": ("", "--counts school", ""),
    "`--where`": ("", '--where "union == 0"', ""),
    "`--by`": ("", "--by union", ""),
    "`--se HC1`": ("", "--se HC1", ""),
    "`--se HC3`": ("", "--se HC3", ""),
    "`--se HAC`": ("", "--se HAC", ""),
    "`--cluster`": ("", "--cluster region", ""),
    "`--folds`": ("", "--folds 4", ""),
    "`--exact`": ("", "--exact", ""),
    "`--test`": ("", '--test "NAME = 1"', ""),
    "`--derive`": ("", '--derive "twice = 2*NAME"', ""),
    "`--against`": ("", '--against "wage ~ 1"', ""),
    "`--anova`": ("", "--anova", ""),
    "`--means`": (" + C(region)", "--means region", ""),
    "`--check`": ("", "--check", ""),
    "`--rows`": ("", "--rows made.csv", ""),
    "`--calibrate`": ("", "--calibrate", ""),
    "`--plot`": ("", "--plot made.svg", ""),
    "`explain`": ("", "", ""),
    "`predict`": ("", "--save made.json", "predict made.json DATA"),
    "`merge`": ("", "--save made.json", "merge made.json made.json --allow-repeats"),
    "`table`": ("", "--save made.json", "table made.json"),
}


def documented():
    """Return each cell of the table, by its feature and its kind."""
    text = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", (ROOT / "docs" / "combinations.md").read_text(encoding="utf-8"))
    header, _, *rows = (re.split(r" *\| *", line)[1:-1] for line in text.splitlines() if line.startswith("|"))
    return {(row[0], kind): cell for row in rows for kind, cell in zip(header[1:], row[1:], strict=True)}


def tried(run, kind, feature):
    """Return "yes" if a feature works with a kind of fit, and "no" if it is refused with an error."""

    def outcome(command):
        return run(*shlex.split(command.replace("DATA", DATA).replace("NAME", "b" if kind == "curve" else "school")))

    term, options, then = FEATURES[feature]
    if feature == "`explain`":
        command = re.sub(r"^(fit|roll) ", "explain ", KINDS[kind].format(term="")).replace("curve ", "explain --curve ")
    else:
        command = f"{KINDS[kind].format(term=term)} {options}"
    done = outcome(command)
    if then and not done.code:
        done = outcome(then)
    if done.code:
        assert re.search("^error: ", done.err, re.MULTILINE | re.IGNORECASE)
        return "no"
    if not any(Path().glob("made.*")):
        assert done.out != outcome(KINDS[kind].format(term=term if options else "")).out, "The option was ignored."
    return "yes"


def test_the_table_has_every_cell():
    assert set(documented()) == {(feature, kind) for feature in FEATURES for kind in KINDS}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("feature", FEATURES)
def test_a_cell_is_true(run, feature, kind):
    assert tried(run, kind, feature) == documented()[feature, kind]
