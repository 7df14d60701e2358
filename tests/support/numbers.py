"""A list of integers as a problem for the searches."""

from contextlib import contextmanager


class Numbers:
    def __init__(self, count, is_interesting, retries=0):
        self.best = tuple(range(count))
        self.asked = set()
        self.checks = 0
        self.doubted = []
        self.ahead = ()
        """What the latest call offered for idle workers."""
        self._is_interesting = is_interesting
        self._retries = retries
        self._answers = {}

    def adopt_first(self, candidates, ahead=()):
        self.ahead = ahead
        for index, candidate in enumerate(candidates):
            self.asked.add(candidate)
            answers = self._answers.setdefault(candidate, [])
            while not any(answers) and len(answers) <= self._retries:
                self.checks += 1
                answers.append(self._is_interesting(set(candidate)))
            if any(answers):
                self.best = candidate
                return index
        return None

    @contextmanager
    def with_one_retry(self):
        retries, self._retries = self._retries, min(self._retries, 1)
        yield
        self._retries = retries

    def doubt(self, items, repeats):
        self.doubted.append(items)
