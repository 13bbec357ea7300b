"""The labelling page's routes, which answer that page and no other."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict
from importlib.resources import files
from threading import Lock
from typing import Annotated, Any, Literal

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from pydantic import BaseModel, Field

from weibo_mood.errors import WeiboMoodError
from weibo_mood.stages.labels import ids
from weibo_mood.stages.labels.desk import Desk
from weibo_mood.stages.report.moods import mood_colours, mood_names
from weibo_mood.warehouse import labelling

_OWN_NAMES = ("127.0.0.1", "localhost")
_TEXTS_PER_REPLY = 20
_FILES = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    **{f"/{name}.js": (f"{name}.js", "text/javascript") for name in ("page", "outbox", "phrases")},
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

TextId = Annotated[str, Field(pattern=ids.PATTERN)]


class Place(BaseModel):
    # A tab may outlive its server, and meet one that labels in another set.
    label_set: str
    queue: Literal["new", "review"]


class Asking(Place):
    seen: list[TextId] = []


class Action(Place):
    token: str = Field(pattern=r"^[0-9a-f-]{8,40}$")


class Answer(Action):
    id: TextId
    label: str


def create_app(desk: Desk, language: str | None = None) -> FastAPI:
    app = FastAPI(openapi_url=None)
    label_set, classes = desk.scheme.label_set, desk.scheme.classes
    # A slow first try of an answer can arrive after its retry has been undone.
    undone: set[str] = set()
    storing = Lock()

    @app.middleware("http")
    async def guard(request: Request, serve: Callable[[Request], Awaitable[Response]]) -> Response:
        if _is_own(request):
            response = await serve(request)
        else:
            refusal = "Only the labelling page may ask. Open the address that `annotate` printed."
            response = PlainTextResponse(refusal, 403)
        response.headers.update(_HEADERS)
        return response

    for failure in (WeiboMoodError, OSError):
        app.add_exception_handler(
            failure, lambda _, error: JSONResponse({"detail": str(error)}, 503)
        )

    def page_file(request: Request) -> Response:
        name, kind = _FILES[request.url.path]
        return Response(files(__package__).joinpath(name).read_bytes(), media_type=kind)

    for path in _FILES:
        app.get(path)(page_file)

    def check(place: Place) -> None:
        if place.label_set != label_set:
            raise HTTPException(
                409,
                f"This page labels in {place.label_set}, but the server now in {label_set}. "
                f"Start `weibo-mood annotate --label-set {place.label_set}`, or reload the page.",
            )

    @app.get("/api/scheme")
    def scheme() -> dict[str, Any]:
        with desk.warehouse.connect() as connection:
            total = labelling.count_by_people(connection, label_set)
        return {
            "label_set": label_set,
            "classes": classes,
            "names": {tongue: mood_names(classes, tongue) for tongue in ("zh", "en")},
            "colours": mood_colours(classes),
            "language": language,
            "total": total,
        }

    @app.post("/api/next")
    def next_texts(asking: Asking) -> list[dict[str, Any]]:
        check(asking)
        items = desk.offer(asking.queue, _TEXTS_PER_REPLY, set(map(ids.parsed, asking.seen)))
        fields = map(asdict, items)
        return [{"id": ids.written(item.pop("text_id")), **item} for item in fields]

    @app.post("/api/label")
    def label(answer: Answer) -> dict[str, bool]:
        check(answer)
        if answer.label not in classes:
            raise HTTPException(409, f"{label_set} has no class {answer.label}. Reload the page.")
        with storing:
            if answer.token in undone:
                return {"stored": False}
            given = {ids.parsed(answer.id): answer.label}
            stored = labelling.add_labels(
                desk.warehouse, label_set, given, answer.queue, answer.token
            )
        return {"stored": not stored.gone}

    @app.post("/api/undo")
    def undo(action: Action) -> dict[str, int]:
        with storing:
            undone.add(action.token)
            return {"removed": labelling.take_back(desk.warehouse, action.queue, action.token)}

    return app


def _is_own(request: Request) -> bool:
    """A foreign host name is a site that has pointed its name at this machine. The port is not
    checked, so that the page works through an SSH tunnel."""
    host = request.headers.get("host", "")
    name, _, port = host.partition(":")
    return (
        name in _OWN_NAMES
        and (port.isdigit() or not port)
        and request.headers.get("origin", f"http://{host}") == f"http://{host}"
        and request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    )
