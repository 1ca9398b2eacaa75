"""The shape of the package, the examples in the docs, and the notebook."""

import ast
import doctest
import inspect
import re
import shlex
import shutil
from functools import cache
from pathlib import Path

import pytest
from conftest import ROOT

import sixsums
from sixsums.cli.app import app
from sixsums.options.fitting import FitOptions
from sixsums.options.lesson import SceneOptions

PACKAGE = ROOT / "src" / "sixsums"
STAGES = (
    "errors options caching wording temporaries files exact read report design moments passes estimators covariance "
    "inference lesson api sklearn __init__ cli __main__"
)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@cache
def sources():
    """Return the stage of each module, how deep it lies, and its imports and attributes."""
    found = []
    for path in PACKAGE.rglob("*.py"):
        parts, tree = path.relative_to(PACKAGE).with_suffix("").parts, ast.parse(path.read_text(encoding="utf-8"))
        nodes = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom | ast.Attribute)]
        found.append((parts[0], len(parts), nodes))
    return found


def stages_used_by(stage):
    used = set()
    for user, depth, nodes in sources():
        for node in nodes:
            if user == stage and isinstance(node, ast.ImportFrom) and node.level == depth:
                names = [node.module.partition(".")[0]] if node.module else [alias.name for alias in node.names]
                used |= {name if name in STAGES.split() else "__init__" for name in names}
    return used


def test_imports_run_one_way():
    stages = STAGES.split()
    assert {stage for stage, _, _ in sources()} == set(stages)
    for rank, stage in enumerate(stages):
        assert stages_used_by(stage) <= set(stages[:rank]), stage
    assert stages_used_by("exact") == {"caching"}


def test_the_renderers_know_no_model_and_the_command_only_the_public_names():
    assert stages_used_by("report") <= {"errors", "caching", "wording", "files", "exact", "read"}
    assert stages_used_by("cli") == {"__init__", "options", "wording"}


def test_only_the_moments_see_scaled_integers():
    def sees(nodes):
        return any(isinstance(node, ast.Attribute) and node.attr == "divisors" for node in nodes)

    assert {stage for stage, _, nodes in sources() if sees(nodes)} - {"exact"} == {"moments"}


@pytest.mark.parametrize("name", [name for name in sixsums.__all__ if not name.startswith("_")])
def test_every_public_member_has_a_docstring(name):
    public = getattr(sixsums, name)
    assert public.__doc__
    for kind in public.__mro__ if isinstance(public, type) else ():
        if kind.__module__.startswith("sixsums"):
            members = (key for key, member in vars(kind).items() if key[0] != "_" and hasattr(member, "__get__"))
            assert [key for key in members if not inspect.getdoc(getattr(public, key))] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_in_the_docs_run_and_the_links_lead_somewhere(run, page):
    shutil.copytree(ROOT / "examples", "examples")
    text, names = page.read_text(), {}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            assert (
                doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test, clear_globs=False).failed == 0
            )
            names = test.globs
        for command, shown in re.findall(r"^\$ sixsums (.*)\n((?:[^$].*\n|\n)*)", code, re.MULTILINE) * (
            language == "console"
        ):
            outcome = run(*shlex.split(command, comments=True))
            assert outcome.code == 0, outcome.err
            for piece in shown.split("...\n"):
                assert " ".join(piece.split()) in " ".join(outcome.out.split())
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_names_every_option_and_keyword():
    commands, api = ((ROOT / "docs" / name).read_text() for name in ("command.md", "api.md"))
    parameters = (parameter for command in app.commands.values() for parameter in command.params)
    flags = {parameter.opts[0] for parameter in parameters if parameter.opts[0].startswith("-")}
    assert [flag for flag in flags if f"`{flag}" not in commands] == []
    assert [key for key in FitOptions.__optional_keys__ | SceneOptions.__optional_keys__ if f"`{key}`" not in api] == []


def test_the_notebook():
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(Path(ROOT, "examples", "cars.ipynb"), 4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": ROOT / "examples"}}).execute()
    table, exact, lesson, figure, page = (
        cell.outputs[0]["data"] for cell in notebook.cells if cell.cell_type == "code"
    )
    assert "<table>" in table["text/html"]
    assert exact["text/plain"] == "Fraction(10262997, 13785625)"
    assert ("<math" in lesson["text/html"], lesson["text/html"].count("<img")) == (True, 4)
    assert "image/png" in figure
    assert page["text/html"].startswith("<iframe")
