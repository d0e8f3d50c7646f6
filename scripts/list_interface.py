"""Prints the public headers' declarations and constants, one a line, without their comments.

CI compares that with tests/install/interface.txt. After a change that is meant, send it there.
"""

import re
from pathlib import Path

HEADERS = Path(__file__).resolve().parent.parent / "include" / "snell"


def declarations(header: str) -> list[str]:
    code = re.sub(r"/\*.*?\*/|#ifdef __cplusplus.*?#endif", " ", header, flags=re.DOTALL)
    constants = re.findall(
        r"^#define (?!SNELL_API|SNELL_EXPERIMENTAL|SNELL_VERSION)\w+ +\S.*", code, re.MULTILINE
    )
    code = re.sub(r"^#.*", "", code, flags=re.MULTILINE)
    statements = re.findall(r"(?:[^;{]|\{[^}]*\})+;", code)
    return sorted(" ".join(text.split()) for text in constants + statements)


if __name__ == "__main__":
    for path in sorted(HEADERS.glob("*.h")):
        for line in declarations(path.read_text(encoding="utf-8")):
            print(f"{path.name}: {line}")
