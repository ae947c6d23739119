"""What the window remembers: recent files and queries, its layout and its theme."""

import json
from contextlib import suppress
from typing import Any

from ranet.home import Home
from ranet_core.files import replacing

REMEMBERED = {"recent": 10, "queries": 200}


class Settings:
    """A convenience only, so a file that cannot be read or written is passed over."""

    def __init__(self, home: Home) -> None:
        self._path = home.user / "window.json"
        self._values: dict[str, Any] = {}
        with suppress(OSError, ValueError, TypeError):
            self._values = dict(json.loads(self._path.read_bytes()))

    def text(self, key: str) -> str:
        return str(self._values.get(key, ""))

    def history(self, key: str) -> list[str]:
        """Return the latest first."""
        return list(self._values.get(key, []))

    def remember(self, key: str, item: str) -> None:
        self.put(**{key: list(dict.fromkeys([item, *self.history(key)]))[: REMEMBERED[key]]})

    def put(self, **values: object) -> None:
        if self._values | values != self._values:
            self._values |= values
            with suppress(OSError), replacing(self._path, durable=False) as temporary:
                temporary.write_text(json.dumps(self._values, indent=1))
