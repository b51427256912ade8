"""The Celery application: on Redis if there is one, and otherwise on files in the data folder."""

import logging

from celery import Celery
from django.conf import settings
from kombu.exceptions import KombuError

log = logging.getLogger(__name__)

TASK = "epigraph.run"

app = Celery("epigraph", set_as_current=False, fixups=[])
app.conf.update(
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)
if settings.REDIS_URL:
    QUICK = {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 5}
    app.conf.update(broker_url=settings.REDIS_URL, broker_transport_options=QUICK, worker_prefetch_multiplier=1)
else:
    FOLDERS = dict.fromkeys(("data_folder_in", "data_folder_out"), str(settings.DATA.broker))
    OPTIONS = FOLDERS | {"control_folder": str(settings.DATA.broker / "control"), "polling_interval": 0.03}
    # With a prefetch limit, this transport rests for seconds once it is reached.
    app.conf.update(
        broker_url="filesystem://localhost//",
        broker_transport="epigraph_web.jobs.transport:Transport",
        broker_transport_options=OPTIONS,
        worker_prefetch_multiplier=0,
    )


def announce(job_id: object) -> None:
    """Wake a worker. If the broker is away, the job is only later: workers also look for old queued rows."""
    try:
        app.send_task(TASK)
    except (KombuError, OSError) as error:
        log.warning("job %s: the broker is away (%s); a worker will find it", job_id, error)
