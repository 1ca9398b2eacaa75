"""The shape of the package, the examples in the docs, and the notebook."""

import ast
import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer.main
from conftest import ROOT

from sixsums.cli.app import app
from sixsums.explain.choices import SceneOptions
from sixsums.fits.options import Options

PACKAGE = ROOT / "src" / "sixsums"
STAGES = "errors caching wording temporaries files parallel exact read model stats explain "
    "render fits sklearn __init__ cli __main__"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_imports_run_one_way():
    rank, edges = {stage: k for k, stage in enumerate(STAGES.split())}, set()
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                names = [node.module.partition(".")[0]] if node.module else [alias.name for alias in node.names]
                edges |= {(parts[0], name if name in rank else "__init__") for name in names}
    assert ("model", "exact") in edges
    assert [(user, used) for user, used in edges if rank[used] > rank[user]] == []
    assert {used for user, used in edges if user == "exact"} == {"caching"}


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
    parameters = (
        parameter for command in typer.main.get_command(app).commands.values() for parameter in command.params
    )
    flags = {parameter.opts[0] for parameter in parameters if parameter.opts[0].startswith("-")}
    assert [flag for flag in flags if f"`{flag}" not in commands] == []
    assert [key for key in Options.__optional_keys__ | SceneOptions.__optional_keys__ if f"`{key}`" not in api] == []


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
