"""Planted culprits in real recordings: what is left, and what it cost."""

import pytest

from spirv_ir import Op, from_binary
from spirv_reducer.sequence import Strategy
from spirv_reducer.sequence.candidates import Candidates
from tests.support.conformance import DATA, Recording
from tests.support.sequences import reduce_steps


def made_by(recording, *kinds):
    """A bug that needs the middle step of each kind."""
    steps = recording.steps()
    groups = ([step for step in steps if step.kind == kind] for kind in kinds)
    culprits = [min(group[len(group) // 2].fresh_ids()) for group in groups]
    return lambda module: all(culprit in module for culprit in culprits)


def added(recording, result):
    return result.instructions - Candidates(recording.replayer()).original.instructions
