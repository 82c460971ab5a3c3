"""The review's server. It answers only the page that it has served, and only on this machine."""

import secrets
import threading
from typing import Any, Literal, TypeVar

from flask import Blueprint, Flask, Response, abort, redirect, request
from pydantic import NonNegativeInt, ValidationError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from privlens.core.errors import PrivlensError, in_one_line
from privlens.review.editing import Edit, Editing
from privlens.review.lessons import Lessons
from privlens.review.pictures import SIDES, Pictures
from privlens.review.session import Item, Outdated, Session
from privlens.review.views import FOLDER, Views
from privlens.review.writing import Writing
from privlens.scanning.output import cards
from privlens.scanning.output.terminal import printable
from privlens.settings.sections import Section
from privlens.sharing.record import State

LOOPBACK = "127.0.0.1"
LARGEST_REQUEST = 2_000_000
FILES = {
    path.name: path
    for path in (
        *FOLDER.glob("*.js"),
        *FOLDER.glob("*.css"),
        cards.FOLDER / "cards.js",
        cards.FOLDER / "cards.css",
    )
}
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; "
        "style-src 'self' 'unsafe-inline'; frame-ancestors 'none'; base-uri 'none'; "
        "form-action 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
USED_TICKET = (
    "This address works once, and has been used. If not by you, stop `privlens review` now, and "
    "start it with --no-browser. Otherwise open the address that it has printed"
)
Body = TypeVar("Body", bound=Section)


class Decisions(Section):
    seen: dict[NonNegativeInt, str]  # by the photos' ids
    decision: State


class Lesson(Section):
    verdict: Literal["private", "public"]


def application(
    session: Session, lessons: Lessons, writing: Writing, token: str, ticket: str | None
) -> Flask:
    """Every address starts with the `token`. A cookie would also go to other ports' servers.
    The `ticket` leads to the token, once."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    app.register_blueprint(_routes(session, lessons, writing), url_prefix=f"/{token}")
    uses_of_ticket = threading.Semaphore(1)

    @app.before_request
    def refuse_strangers() -> Any:
        # Any website can make its own name lead to this machine, and any can send requests to it.
        host, port = request.headers.get("Host"), request.environ["SERVER_PORT"]
        if host not in (f"{LOOPBACK}:{port}", f"localhost:{port}"):
            abort(403, "This server answers only at the address that it has printed")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "This server answers only its own page")
        given = request.path.split("/")[1].encode(errors="replace")
        if secrets.compare_digest(given, token.encode()):
            return None
        if ticket and secrets.compare_digest(given, ticket.encode()):
            if uses_of_ticket.acquire(blocking=False):
                return redirect(f"/{token}/")
            abort(403, USED_TICKET)
        abort(403, "Open the address that `privlens review` has printed. Each start has a new one")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Any:
        if isinstance(error, RequestEntityTooLarge):
            error.description = f"The request is larger than the limit of {LARGEST_REQUEST:,} bytes"
        if "text/html" in request.headers.get("Accept", ""):  # as from an old tab, loaded again
            return Response(f"{error.description}.", error.code, mimetype="text/plain")
        return {"error": error.description}, error.code

    @app.errorhandler(PrivlensError)
    @app.errorhandler(OSError)
    def failed(error: Exception) -> Any:
        status = 409 if isinstance(error, Outdated) else 500 if isinstance(error, OSError) else 422
        return {"error": printable(in_one_line(error))}, status

    return app


def _routes(session: Session, lessons: Lessons, writing: Writing) -> Blueprint:
    routes = Blueprint("review", __name__)
    editing = Editing(session)
    pictures = Pictures(session)
    views = Views(session, editing, lessons, writing)

    def item(number: int) -> Item:
        return session.items[number] if number < len(session.items) else abort(404, "No such photo")

    @routes.get("/")
    def page() -> str:
        return views.page()

    @routes.get("/files/<name>")
    def file(name: str) -> Response:
        path = FILES.get(name) or abort(404, "No such file")
        return Response(
            path.read_bytes(), mimetype="text/css" if path.suffix == ".css" else "text/javascript"
        )

    @routes.get("/changes/<int:since>")
    def changes(since: int) -> Any:
        return views.changes(since)

    @routes.get("/photos/<int:number>")
    def detail(number: int) -> Any:
        return views.detail(item(number))

    @routes.get("/photos/<int:number>/<any(original, copy, there):which>")
    def picture(number: int, which: Any) -> Response:
        size: Any = request.args.get("size", "large")
        if size not in SIDES:
            abort(404, "No such size")
        return Response(pictures.jpeg(item(number), which, size), mimetype="image/jpeg")

    @routes.post("/photos/<int:number>/edits")
    def edit(number: int) -> Any:
        selected = editing.edit(item(number), _body(Edit))
        return views.detail(item(number)) | {"selected": selected}

    @routes.post("/photos/<int:number>/lesson")
    def teach(number: int) -> Any:
        lessons.teach(item(number), _body(Lesson).verdict)
        return {}

    @routes.post("/lesson/undo")
    def undo_lesson() -> Any:
        _body(Section)
        lessons.undo()
        return {}

    @routes.post("/decisions")
    def decide() -> Any:
        body = _body(Decisions)
        seen = [(item(number), version) for number, version in body.seen.items()]
        editing.decide(seen, body.decision)
        with session.lock:
            return {"photos": [views.photo(each) for each, _ in seen]}

    @routes.post("/write")
    def write() -> Any:
        _body(Section)
        writing.start()
        return {}

    return routes


def _body(model: type[Body]) -> Body:
    if not request.is_json:
        abort(415, "The request must be JSON")
    try:
        return model.model_validate_json(request.get_data())
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))[:100] or "its body"
        abort(400, f"The request is malformed: {place}: {problem['msg']}")
