"""A project holds no data of its own. Each track and result in it stays its owner's."""

from typing import Any, Self
from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse

from epigraph_web.labels import told_apart

EXPERIMENT = UUID("5e0a7c1e-0000-4000-8000-000000000001")
"""The project of the simulated experiment, which `serve --demo` makes."""


class ProjectSet(models.QuerySet["Project"]):
    def visible_to(self, user: User) -> Self:
        """A deactivated owner's projects are closed to their members."""
        joined = Project.members.through.objects.filter(user=user).values("project")
        return self.filter(models.Q(owner=user) | models.Q(pk__in=joined, owner__is_active=True))

    def listed_for(self, user: User) -> Self:
        """Also the simulated experiment. Its page shows others only what they could open without it."""
        return self.filter(models.Q(pk__in=Project.objects.visible_to(user)) | models.Q(pk=EXPERIMENT))


class Project(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    description = models.TextField(blank=True)
    members = models.ManyToManyField(User, related_name="+", help_text="The colleagues with whom it is shared.")
    tracks = models.ManyToManyField("library.Entry", related_name="projects")
    results = models.ManyToManyField("jobs.Job", related_name="projects")
    created = models.DateTimeField(auto_now_add=True)

    objects = ProjectSet.as_manager()

    class Meta:
        ordering = ["name", "created"]
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_project_of_a_name")]

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.id])

    @property
    def is_experiment(self) -> bool:
        return self.pk == EXPERIMENT


def project_labels(user: User) -> dict[str, str]:
    """By id, the projects that a user is in. A colleague's carries their name, so no two look the same."""
    rows = Project.objects.visible_to(user).values_list("id", "name", "owner__username")
    labels = {str(key): name if owner == user.username else f"{name} ({owner}’s)" for key, name, owner in rows}
    return told_apart(labels, lambda key: [])


def placing(user: User, holding: models.QuerySet[Project]) -> dict[str, Any]:
    """For the page of a track or a result: the user's projects that hold it, and their others."""
    labels, held = project_labels(user), set(map(str, holding.values_list("id", flat=True)))
    return {
        "in_projects": {key: label for key, label in labels.items() if key in held},
        "other_projects": {key: label for key, label in labels.items() if key not in held},
    }
