"""The manual's list of undefined behaviour has every rule, and names tests that exist."""

import re

from spirv_execution.interpreter import Rule
from tests.spirv_execution.interpreter.test_rules import TWINS
from tests.support.commands import ROOT

PAGE = (ROOT / "docs/internals/undefined-behaviour.md").read_text()
ROWS = [row.strip("| ").split(" | ") for row in re.findall(r"(?m)^\| .*(?!\n\|-)$", PAGE)]
RULE_ROWS = [(row[0].strip("`"), row[-1]) for row in ROWS if re.fullmatch("`[a-z-]+`", row[0])]


def test_every_rule_is_listed():
    assert {rule for rule, _ in RULE_ROWS} == set(Rule)


def test_every_row_names_a_test():
    assert [row for row in ROWS if not re.search(r"\*.+\*|`test_\w+`", row[-1])] == []


def test_the_named_twins_exist():
    named = {(rule, name) for rule, cell in RULE_ROWS for name in re.findall(r"\*(.+?)\*", cell)}
    assert named
    assert named <= {(rule, name) for rule in TWINS for name in TWINS[rule]}


def test_the_named_tests_exist():
    sources = "".join(path.read_text() for path in ROOT.glob("tests/spirv_execution/**/test_*.py"))
    named = set(re.findall(r"`(test_\w+)`", PAGE))
    assert named
    assert named <= set(re.findall(r"(?m)^def (test_\w+)", sources))
