"""The ASGI application: the guard, the API and the pages."""

from collections.abc import Collection
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from turnproof.report.page import ASSETS
from turnproof.server.api import (
    access,
    agents,
    authoring,
    chat,
    dialogs,
    errors,
    history,
    references,
    replays,
    restoring,
    settings,
    uploads,
    versions,
)
from turnproof.server.api.common import caller
from turnproof.server.api.guard import Guard
from turnproof.server.jobs.leases import Leases
from turnproof.server.site import Site
from turnproof.version import __version__

_PAGES = Path(__file__).parent / "static"


def create_app(site: Site, hosts: Collection[str]) -> FastAPI:
    app = FastAPI(
        title="Turnproof",
        version=__version__,
        summary="Agents, their simulations, dialogs and replays. The pages use nothing but this API.",
        # FastAPI's viewers load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses=errors.DOCUMENTED,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.site, app.state.chats = site, Leases(chat.IDLE_SECONDS)
    errors.install(app)
    app.add_middleware(Guard, database=site.database, hosts=hosts)
    # The guard checks the token; HTTPBearer only documents it.
    signed_in = [Depends(HTTPBearer(auto_error=False)), Depends(caller)]
    app.include_router(access.open_router, prefix="/api")
    for section in (
        agents,
        versions,
        restoring,
        history,
        authoring,
        chat,
        dialogs,
        uploads,
        references,
        replays,
        settings,
        access,
    ):
        app.include_router(section.router, prefix="/api", dependencies=signed_in)
    app.mount("/static/report", StaticFiles(directory=ASSETS))
    app.mount("/static", StaticFiles(directory=_PAGES))
    app.add_route("/", lambda _: FileResponse(_PAGES / "index.html"), include_in_schema=False)
    return app
