"""Resuming a run whose signature was taken by the rules of an earlier release.

Those rules are not kept. A failure must have the words of the earlier signature and, by today's
rules, be the failure whose output is in the verdict log. Of a long output the log holds only an
excerpt, which may lack the cause; then the words alone decide.
"""

import re
from collections.abc import Sequence

import attrs

from spirv_reducer.checks.check import Outcome
from spirv_reducer.checks.quoted_names import without_names
from spirv_reducer.checks.signature import signature_of
from spirv_reducer.process.runner import Finished

VERSION_KEY, VERSION = "signature version", "2"
"""An entry of `Check.learned`. Raise the version whenever a failure's signature changes."""

_EXCERPT_GAP = "\n[...]\n"
_PLACEHOLDERS = r"%ID|PATH|\b0x|\(TYPE\)|N(?![A-Za-z])|(?<=[a-z])N"


class EarlierSignature:
    """Tells whether a failure is the one that an earlier release called `signature`.

    `interesting` are the outcomes that it accepted. It may have taken two failures for one, and
    its best result may show either, so each of them counts.
    """

    def __init__(self, signature: str, interesting: Sequence[Outcome]) -> None:
        self._earlier = signature
        self._current: set[str | None] = set()
        if not any(_EXCERPT_GAP in each.output for each in interesting):
            self._current = {signature_of(_finished(each)) for each in interesting}

    def matches(self, finished: Finished, signature: str) -> bool:
        """Whether a command that failed with `signature` shows the failure."""
        # The log does not say which stream a line came from, so the streams are joined as there.
        joined = attrs.evolve(finished, stdout="", stderr=f"{finished.stdout}\n{finished.stderr}")
        is_logged_failure = not self._current or signature_of(joined) in self._current
        return is_logged_failure and has_words_of(self._earlier, finished, signature)


def has_words_of(earlier: str, finished: Finished, signature: str) -> bool:
    """Whether a failure's signature and output have every fixed word of an earlier signature."""
    if signature == earlier:
        return True
    if re.fullmatch(r"hang.*|status \d+|wrong \w+|SIG[A-Z]+ while .*", earlier):
        return False  # These are not taken from the output, and have not changed.
    if not signature.startswith("SIG"):  # Today a report may be known, and named for its cause.
        earlier = re.sub(r"^SIG[A-Z]+(?:: | in )", "", earlier)
    words = re.findall(r"\w{3,}", re.sub(_PLACEHOLDERS, " ", without_names(earlier)))
    text = f"{signature}\n{finished.stdout}\n{finished.stderr}"
    return all(word in text for word in words)


def _finished(outcome: Outcome) -> Finished:
    return Finished(outcome.status or 0, stderr=outcome.output, timed_out=outcome.timed_out)
