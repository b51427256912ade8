"""The process in which jobs run. It knows no database: requests come on its input and answers leave as JSON lines.

It is started ahead of the first job, so that imports cost that job nothing, and it ends with its worker.
"""

import gc
import json
import os
import queue
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from typing import Any

from analysis.engine import runner
from analysis.engine.kind import all_kinds
from analysis.engine.library import WORK
from analysis.engine.sources import Pinned
from analysis.engine.work import Progress
from attributes import allocator, memory
from attributes.errors import InputError, is_disk_full
from attributes.validation import validated
from epigraph_web.storage import Storage
from worker import DISK_FULL


def perform(request: dict[str, Any], progress: Progress) -> dict[str, Any]:
    source, folder = Pinned(Path(request["root"]), request["inputs"]), Path(request["draft"]) / "result"
    folder.mkdir(parents=True)
    tempfile.tempdir, memory.job_limit = request["draft"], request["memory"]
    for pinned in source.inputs.values():
        if "origin" in pinned:
            copy = Storage(**request["storage"]).copy(pinned["origin"], pinned["size"], folder.with_name("original"))
            pinned["path"] = str(copy)
    if request["kind"] in WORK:
        outcome = WORK[request["kind"]](request["params"], source, folder)
    else:
        kind = all_kinds()[request["kind"]]
        params = validated(kind.params, request["params"])
        outcome = {"summary": runner.run(kind, params, source, folder, progress).summary}
    for path in folder.rglob("*"):
        descriptor = os.open(path, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)
    return outcome


def answer_to(request: dict[str, Any], progress: Progress) -> dict[str, Any]:
    try:
        return {"outcome": perform(request, progress)}
    except InputError as error:
        return {"error": str(error)}
    except MemoryError:
        return {"error": "It needs more memory than the server has. Try larger bins or fewer tracks."}
    except Exception as error:
        if is_disk_full(error):
            return {"error": DISK_FULL}
        return {
            "error": "Something went wrong on our side. The server's log has the details.",
            "trace": traceback.format_exc(),
        }


def main() -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Whatever a library prints must not pass for an answer.
    requests: queue.Queue[str] = queue.Queue()
    writing = threading.Lock()

    def send(message: dict[str, Any]) -> None:
        with writing:
            answers.write(json.dumps(message) + "\n")

    def listen() -> None:
        for line in sys.stdin:
            requests.put(line)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    for kind in all_kinds().values():
        if requests.empty():
            runner.load(kind)
    gc.freeze()
    allocator.keep_freed()
    while True:
        send(
            answer_to(json.loads(requests.get()), lambda share, stage: send({"progress": float(share), "stage": stage}))
        )
        gc.collect()
        allocator.give_back()


if __name__ == "__main__":
    main()
