from epigraph_web.jobs.models import Job
from tests.support.people import work


def test_names_are_edited_beside_the_emissions_and_may_hold_spaces(owner, tmp_path):
    job = owner.analyse("discover", **owner.demo("discover", tmp_path))
    assert 'name="edit" value="Promoter"' in owner.browser.get(f"/jobs/{job.id}/").text
    names = ["Active promoter", "Enhancer, strong", "c", "d", "e"]
    owner.browser.post(f"/jobs/{job.id}/follow-up/", {"section": "names", "edit": names})
    work()
    labels = Job.objects.first().result().table("states").collect()["state"].to_list()
    assert labels == [f"{number}_{name}" for number, name in enumerate(names, 1)]
