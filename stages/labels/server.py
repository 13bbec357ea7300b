"""`annotate`: serves the labelling page on this machine until Ctrl-C."""

import errno
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from weibo_mood.errors import InputError
from weibo_mood.stages.labels.api import create_app
from weibo_mood.stages.labels.desk import Desk
from weibo_mood.stages.labels.lookahead import scoring_ahead
from weibo_mood.stages.labels.scheme import Request
from weibo_mood.workspace import Workspace

_HOST = "127.0.0.1"


def annotate(
    workspace: Workspace,
    request: Request,
    port: int,
    language: str | None,
    ready: Callable[[str, Desk], object],
) -> None:
    """`ready(address, desk)` is called once the address can be opened."""
    with listen(port) as listener:
        desk = Desk(workspace, request)
        server = page_server(desk, language)
        with suppress(KeyboardInterrupt), scoring_ahead(desk):
            ready(f"http://{_HOST}:{listener.getsockname()[1]}/", desk)
            server.run([listener])


def page_server(desk: Desk, language: str | None = None) -> uvicorn.Server:
    app = create_app(desk, language)
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none"))


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_HOST, port))
    except OSError as error:
        problem = (
            "is taken, perhaps by another `weibo-mood annotate`"
            if error.errno == errno.EADDRINUSE
            else "is not open to this user"
        )
        raise InputError(
            f"Port {port} {problem}. Choose another with --port, or any free one with --port 0."
        ) from None
