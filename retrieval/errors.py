"""Faults of the input or the environment, worded for the user. Any other exception is a bug."""


class PinleafError(Exception):
    """Something the user can understand and often mend."""


class Refused(PinleafError):
    """A request that is malformed, past a limit or not allowed."""


class NotRead(Refused):
    """A file is new or has changed, and indexing has not come to it."""


class Unreadable(PinleafError):
    """A file or page cannot be read. The message is the cause, without the path."""


class Unopened(Unreadable):
    """The system would not give the file's bytes. It may another time."""


class Locked(Unreadable):
    """A PDF needs a password. `lock` is what that is kept under."""

    CAUSE = "locked with a password"

    def __init__(self, lock: str) -> None:
        super().__init__(lock)
        self.lock = lock

    def __str__(self) -> str:
        return self.CAUSE


class ModelUnavailable(PinleafError):
    """A model cannot be used. The message names it and says why."""


class AnswerFailed(PinleafError):
    """The answering model gave no complete answer."""


class TooNew(PinleafError):
    """Stored data comes from a later Pinleaf and was left untouched."""


class ChildFailed(PinleafError):
    """A child process crashed, timed out or raised something unexpected."""


class Crashed(ChildFailed):
    """The process ended without an answer."""


class TimedOut(ChildFailed):
    """The process was ended for taking too long."""


class Closed(PinleafError):
    """The library was closed while the call ran."""


class Damaged(PinleafError):
    """The catalog cannot be trusted. Opening it again sets it aside."""


class Unreachable(PinleafError):
    """The Chroma server does not answer."""


class Unanswered(PinleafError):
    """The process that holds the index does not answer. It may again later."""


def worded(error: OSError) -> str:
    """For a fault of the disk or of permissions that no caller has words of its own for."""
    return f"{error.strerror}: {error.filename}" if error.filename else error.strerror or str(error)
