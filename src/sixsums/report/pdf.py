"""A LaTeX document as a PDF, where pdfLaTeX is installed."""

import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ..errors import DataError


def find_pdflatex() -> str:
    if program := shutil.which("pdflatex"):
        return program
    raise DataError("A PDF needs the program pdflatex, which was not found. Install it, or print the .html page.")


def as_pdf(document: str, figures: Mapping[str, bytes]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {**figures, "document.tex": document.encode()}.items():
            Path(folder, name).write_bytes(content)
        command = [find_pdflatex(), "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", "document.tex"]
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if done.returncode:
            faults = [line for line in done.stdout.decode(errors="replace").splitlines() if line.startswith("!")]
            raise DataError(f"pdflatex failed. {' '.join(faults[:1])} Write a .tex file to see the document.")
        return Path(folder, "document.pdf").read_bytes()
