"""Print the Python examples of a Markdown page as one program."""

import re
import sys
from pathlib import Path


def python_blocks(page):
    text = Path(page).read_text(encoding="utf-8")
    return re.findall(r"^```python\n(.*?)^```", text, flags=re.DOTALL | re.MULTILINE)


if __name__ == "__main__":
    print("\n".join(python_blocks(sys.argv[1])))
