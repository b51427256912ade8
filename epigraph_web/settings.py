"""Everything an operator can set comes from the environment; docs/server.md lists it."""

import hashlib
import math
from contextlib import suppress
from datetime import timedelta
from urllib.parse import urlsplit

import environ

from analysis.pages import assets
from attributes import memory, references
from attributes.errors import InputError, shown
from epigraph_web import data_folder
from epigraph_web.storage import Storage

env = environ.Env()
GB = 2**30


def amount(name: str, default: float) -> float:
    with suppress(ValueError):
        if 0 <= (value := env.float(name, default)) < math.inf:
            return value
    raise InputError(f"{name} must be a number, and not negative. It is {shown(env.str(name))}.")


DATA = data_folder.prepare(references.data_folder())
STORAGE = Storage.named(env.list("EPIGRAPH_FOLDERS", default=[]), DATA.root)
PUBLIC_URL = env.str("EPIGRAPH_URL", "").rstrip("/")
OPEN_SIGN_UP = env.bool("EPIGRAPH_SIGN_UP", False)
UPLOAD_BYTES = int(amount("EPIGRAPH_UPLOAD_GB", 20) * GB)
QUOTA_BYTES = int(amount("EPIGRAPH_QUOTA_GB", 50) * GB)
RUNNING_JOBS = int(amount("EPIGRAPH_RUNNING_JOBS", 2))
QUEUED_JOBS = int(amount("EPIGRAPH_QUEUED_JOBS", 1000))
JOB_SECONDS = amount("EPIGRAPH_JOB_MINUTES", 240) * 60
ASKED_JOB_BYTES = int(amount("EPIGRAPH_JOB_MEMORY_GB", 0) * GB)
# A worker's slots together stay within the machine's memory: they share it, or else there are fewer of them.
WORKER_SLOTS = max(min(int(amount("EPIGRAPH_WORKER_SLOTS", 2)), memory.usable() // max(ASKED_JOB_BYTES, 1)), 1)
JOB_BYTES = ASKED_JOB_BYTES or memory.usable() // WORKER_SLOTS
STALE_SECONDS = amount("EPIGRAPH_STALE_SECONDS", 30)
ALIVE_FILE = env.str("EPIGRAPH_ALIVE_FILE", "")
REDIS_URL = env.str("REDIS_URL", "")
SECRET_KEY = env.str("EPIGRAPH_SECRET_KEY", "") or (DATA / "secret_key").read_text("ascii")

if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db("DATABASE_URL") | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
else:
    SQLITE = {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": "PRAGMA journal_mode=WAL"}
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": DATA / "db.sqlite3",
            "OPTIONS": SQLITE,
            "CONN_MAX_AGE": None,
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *filter(None, [urlsplit(PUBLIC_URL).hostname, *env.list("EPIGRAPH_HOSTS", default=[])]),
]
PROXIES = env.list("EPIGRAPH_PROXIES", default=["127.0.0.1", "::1"]) if PUBLIC_URL else []
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
HTTPS = PUBLIC_URL.startswith("https://")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = HTTPS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SECURE_HSTS_SECONDS = 30 * 24 * 3600 if HTTPS else 0
# Browsers share cookies between ports, so two sites on one machine need names of their own.
SESSION_COOKIE_NAME = "epigraph_" + hashlib.sha256(str(DATA.root).encode()).hexdigest()[:8]

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "epigraph_web.accounts",
    "epigraph_web.library",
    "epigraph_web.jobs",
    "epigraph_web.projects",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "epigraph_web.middleware.Guard",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "epigraph_web.admission.Admission",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
    "epigraph_web.once.Once",
]
ROOT_URLCONF = "epigraph_web.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [assets.TEMPLATES],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [assets.STATIC, ("plotly", assets.plotly_folder())]
WHITENOISE_USE_FINDERS = True
FILE_UPLOAD_TEMP_DIR = DATA.tmp
FILE_UPLOAD_HANDLERS = ["epigraph_web.admission.Files"]
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
DATA_UPLOAD_MAX_NUMBER_FILES = 500

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL, LOGIN_REDIRECT_URL, LOGOUT_REDIRECT_URL = "sign-in", "home", "sign-in"
AXES_FAILURE_LIMIT = "epigraph_web.accounts.pauses.allowed_failures"
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_VERBOSE = False

TIME_ZONE = "UTC"
USE_I18N = False
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        **{name: {"level": env.str("EPIGRAPH_LOG_LEVEL", "INFO")} for name in ("epigraph_web", "worker")},
    },
}
