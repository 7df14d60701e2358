from pathlib import Path
from types import SimpleNamespace

import attrs

from spirv_reducer.groups.entry import CaseState, Cause, Entry, Reduced
from spirv_reducer.groups.folder import open_triage
from spirv_reducer.hunting.backlog import Finding
from spirv_reducer.hunting.findings import MOST_CASES_IN_A_GROUP, Findings


def wrong_remainder(name):
    result = Reduced(
        folder=f"cases/{name}",
        signature="wrong result",
        kinds=[],
        telling_kinds=[],
        start_steps=None,
        steps=None,
        start_instructions=100,
        instructions=20,
        added_instructions=None,
        module_digest=name,
        checks=10,
        operations=["OpSMod"],
    )
    return Entry(name=name, input=name, state=CaseState.REDUCED, result=result)


def test_a_group_keeps_a_few_cases_and_counts_the_rest(scratch):
    with open_triage(Path("out"), "a hunt") as folder:
        findings = Findings(folder, SimpleNamespace(output=Path("out")))
        for seed in range(MOST_CASES_IN_A_GROUP + 2):
            entry = folder.entries[f"seed-{seed}"] = wrong_remainder(f"seed-{seed}")
            Path("out", entry.result.folder).mkdir(parents=True)
            findings.add(entry, repeats=0)
        (group,) = folder.save().groups
    assert (len(group.cases), group.times_seen) == (3, 5)
    assert sorted(path.name for path in Path("out/cases").iterdir()) == group.cases


def test_a_group_keeps_a_case_of_each_signature_and_counts_its_repeats(scratch):
    cause = Cause(["OpSMod"], ["OpSMod"], [], is_telling=True)
    with open_triage(Path("out"), "a hunt") as folder:
        findings = Findings(folder, SimpleNamespace(output=Path("out")))
        for seed, signature in enumerate([*["wrong result"] * 3, "invalid output: bad type"]):
            entry = wrong_remainder(f"seed-{seed}")
            result = attrs.evolve(entry.result, signature=signature, cause=cause)
            folder.entries[entry.name] = entry = attrs.evolve(entry, result=result)
            findings.add(entry, repeats=0)
        assert findings.count_if_known(Finding(9, signature, [], 100))
        assert not findings.count_if_known(Finding(9, "undefined output: shift", [], 100))
        (group,) = folder.save().groups
    assert (len(group.cases), group.times_seen) == (4, 5)
