"""The docs are true: their commands run, their links lead somewhere, and their references are current."""

import re
import shlex
from pathlib import Path

import pytest
import yaml

from analysis.engine.kind import all_kinds
from attributes.options import split_reference
from attributes.validation import validated
from docs import generate
from epigraph_web.cli import make_parser

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def commands_in(text, language):
    blocks = "\n".join(re.findall(rf"```{language}\n(.*?)```", text, re.S)).replace("\\\n", " ")
    return [shlex.split(line, comments=True)[1:] for line in blocks.splitlines() if line.startswith("epigraph ")]


@pytest.mark.slow
def test_the_commands_in_the_docs_run(cli, tmp_path, monkeypatch):
    """Those in `sh` blocks. The ones in `bash` blocks need a server or the reader's own files, and are only parsed."""
    monkeypatch.chdir(tmp_path)
    cli("simulate", "--out", "demo")
    used = set()
    for text in map(Path.read_text, PAGES):
        for words in commands_in(text, "sh"):
            cli(
                *(
                    name
                    for word in words
                    for name in sorted(map(str, Path().glob(word)) if "*" in word else []) or [word]
                )
            )
            used.add(words[0])
        for words in commands_in(text, "bash"):
            make_parser()[0].parse_args(words)
    assert used >= set(all_kinds())


def test_the_commands_in_the_table_of_other_tools_are_valid():
    rows = [row for row in (ROOT / "docs/peers.md").read_text().splitlines() if row.startswith("| ")][1:]
    parser = make_parser()[0]
    for row in rows:
        words = shlex.split(re.search(r"`epigraph (.*?)`", row)[1])
        arguments = vars(parser.parse_args(words))
        for word in filter(lambda word: "::" in word, words):
            split_reference(word)
        if kind := all_kinds().get(words[0]):
            given = {name: value for name, value in arguments.items() if name in kind.params.model_fields}
            from_sheet = {"tracks": ["a", "b"]} if "--samples" in words else {}
            validated(kind.params, from_sheet | given)
    assert len(rows) > 10


def test_every_command_has_help():
    parser, commands = make_parser()
    assert all(
        name in parser.format_help() and "options:" in command.format_help() for name, command in commands.items()
    )


@pytest.mark.parametrize("name", generate.PAGES)
def test_generated_references_are_current(name):
    assert (ROOT / "docs" / name).read_text() == generate.PAGES[name](), "run make docs"


def test_links_lead_somewhere_and_every_page_is_linked():
    targets = {
        (page.parent / link).resolve()
        for page in PAGES
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    }
    assert [path for path in targets if not path.exists()] == []
    assert set(PAGES[1:]) <= targets


def test_links_to_headings_lead_to_one():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    assert [
        (page.name, link, anchor)
        for page in [*PAGES, ROOT / "CHANGELOG.md"]
        for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text())
        if anchor not in anchors(page.parent / link if link else page)
    ] == []


def test_every_setting_is_documented():
    settings = set(re.findall(r'(?:env\.\w+|amount)\("(\w+)"', (ROOT / "epigraph_web/settings.py").read_text()))
    settings |= {"EPIGRAPH_DATA", "EPIGRAPH_REFERENCE_MIRROR"}  # Commands read these two without a site.
    assert settings == set(re.findall(r"`([A-Z_]{9,})`", (ROOT / "docs/server.md").read_text()))


def test_compose_publishes_only_the_site_and_has_no_default_password():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["site"]
    assert all("healthcheck" in service for name, service in services.items() if name != "password")
    assert not [
        key for service in services.values() for key in service.get("environment", ()) if key.endswith("PASSWORD")
    ]
    for name in ("site", "worker"):
        make_parser()[0].parse_args(services[name]["command"][1:])
    assert re.findall(r"^USER (\w+)", (ROOT / "Dockerfile").read_text(), re.M) == ["epigraph"]
