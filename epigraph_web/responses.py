"""Downloads, as several apps send them."""

from collections.abc import Iterable

from django.http import FileResponse, Http404, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from analysis.engine.stored import Stored
from analysis.text.tables import tsv_parts

TYPES = {
    "tsv": "text/tab-separated-values; charset=utf-8",
    "zip": "application/zip",
    "pdf": "application/pdf",
    "html": "text/html; charset=utf-8",
}


def attachment(name: str, parts: Iterable[bytes]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return StreamingHttpResponse(
        parts, TYPES.get(name.rpartition(".")[2], "text/plain; charset=utf-8"), headers=headers
    )


def table_of(result: Stored, name: str) -> HttpResponseBase:
    if name not in result.offered("tables"):
        raise Http404
    return attachment(f"{name}.tsv", tsv_parts(result.table(name), is_stored=True))


def file_of(result: Stored, name: str) -> HttpResponseBase:
    if name not in result.offered("files"):
        raise Http404
    return FileResponse(result.file(name).open("rb"), as_attachment=True, filename=name)
