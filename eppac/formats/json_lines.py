"""Writes JSON Lines."""

import json
from typing import Any


def json_line(value: Any) -> bytes:
    # Half a surrogate pair in a user's field goes out as the JSON escape that it came in as.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
