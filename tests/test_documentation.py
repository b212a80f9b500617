import runpy
from pathlib import Path

import pytest

from tests.markdown_examples import python_blocks

ROOT = Path(__file__).parents[1]
PAGES = [
    page.relative_to(ROOT).as_posix()
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    if python_blocks(page)
]


@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = tmp_path / "example.py"
    program.write_text("\n".join(python_blocks(ROOT / page)), encoding="utf-8")
    runpy.run_path(str(program), run_name="__main__")
