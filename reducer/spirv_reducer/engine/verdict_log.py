"""`checks.jsonl`: the outcome of every check of a run, one JSON object to a line.

A header line says under which check, settings and inputs the lines after it were written.
Lines under other headers are ignored but kept, so a mistyped command destroys nothing.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import attrs

from spirv_reducer.case.variant import Candidate
from spirv_reducer.checks.failure import Evidence, Failure
from spirv_reducer.checks.outcome import Outcome
from spirv_reducer.errors import ShrinkError, writing

_FORMAT = 1


@attrs.frozen
class Calibration:
    """What the first checks established."""

    timeout: float
    failure: Failure | None = None


@attrs.frozen
class _Line:
    module: str = ""
    """The digest of the module followed by any inputs and tool options of its own."""
    outcomes: list[Outcome] = attrs.Factory(list)
    confirmed: bool = False
    calibration: Calibration | None = None
    forget: bool = False
    trace: Outcome | None = None


class VerdictLog:
    """The outcomes of each module. Without a path, they are kept in memory only."""

    def __init__(self, path: Path | None, key: Mapping[str, str], rules: int | None = None) -> None:
        """`rules` is the version of a built-in check's rules."""
        self.calibration: Calibration | None = None
        self.changed: tuple[str, ...] = ()
        """The parts of `key` that differ from those of the last run that wrote here."""
        self.has_other_rules = False
        """Whether a release with other rules has worked on the same inputs here."""
        self.contradictions = 0
        """How many modules the check has called both interesting and not."""
        self._outcomes: dict[str, list[Outcome]] = {}
        self._confirmed: set[str] = set()
        self._traces: dict[str, Outcome] = {}
        self._path = path
        self._header = {"format": _FORMAT, **key, **({"rules": rules} if rules else {})}
        self._header_written = False
        if path and path.exists():
            self._load(path)

    def outcomes(self, candidate: Candidate) -> list[Outcome]:
        return self._outcomes.get(_digest(candidate), [])

    def histories(self) -> list[list[Outcome]]:
        return list(self._outcomes.values())

    def all_outcomes(self) -> list[Outcome]:
        return [outcome for each in self._outcomes.values() for outcome in each]

    def is_confirmed(self, candidate: Candidate) -> bool:
        return _digest(candidate) in self._confirmed

    def trace(self, candidate: Candidate) -> Outcome | None:
        """The outcome of a module's run under gdb."""
        return self._traces.get(_digest(candidate))

    def traces(self) -> list[Outcome]:
        return list(self._traces.values())

    def add_trace(self, candidate: Candidate, outcome: Outcome) -> None:
        self._append(_Line(_digest(candidate), trace=outcome))

    def add(
        self,
        candidate: Candidate,
        outcomes: Sequence[Outcome],
        *,
        confirmed: bool = False,
        calibration: Calibration | None = None,
    ) -> None:
        self._append(_Line(_digest(candidate), list(outcomes), confirmed, calibration))

    def forget(self) -> None:
        """Make this and later runs ignore all that was logged under this key."""
        self._append(_Line(forget=True))

    def _append(self, line: _Line) -> None:
        if self._path:
            fields = attrs.asdict(line, filter=lambda f, value: f.eq and value != f.default)
            # The leading newline ends a line that a crash or a full disk tore.
            text = "" if self._header_written else f"\n{json.dumps(self._header)}\n"
            self._header_written = False
            with writing(self._path), self._path.open("ab") as file:
                file.write(f"{text}{json.dumps(fields)}\n".encode())
            self._header_written = True
        self._apply(line)

    def _apply(self, line: _Line) -> None:
        if line.forget:
            self._outcomes, self._confirmed, self.calibration = {}, set(), None
            self.contradictions, self._traces = 0, {}
            return
        if line.trace:
            self._traces[line.module] = line.trace
        self.calibration = line.calibration or self.calibration
        if line.confirmed:
            self._confirmed.add(line.module)
        before = self._outcomes.get(line.module, [])
        after = self._outcomes[line.module] = before + line.outcomes
        self.contradictions += _contradictory(after) - _contradictory(before)

    def _load(self, path: Path) -> None:
        import cattrs  # It is slow to import, and a new run only writes.

        try:
            lines = path.read_bytes().splitlines()
        except OSError as error:
            raise ShrinkError(f"cannot read {path}: {error.strerror}") from error
        converter = cattrs.Converter()
        converter.register_structure_hook_func(lambda kind: kind is Evidence, lambda *_: Evidence())
        header = None
        for line in lines:
            with suppress(ValueError, cattrs.BaseValidationError):  # Damage only costs a check.
                match json.loads(line):
                    case {"format": _} as fields:
                        header = fields
                        self.has_other_rules |= self._has_other_rules(fields)
                    case dict(fields) if header == self._header:
                        self._apply(converter.structure(fields, _Line))
        if header and not self._outcomes and not self.has_other_rules:
            self.changed = tuple(k for k, value in self._header.items() if header.get(k) != value)

    def _has_other_rules(self, header: Mapping[str, object]) -> bool:
        ours = self._header
        is_same_case = header.get("inputs") == ours.get("inputs")
        return is_same_case and "rules" in ours and header.get("rules") != ours["rules"]


def _digest(candidate: Candidate) -> str:
    options = b"" if candidate.tool_options is None else json.dumps(candidate.tool_options).encode()
    return hashlib.sha256(candidate.module + candidate.inputs + options).hexdigest()


def _contradictory(outcomes: Sequence[Outcome]) -> bool:
    return len({outcome.interesting for outcome in outcomes}) > 1
