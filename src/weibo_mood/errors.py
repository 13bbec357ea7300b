"""Expected failures. Their messages give the cause and the remedy, and print without a trace."""

import errno


class WeiboMoodError(Exception):
    """The work could not be done."""

    exit_status = 1


class InputError(WeiboMoodError):
    """A file, option or setting that the user gave is wrong."""

    exit_status = 2


class NoModelError(InputError):
    """Nothing has been trained, or promoted, yet."""


def explain(error: WeiboMoodError | OSError) -> str:
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return (
            "The disk is full. Nothing stored is lost: free some space, perhaps with "
            "`weibo-mood prune`, and run the command again."
        )
    return str(error)
