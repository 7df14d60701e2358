from spirv_reducer.checks.outcome import Outcome, Verdict
from spirv_reducer.engine.timeouts import Timeouts


def after_checks(seconds_by_size, follows=True):
    timeouts = Timeouts(300, [], follows=follows)
    for size, seconds in seconds_by_size.items():
        timeouts.note_size(size, Outcome(Verdict.INTERESTING, "", seconds=seconds))
    return timeouts


FALLING = {9000: 30, 105: 0.5, 104: 0.4, 103: 0.4, 102: 0.4, 101: 0.3}


def test_the_timeout_follows_the_checks_of_modules_that_are_just_larger():
    timeouts = after_checks(FALLING)
    assert [timeouts.seconds_for(size) for size in (100, 102, 5000)] == [5, 300, 300]


def test_the_users_timeout_stays():
    assert after_checks(FALLING, follows=False).seconds_for(100) == 300


def test_a_last_check_has_the_whole_time():
    timeouts = after_checks(FALLING)
    with timeouts.at_the_limit():
        assert timeouts.seconds_for(100) == 300
