"""Downloads, as several apps send them."""

from collections.abc import Iterable

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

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
