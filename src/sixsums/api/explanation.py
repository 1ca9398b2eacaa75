"""The worked derivation and the interactive page, as objects that display and save themselves."""

import hashlib
import html
import re
from collections.abc import Sequence
from pathlib import Path

from ..caching import cached_property
from ..errors import UsageError
from ..files import PathLike, check_target, replacing, suffix_of
from ..lesson.scene import Scene
from ..options.given import flags_given
from ..options.lesson import WorkingOptions
from ..report.document import Block, Figure
from .applicability import require_exact_x
from .suffixes import SUFFIXES


def _teachable(scene: Scene) -> Scene:
    """Return the scene, unless there is no lesson for its fit or its options."""
    if scene.covariance:
        require_exact_x(scene.covariance.estimate.design, "The lesson")
    if scene.is_curve and (
        refused := [flag for flag in flags_given(scene.options, WorkingOptions) if flag != "--level"]
    ):
        raise UsageError(f"The lesson for a curve does not take {refused[0]}.")
    return scene


class Explanation:
    """`print` gives the terminal page; a notebook shows typeset maths with the figures."""

    def __init__(self, scene: Scene, inputs: Sequence[str]) -> None:
        self._scene, self._inputs = scene, inputs

    @cached_property
    def _blocks(self) -> list[Block]:
        from ..lesson.lesson import lesson

        return lesson(_teachable(self._scene))

    def to_text(self, width: int = 80, encoding: str | None = None) -> str:
        """Return it for a terminal, in the signs that an encoding has: by default that of standard output."""
        from ..lesson.sketch import sketch
        from ..report.terminal import as_text

        return as_text(self._blocks, width, lambda kind: sketch(self._scene, kind), encoding)

    def to_markdown(self) -> str:
        """Return it as Markdown without the figures, which `save` writes beside the file."""
        from ..report.markdown import as_markdown

        return as_markdown(self._blocks, {})

    def to_latex(self) -> str:
        """Return it as a whole LaTeX document, without the figures."""
        from ..report.latex import as_document

        return as_document(self._blocks, {})

    def __repr__(self) -> str:
        return self.to_text()

    def sketch(self) -> str:
        """Return the points and their fit as a small plot in characters, or "" if there is none."""
        from ..lesson.sketch import small_sketch

        return "\n".join(line.rstrip() for line in small_sketch(self._scene))

    def save_plot(self, path: PathLike, kind: str = "fit") -> None:
        """Write one of its figures, as `Fit.save_plot` does."""
        from ..lesson.figures import save

        save(self._scene, kind, path, self._inputs)

    def _images(self, suffix: str) -> dict[str, bytes]:
        from ..lesson.figures import image

        return {
            block.kind: image(self._scene, block.kind, suffix) for block in self._blocks if isinstance(block, Figure)
        }

    def _repr_html_(self) -> str:
        from ..report.html import as_html, data_url

        return as_html(
            self._blocks, {kind: data_url(content, "image/png") for kind, content in self._images(".png").items()}
        )

    def save(self, path: PathLike) -> None:
        """Write it as .md or .tex, with the figures in files beside it; as .pdf or .txt; or as .html, the page."""
        from ..report.latex import as_document
        from ..report.markdown import as_markdown
        from ..report.pdf import as_pdf, find_pdflatex

        suffix, target = suffix_of(path, SUFFIXES["explanation"]), Path(path)
        if suffix == ".html":
            return Page(self._scene, self._inputs).save(path)
        check_target(path, self._inputs)
        kind_of_image = ".png" if suffix == ".md" else ".pdf"
        if suffix == ".pdf":
            find_pdflatex()
        images = {} if suffix == ".txt" else self._images(kind_of_image)
        names = {kind: f"{_safe_stem(target.stem)}-{kind}{kind_of_image}" for kind in images}
        figures = {names[kind]: content for kind, content in images.items()}
        if suffix == ".txt":
            text = self.to_text(encoding="utf-8")
        else:
            text = (as_markdown if suffix == ".md" else as_document)(self._blocks, names)
        if suffix == ".pdf":
            contents = {target: as_pdf(text, figures)}
        else:
            contents = {target.with_name(name): content for name, content in figures.items()} | {target: text.encode()}
        for file_path in contents:
            check_target(file_path, self._inputs)
        for file_path, content in contents.items():
            with replacing(file_path) as file:
                file.write(content)
        return None


def _safe_stem(stem: str) -> str:
    """Return a stem that LaTeX and Markdown both take as it is, and that no other stem shares."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "-", stem)
    return safe if safe == stem else f"{safe}-{hashlib.sha256(ascii(stem).encode()).hexdigest()[:6]}"


class Page:
    """The interactive lesson: one HTML file that works offline. A notebook shows it inline."""

    def __init__(self, scene: Scene, inputs: Sequence[str]) -> None:
        self._scene, self._inputs = scene, inputs

    @cached_property
    def html(self) -> str:
        """The whole page."""
        from ..lesson.page import as_page

        return as_page(_teachable(self._scene))

    def save(self, path: PathLike) -> None:
        """Write it as .html."""
        suffix_of(path, (".html", ".htm"))
        content = self.html.encode()
        with replacing(path, self._inputs) as file:
            file.write(content)

    def __repr__(self) -> str:
        return '<sixsums page: show it in a notebook, or .save("lesson.html")>'

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="Least squares, step by step" srcdoc="{html.escape(self.html)}" '
            'sandbox="allow-scripts allow-downloads" style="width: 100%; height: 820px; border: 0"></iframe>'
        )
