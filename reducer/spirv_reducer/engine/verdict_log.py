"""The verdict log: all that a run has paid for, one JSON object to a line.

A header line says under which check, settings and inputs the lines after it were written.
Lines under other headers are ignored but kept, so a mistyped command destroys nothing.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from spirv_reducer.checks.check import Outcome
from spirv_reducer.errors import ShrinkError, writing

_FORMAT = 1


class Calibration(NamedTuple):
    """What the first checks established."""

    timeout: float
    learned: dict[str, str]


class VerdictLog:
    """Outcomes by module digest. Without a path, they are kept in memory only."""

    def __init__(self, path: Path | None, key: Mapping[str, str]) -> None:
        self.outcomes: dict[str, list[Outcome]] = {}
        self.confirmed: set[str] = set()
        self.calibration: Calibration | None = None
        self.changed: tuple[str, ...] = ()
        """The parts of `key` that differ from those of the last run that wrote here."""
        self._path = path
        self._header = {"format": _FORMAT, **key}
        self._header_written = False
        if path:
            self._load(path)

    def add(
        self,
        digest: str,
        outcomes: Sequence[Outcome],
        *,
        confirmed: bool = False,
        calibration: Calibration | None = None,
    ) -> None:
        record: dict[str, Any] = {"module": digest, "outcomes": list(map(attrs.asdict, outcomes))}
        if confirmed:
            record["confirmed"] = True
        if calibration:
            record["calibration"] = calibration._asdict()
        self._append(record)

    def forget(self) -> None:
        """Disown all that was recorded under this key."""
        self._append({"forget": True})

    def _append(self, record: dict[str, Any]) -> None:
        if self._path:
            records = [record] if self._header_written else [self._header, record]
            # The leading newline ends a line that a crash or a full disk tore.
            text = "" if self._header_written else "\n"
            text += "".join(json.dumps(each) + "\n" for each in records)
            self._header_written = False
            with writing(self._path), self._path.open("ab") as file:
                file.write(text.encode())
            self._header_written = True
        self._apply(record)

    def _apply(self, record: dict[str, Any]) -> None:
        if "forget" in record:
            self.outcomes, self.confirmed, self.calibration = {}, set(), None
            return
        digest, outcomes = record["module"], [Outcome(**each) for each in record["outcomes"]]
        if "calibration" in record:
            self.calibration = Calibration(**record["calibration"])
        if "confirmed" in record:
            self.confirmed.add(digest)
        self.outcomes[digest] = self.outcomes.get(digest, []) + outcomes

    def _load(self, path: Path) -> None:
        try:
            lines = path.read_bytes().splitlines()
        except FileNotFoundError:
            return
        except OSError as error:
            raise ShrinkError(f"cannot read {path}: {error.strerror}") from error
        header = None
        for line in lines:
            with suppress(ValueError, TypeError, KeyError):  # A damaged line only costs a check.
                match json.loads(line):
                    case {"format": _} as record:
                        header = record
                    case dict(record) if header == self._header:
                        self._apply(record)
        if header and not self.outcomes:
            self.changed = tuple(k for k, value in self._header.items() if header.get(k) != value)
