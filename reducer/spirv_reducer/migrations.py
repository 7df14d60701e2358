"""Bringing the JSON that earlier releases stored to today's form.

Verdict logs and the keys of a triage's cases need no migration. Both hold the version of the
built-in checks' rules, and a run whose rules have changed goes on from its saved result.
"""

import re
import shlex
from argparse import ArgumentError, ArgumentParser
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from spirv_reducer.options import FLAGS, Options

Fields = dict[str, Any]


def migrate_summary(fields: Fields) -> Fields:
    """Up to 0.2, options were stored only as a command, and a wrong value only as text."""
    if "options" in fields:
        return fields
    found = re.match(r"(.+): value (\d+) is (\S+), not ([^\s,]+)", fields.get("output", ""))
    keys = ("output", "index", "actual", "expected")
    return fields | {
        "options": _options_in(fields.get("shrink_command") or ""),
        "wrong_value": found and dict(zip(keys, found.groups(), strict=True)),
    }


def migrate_triage(fields: Fields, new_id: Callable[[Fields, set[str]], str]) -> Fields:
    """In 0.1, groups had no ids. `new_id` makes one from a case and the ids that are taken."""
    cases = {case["name"]: case for case in fields["cases"] if case.get("result")}
    taken: set[str] = set()
    for group in fields.get("groups", ()):
        if not group.get("id") and group["recommended"] in cases:
            group["id"] = new_id(cases[group["recommended"]], taken)
            taken.add(group["id"])
    return fields


def _options_in(command: str) -> Fields | None:
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for name, flag in FLAGS.items():
        flags, default = [flag, *["-j"] * (name == "jobs")], getattr(Options(), name)
        if isinstance(default, bool):
            parser.add_argument(*flags, dest=name, action="store_const", const=not default)
        else:
            parser.add_argument(*flags, dest=name, action="append" if default == () else "store")
    with suppress(ValueError, ArgumentError):
        known, others = parser.parse_known_args(shlex.split(command))
        given = {name: value for name, value in vars(known).items() if value is not None}
        switches = [w for w in others if re.fullmatch(r"--(before|relax|scalar|skip)-[a-z-]+", w)]
        given["validator_flags"] = switches + given.get("validator_flags", [])
        return Options.from_given(given).given() if command else None
    return None
