"""Tables stored as gzipped JSON."""

import gzip
import json
from pathlib import Path
from typing import Any


def read_table(path: Path) -> Any:
    return json.loads(gzip.decompress(path.read_bytes()))


def write_table(path: Path, table: object) -> None:
    data = json.dumps(table, ensure_ascii=False, separators=(",", ":")).encode()
    path.write_bytes(gzip.compress(data, mtime=0))
