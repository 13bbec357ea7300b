"""A task is one request, with what is needed to read its reply and to say what comes next."""

from abc import ABC, abstractmethod

from weibo_mood.crawlers.source import Source
from weibo_mood.crawlers.summary import tally
from weibo_mood.crawlers.trouble import Failed, Missing


class Task(ABC):
    """Subclasses are dataclasses of JSON values. Their names and fields are a stored format."""

    @property
    @abstractmethod
    def key(self) -> str:
        """The same for every page of one list, so that a list is never walked twice at once."""

    @abstractmethod
    def url(self, source: Source) -> str: ...

    @abstractmethod
    def read(self, body: bytes, source: Source) -> None:
        """Keep the records first, as that may reach the limit; then finish the task."""

    def give_up(self, failure: Failed, source: Source) -> None:
        """Called when the last try has failed."""
        if isinstance(failure, Missing):
            source.drop(failure.reason)
            source.summary.note(f"Skipped {self.key}: it is {failure.reason}.")
            source.finish(self)
        else:
            tally(source.summary.failed, failure.reason)
            source.park(self)
