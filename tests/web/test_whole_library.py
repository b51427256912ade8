"""Without chosen features, `characterize` tests the library."""

from epigraph_web.jobs.models import Job
from tests.support.places import World
from tests.support.running import write_rows


def test_the_default_is_every_visible_track_on_the_regions_genome(owner, other, tmp_path):
    world = World(0, 3, 20_000_000)

    def upload(person, name, genome="hg19"):
        return person.upload(write_rows(tmp_path / f"{name}.bed", world.frame(world.scattered(200))), genome=genome)[
            "id"
        ]

    regions, mask = upload(owner, "mine"), upload(owner, "mask")
    upload(owner, "own"), upload(owner, "mouse", "mm10"), upload(other, "private")
    other.call("patch", f"attributes/{upload(other, 'offered')}", {"offered": True})
    by_api = owner.analyse("characterize", regions=regions, exclude=mask)
    owner.submit("/new/characterize/", regions=regions, exclude=mask)
    for job in (by_api, Job.objects.filter(kind="characterize").exclude(pk=by_api.pk).get()):
        assert job.result().parameters["features"] == ["offered", "own"]
    assert "/new/characterize/" in owner.follow_up(by_api, "which_other_regions_are_like_these_")
