"""Runs a server that cannot outlive the process that started it, even one ended by kill -9.

A small watcher stands between the two. It holds the read end of a pipe, and when that closes it
ends the server and everything that the server started.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

_SECONDS_TO_END = 20


@contextmanager
def tethered(
    arguments: Sequence[str], environment: Mapping[str, str], log_file: Path
) -> Iterator[subprocess.Popen[bytes]]:
    """Run `python ARGUMENTS` for as long as the block lasts."""
    log_file.parent.mkdir(parents=True, exist_ok=True)
    with (
        log_file.open("ab") as output,
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, *arguments],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env=environment,
            # Ctrl-C is for the parent, which stops its servers in order.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        ) as watcher,
    ):
        yield watcher  # Leaving the block closes the pipe, and waits.


def _watch(arguments: list[str]) -> int:
    server = psutil.Popen([sys.executable, "-P", *arguments], stdin=subprocess.DEVNULL)
    parent = threading.Thread(target=os.read, args=[sys.stdin.fileno(), 1], daemon=True)
    parent.start()
    family: set[psutil.Process] = set()
    while parent.is_alive() and server.poll() is None:
        # Noted as it goes: once the server has died, its children can't be found through it.
        with suppress(psutil.Error):
            family = {p for p in family if p.is_running()} | {*server.children(recursive=True)}
        parent.join(1)
    with suppress(psutil.Error):
        family |= {*server.children(recursive=True)}
    remaining = [server, *family]
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in remaining:
            with suppress(psutil.Error):
                end(process)
        remaining = psutil.wait_procs(remaining, _SECONDS_TO_END)[1]
    return server.returncode or 0


if __name__ == "__main__":
    sys.exit(_watch(sys.argv[1:]))
