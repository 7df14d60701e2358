from pathlib import Path
from types import SimpleNamespace

from spirv_reducer.groups.entry import CaseState, Entry, Reduced
from spirv_reducer.groups.folder import open_triage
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
