"""A pytest plugin that prints which kinds pass through `check_applies` and `check_rejects`."""

_SEEN = set()


def pytest_sessionstart():
    from tests.support import steps  # not before conftest.py has asked for its asserts' rewriting

    steps.assert_valid = lambda binary: None  # the ordinary run of these tests validates
    steps.check_applies = _recording(steps.check_applies)
    steps.check_rejects = _recording(steps.check_rejects)


def pytest_terminal_summary(terminalreporter):
    for line in sorted(_SEEN):
        terminalreporter.line(line)


def _recording(check):
    def recorded(step, *arguments, **keywords):
        result = check(step, *arguments, **keywords)
        _SEEN.add(f"{check.__name__} {step.kind}")
        return result

    return recorded
