"""`epigraph worker`."""

import os
import warnings

import django

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "epigraph_web.settings")
    # Celery warns of root because of pickled messages. Ours are JSON.
    warnings.filterwarnings("ignore", "(?s).*superuser privileges")
    django.setup()

    from worker.tasks import start

    start()
