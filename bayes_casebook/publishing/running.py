"""Loads, runs and stores notebooks, which are plain dictionaries in the .ipynb layout."""

import copy
import json
import logging
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

type Notebook = dict[str, Any]
type Cell = dict[str, Any]

CELL_FIELDS = {"cell_type", "id", "metadata", "outputs", "execution_count", "attachments"}


def load(path: Path) -> Notebook:
    # Not nbformat.read: importing it takes longer than making an edition's HTML.
    try:
        notebook = json.loads(path.read_text(encoding="utf-8-sig"))
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell["source"])
            cell.setdefault("metadata", {})
            if cell["cell_type"] == "code":
                cell.setdefault("outputs", [])
        notebook.setdefault("metadata", {})
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path.name} is not a Jupyter notebook of format 4 ({error}).") from None
    return notebook


def dump(notebook: Notebook) -> bytes:
    """The file's bytes, laid out as Jupyter saves them."""
    cells = [
        {key: cell[key] for key in CELL_FIELDS & cell.keys()}
        | {"source": cell["source"].splitlines(True)}
        for cell in notebook["cells"]
    ]
    text = json.dumps(notebook | {"cells": cells}, indent=1, sort_keys=True, ensure_ascii=False)
    return f"{text}\n".encode()


def new_cell(kind: str, source: str, name: str, *labels: str) -> Cell:
    cell: Cell = {"cell_type": kind, "id": name, "source": source, "metadata": {"tags": [*labels]}}
    return cell | ({"execution_count": None, "outputs": []} if kind == "code" else {})


def tags(cell: Cell) -> set[str]:
    found = cell["metadata"].get("tags") or []
    listed = found if isinstance(found, list) else [found]
    return {str(tag).strip().casefold().replace("_", "-") for tag in listed}


def is_blank(cell: Cell) -> bool:
    """Whether it is empty, or only a place for a student to work."""
    prompt = r"(?i)\W*((type |write )?your (work|code|answer|solution)( goes)? here)?\W*"
    return bool(re.fullmatch(prompt, cell["source"])) and not cell.get("outputs")


def is_solution(cell: Cell) -> bool:
    """By our tag, or by the marks of nbgrader and of Jupyter's exercise extensions."""
    metadata = cell["metadata"]
    marked = metadata.get("nbgrader", {}).get("solution") or {"solution", "solution2"} & set(
        metadata
    )
    return bool(marked or tags(cell) & {"solution", "solutions"})


def place(name: str, number: int, cell: Cell) -> str:
    """Where a cell is, for a message: its number from the top, and how it begins."""
    opening = cell["source"].strip().partition("\n")[0][:50]
    return f"{name}, cell {number} ({opening!r})"


def error_in(cell: Cell) -> dict[str, Any] | None:
    return next((x for x in cell.get("outputs", []) if x["output_type"] == "error"), None)


def is_to_be_run(cell: Cell) -> bool:
    is_code = cell["cell_type"] == "code" and bool(cell["source"].strip())
    return is_code and "skip-execution" not in tags(cell)


def require_clean_run(name: str, notebook: Notebook) -> None:
    for number, cell in enumerate(notebook["cells"], 1):
        if not is_to_be_run(cell):
            continue
        if (error := error_in(cell)) and "raises-exception" not in tags(cell):
            cause = f"{error['ename']}: {error['evalue']}\nIf it should, tag it `raises-exception`."
            raise ValueError(f"{place(name, number, cell)} failed with {cause}")
        has_run = cell.get("execution_count") or cell["outputs"]
        if not has_run and re.search(r"(?m)^\s*[^#\s]", cell["source"]):
            raise ValueError(
                f"{place(name, number, cell)} has not been run. Run and save it, or add --rerun."
            )


def execute(
    notebook: Notebook, folder: Path, on_progress: Callable[[str], object] | None = None
) -> Notebook:
    """A copy, run in a fresh kernel in `folder` as far as its first unintended error.

    Given `on_progress`, what the cells write to stderr goes there as it comes, and is not stored.
    """
    import nbformat
    from nbclient import NotebookClient, exceptions

    class Client(NotebookClient):
        def output(self, outs: list, msg: dict, display_id: str | None, cell_index: int) -> Any:
            if on_progress and msg["content"].get("name") == "stderr":
                on_progress(msg["content"]["text"])
                return None
            return super().output(outs, msg, display_id, cell_index)

    result = nbformat.from_dict(copy.deepcopy(notebook))
    for cell in filter(is_to_be_run, result.cells):
        cell.update(outputs=[], execution_count=None)
    client = Client(result, kernel_name="python3", record_timing=False, coalesce_streams=True)
    # Two kernels that start at once can be given the same port. A socket's path must be short.
    sockets = tempfile.TemporaryDirectory()
    if os.name == "posix" and len(os.fsencode(sockets.name)) < 90:
        client.config.KernelManager.update(transport="ipc", ip=f"{sockets.name}/kernel")
    client.reset_execution_trackers()
    try:
        # Not client.execute, which takes Ctrl-C for itself and then reports a dead kernel.
        with sockets, client.setup_kernel(cwd=str(folder), stderr=subprocess.DEVNULL):
            try:
                for position, cell in enumerate(result.cells):
                    client.execute_cell(cell, position, client.code_cells_executed + 1)
            except KeyboardInterrupt:
                client.shutdown_kernel = "immediate"
                logging.getLogger("asyncio").disabled = True  # it would list the abandoned tasks
                raise
    except exceptions.CellExecutionError:
        pass  # the error is in the cell's outputs
    except exceptions.DeadKernelError:
        raise ValueError("Python stopped while running the notebook. Is memory short?") from None
    # The old metadata, so that another version of Python makes no diff.
    cells = json.loads(nbformat.v4.writes(result))["cells"]
    return notebook | {"cells": [cell | {"source": "".join(cell["source"])} for cell in cells]}
