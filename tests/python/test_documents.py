"""The examples in the docstrings and the manual run, and the types hold."""

import doctest
import importlib
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import snell

DOCS = Path(__file__).resolve().parents[2] / "docs"
MODULES = ["snell", *(f"snell.{module.name}" for module in pkgutil.iter_modules(snell.__path__))]


def test_docstrings(cube: snell.Scene) -> None:
    names = {"snell": snell, "np": np, "cube": cube}
    results = [doctest.testmod(importlib.import_module(name), globs=names) for name in MODULES]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 50


@pytest.mark.parametrize("page", ["python.md", "python-migration.md"])
def test_the_manuals_examples_run_and_pass_mypy(page: str) -> None:
    blocks = re.findall(r"^```python\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.M | re.S)
    assert blocks
    Path("model.obj").write_text(Path("square.obj").read_text())
    Path("examples.py").write_text("\n".join(blocks), "utf-8")
    subprocess.run([sys.executable, "examples.py"], check=True)
    if page == "python.md":
        mistake = 'snell.Scene().trace([0, 0, 0], [0, 0, 1], cull="left")  # type: ignore[arg-type]'
        Path("examples.py").write_text("\n".join([*blocks, mistake]), "utf-8")
        subprocess.run([sys.executable, "-m", "mypy", "--strict", "examples.py"], check=True)
