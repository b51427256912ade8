"""A table or query of a PostgreSQL or SQLite database, copied to CSV so that it is read like any other table.

Only the command line reaches this: a web visitor never supplies SQL or an address.
"""

import csv
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from attributes.errors import InputError


def dump(address: str, table: str | None, query: str | None, target: Path) -> None:
    """`address` is a postgresql:// URL or an SQLite file. The connection is read-only."""
    import psycopg2

    if (table is None) == (query is None):
        raise InputError("Give either --table or --query for a database.")
    name = ".".join('"' + part.replace('"', '""') + '"' for part in (table or "").split("."))
    try:
        connection: Any
        if address.startswith(("postgresql://", "postgres://")):
            connection = psycopg2.connect(address)
            connection.set_session(readonly=True)
            cursor = connection.cursor("rows")  # named, so that the server sends the rows in parts
        else:
            uri = Path(address.removeprefix("sqlite:///")).resolve().as_uri()
            connection = sqlite3.connect(f"{uri}?mode=ro", uri=True)
            cursor = connection.cursor()
        with closing(connection), target.open("w", newline="", encoding="utf-8") as file:
            cursor.execute(query or f"SELECT * FROM {name}")
            rows = cursor.fetchmany(100_000)
            writer = csv.writer(file)
            writer.writerow(column[0] for column in cursor.description or ())
            while rows:
                writer.writerows(rows)
                rows = cursor.fetchmany(100_000)
    except (sqlite3.Error, psycopg2.Error) as error:
        raise InputError(f"The database refused: {' '.join(str(error).split())}") from None
