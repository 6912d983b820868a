"""Running notebooks with papermill."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from joblib import Parallel, delayed
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode, v4
from rich.text import Text

from tdcore import InputError
from verify.support.settings import check_names

# A wheel carries the notebooks inside this package; a checkout has them at its top.
_PACKAGED = Path(__file__).with_name("notebooks")
NOTEBOOKS = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "notebooks"

Parameters = dict[str, Any]

PYTHON = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "file_extension": ".py", "pygments_lexer": "ipython3"},
}
KERNEL_OPTIONS = [
    "--log-level=CRITICAL",
    "--matplotlib=inline",  # whatever MPLBACKEND says
    "--IPKernelApp.exec_lines=from sys import exit, exit as quit",  # IPython's own stop a moment later
]
# Jupyter picks free ports before the kernel binds them, so another process may take one. No cell has run.
NEVER_STARTED = ("Kernel didn't respond", "Kernel died before replying")


class BookError(Exception):
    """A cell failed, or the pages could not be made."""


class ThisPython(AsyncKernelManager):
    """Starts the running interpreter, whatever kernel the user has registered as python3."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        await super().start_kernel(**options, env=os.environ | {"PYTHONOPTIMIZE": ""})  # -O drops asserts


def read(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def _runnable(path: Path) -> NotebookNode:
    """The notebook's cells alone, for this Python, whichever kernel and outputs the file holds or lacks."""
    try:
        stored = read(path)
        cells = [_bare(cell, number) for number, cell in enumerate(stored.cells, 1)]
        language = stored.metadata.get("language_info", {}).get("name", "python")
        language = str(stored.metadata.get("kernelspec", {}).get("language") or language)
    except (ValueError, AttributeError, KeyError, TypeError, nbformat.ValidationError) as error:
        raise InputError(f"{path} is not a notebook: {error}") from error
    if "python" not in language.lower():
        raise InputError(f"{path} is in {language}, and the book runs only Python")
    return v4.new_notebook(cells=cells, metadata=PYTHON)


def _bare(cell: NotebookNode, number: int) -> NotebookNode:
    new = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell, "raw": v4.new_raw_cell}[cell.cell_type]
    metadata = {"tags": cell.metadata.get("tags", []), "number": number}  # papermill adds cells of its own
    return new(cell.source, metadata=metadata, **{name: cell[name] for name in cell.keys() & {"attachments"}})


def assign(
    paths: list[Path], settings: Mapping[str, Fraction], options: Parameters
) -> dict[Path, Parameters]:
    """Give each notebook those of the user's settings and the command's options that it declares."""
    declared = {path: papermill.inspect_notebook(_runnable(path)) for path in paths}
    # papermill itself only warns about a name that no notebook has.
    check_names(settings, {name for names in declared.values() for name in names} - options.keys())
    plan = {}
    for path, names in declared.items():
        # An option at the notebook's own default is left out, or each page would show it twice.
        plan[path] = {k: v for k, v in options.items() if k in names and repr(v) != names[k]["default"]}
        for name in filter(names.__contains__, settings):
            value = settings[name]
            is_count = names[name]["default"].replace("_", "").isdigit()
            if is_count and (value.denominator != 1 or value < 0):
                raise InputError(f"{name} is a whole number in {path.name}, and cannot be {value}")
            plan[path][name] = int(value) if is_count else str(value)
    return plan


def execute_all(plan: Mapping[Path, Parameters], jobs: int) -> Iterator[tuple[Path, NotebookNode]]:
    """Yield each notebook with fresh outputs as it finishes. The first failure stops the others."""
    run = Parallel(n_jobs=min(jobs, len(plan)), batch_size=1, return_as="generator_unordered")
    return run(delayed(_execute)(path, parameters) for path, parameters in plan.items())


def _execute(path: Path, parameters: Parameters, tries: int = 2) -> tuple[Path, NotebookNode]:
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    with TemporaryDirectory() as folder:  # an installed copy may be read-only, and cells may write files
        executed = Path(folder, "executed.ipynb")
        try:
            with suppress(papermill.PapermillExecutionError):  # its cell is found below
                papermill.execute_notebook(
                    _runnable(path),
                    executed,
                    parameters,
                    cwd=folder,
                    kernel_manager_class=ThisPython,
                    extra_arguments=KERNEL_OPTIONS,
                    progress_bar=False,
                    request_save_on_cell_execute=False,
                )
        except RuntimeError as error:  # the kernel died or never started
            if tries > 1 and str(error).startswith(NEVER_STARTED):
                return _execute(path, parameters, tries - 1)
            raise BookError(f"{path.name}: {error}") from None
        notebook = read(executed)
    for cell in notebook.cells:
        _check(cell, f"{path.name}, cell {cell.metadata.get('number')}")
    return path, _tidy(notebook)


def _check(cell: NotebookNode, where: str) -> None:
    """Any exception is a failure. papermill would pass a `sys.exit()`, and skip all that follows it."""
    for error in (output for output in cell.get("outputs", []) if output.output_type == "error"):
        if error.ename == InputError.__name__:
            raise InputError(f"{where}: {error.evalue}")
        traceback = Text.from_ansi("\n".join(error.traceback)).plain
        raise BookError(f"{where} failed with {error.ename}\n{traceback}")
    if cell.metadata.get("papermill", {}).get("exception"):
        raise BookError(f"{where} failed, and showed no traceback")


def _tidy(notebook: NotebookNode) -> NotebookNode:
    """Drop the paths, times and versions that differ from one run or machine to the next."""
    notebook.metadata = PYTHON
    for number, cell in enumerate(notebook.cells, 1):
        cell.id = f"cell-{number}"
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.get("tags") else {}
        if cell.cell_type == "code":
            cell.outputs = _join_streams(cell.outputs)
    return nbformat.from_dict(notebook)


def _join_streams(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """The kernel cuts printed text wherever its timer fires."""
    joined: list[NotebookNode] = []
    for output in outputs:
        if joined and output.output_type == "stream" and joined[-1].get("name") == output.name:
            joined[-1].text += output.text
        else:
            joined.append(output)
    return joined
