from jinja2 import DictLoader, Environment

from analysis.pages.render import CompiledTemplates


def test_compiled_templates_are_kept_where_they_can_be_and_follow_their_source(tmp_path):
    def rendered(folder, source):
        cache = CompiledTemplates(str(folder))
        return Environment(loader=DictLoader({"page": source}), bytecode_cache=cache).get_template("page").render()

    assert rendered(tmp_path / "missing", "{{ 1 + 1 }}") == "2" and not list(tmp_path.iterdir())
    assert rendered(tmp_path, "{{ 1 + 1 }}") == "2" and len(list(tmp_path.iterdir())) == 1
    assert rendered(tmp_path, "{{ 1 + 2 }}") == "3"
