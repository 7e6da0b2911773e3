"""The manual, held to the product.

Each page's code blocks run in order, in a folder of invented records and against loopback stand-ins. A fence's second
word may name a file to save the block in, or be `output` for lines that the commands before it must have printed.
"""

import gzip
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

import picodex
from tests.command_lines import COMMANDS, command_of, parse, picodex_arguments
from tests.indexer.library import article, pubmed, ris
from tests.indexer.services import TODAY, serving

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"]

# These need another machine, an installation or hours. Their command lines are still parsed.
NOT_RUN = re.compile(r"example\.org|docker|make gpu|picodex train|pip |benchmarks|scripts/")
SHELL = ("", "sh", "bash")
SERVED_AT = "http://127.0.0.1:8000/"

MESH = {
    "desc": """<DescriptorRecordSet><DescriptorRecord><DescriptorUI>D006973</DescriptorUI>
        <DescriptorName><String>Hypertension</String></DescriptorName>
        <TreeNumberList><TreeNumber>C14.907.489</TreeNumber></TreeNumberList></DescriptorRecord></DescriptorRecordSet>""",
    "supp": """<SupplementalRecordSet><SupplementalRecord><SupplementalRecordUI>C000999002</SupplementalRecordUI>
        <SupplementalRecordName><String>inventopril</String></SupplementalRecordName>
        </SupplementalRecord></SupplementalRecordSet>""",
}


def each(pages):
    return pytest.mark.parametrize("page", sorted(pages), ids=lambda page: str(page.relative_to(ROOT)))


def tokens(page):
    for token in MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8")):
        yield token
        yield from token.children or ()


def blocks(page):
    """Each code block's language, the fence's second word, and its text."""
    for token in tokens(page):
        if token.type in ("fence", "code_block"):
            language, _, mark = token.info.partition(" ")
            yield language, mark, token.content.replace("\\\n", " ")


def is_run(language, mark, text):
    if language in SHELL:
        return bool(re.search(r"(?:^|\| )(?:picodex|curl) ", text, re.MULTILINE)) and not NOT_RUN.search(text)
    return bool(mark) or language in ("python", "cron")


def calls(page):
    """The arguments of each call of picodex in a code block."""
    for language, _, text in blocks(page):
        for line in text.splitlines() if language in (*SHELL, "cron", "ini") else ():
            if "picodex " in line:
                yield from picodex_arguments(line.removeprefix("ExecStart="))


def spans(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]


def mentions(page):
    """The command and the further words of each code span that begins with a command."""
    for words in map(str.split, spans(page)):
        if words[:1] == ["picodex"] or (words and f"picodex {words[0]}" in COMMANDS):
            yield command_of(words[words[0] == "picodex" :])


def options_of(*names):
    return {"--help", *(flag for n in names for p in COMMANDS[n].params for flag in (*p.opts, *p.secondary_opts))}


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """What a reader has: an installed clone, the files that the manual names, and an index of the examples."""
    folder = tmp_path_factory.mktemp("clone")
    shutil.copytree(ROOT / "examples", folder / "examples")
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy2(ROOT / name, folder)
    for name in (".venv/bin", "venv/bin", "exports"):
        (folder / name).mkdir(parents=True)
    for name in (".venv/bin/python", ".venv/bin/picodex", "venv/bin/picodex"):
        (folder / name).symlink_to(Path(sys.executable).with_name(Path(name).name))
    for name in (".venv/bin/activate", ".venv/installed"):
        (folder / name).touch()
    (folder / "my-model").symlink_to(ROOT / "picodex/data/annotator")
    (folder / "mesh-2027").symlink_to(ROOT / "picodex/data/vocabulary")

    title, other = "Atenolol for hypertension: an invented trial", "Budesonide for asthma: an invented trial"
    papers = article(12345678, title, doi="10.1000/shared"), article(12345679, other, doi="10.1000/example")
    picodex.convert(pubmed(folder / "exports/pubmed.xml", *papers), output=folder / "pubmed.nbib")
    embase = ris(
        folder / "embase.ris", {"TI": title, "DO": "10.1000/shared", "DB": "Embase"}, {"TI": "Invented", "DB": "Embase"}
    )
    for name in ("embase.csv", "central.csv", "search-3.csv"):
        picodex.convert(embase, output=folder / name)
    (folder / "export.ris.gz").write_bytes(gzip.compress(embase.read_bytes()))
    (folder / "search.txt").write_text("1. exp Hypertension/ or hypertension.tw.\n2. atenolol.tw.\n3. 1 and 2\n")
    picodex.index(folder / "examples/trials.jsonl", folder / "picodex-index")
    return folder


@pytest.fixture(scope="module")
def mirrors():
    with serving() as services:
        titles = {1: "asthma and budesonide, invented", 2: "hypertension and atenolol, invented"}
        services.articles = {pmid: {"title": title, "edat": TODAY, "mdat": TODAY} for pmid, title in titles.items()}
        services.studies = {"NCT00000001": ("An invented asthma study", TODAY)}
        services.files = {f"/MESH_FILES/xmlmesh/{kind}{TODAY[:4]}.xml": xml.encode() for kind, xml in MESH.items()}
        yield {f"PICODEX_{name}_URL": services.url for name in ("PUBMED", "EUTILS", "CTGOV", "MESH")}


class Reader:
    """Follows one page in a folder of their own."""

    def __init__(self, folder, mirrors, servers):
        self.folder, self.servers, self.address, self.printed = folder, servers, None, ""
        (folder / ".curlrc").write_text("fail\nsilent\nshow-error\n")
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self.environment = {"PATH": path, "HOME": str(folder), "LANG": "C.UTF-8", "HF_HUB_OFFLINE": "1", **mirrors}

    def follow(self, language, mark, text):
        text = text.replace("/srv/picodex", str(self.folder))
        if mark == "output":
            for line in text.splitlines():
                assert line.strip().removesuffix("...") in self.printed
        elif mark:
            (self.folder / mark).write_text(text)
        elif language == "python":
            self.run(sys.executable, "-c", text)
        elif language == "cron":
            self.crontab(text)
        else:
            for line in text.splitlines():
                self.type(line)

    def type(self, line):
        if line.startswith("picodex serve"):
            self.address = self.servers.enter_context(self.serving(*picodex_arguments(line)))
        elif line != "make test":
            self.run("bash", "-o", "pipefail", "-c", line.replace(SERVED_AT, self.address) if "curl" in line else line)

    def crontab(self, text):
        for line in text.splitlines():
            if setting := re.fullmatch(r"(\w+)=(.*)", line):
                self.environment[setting[1]] = setting[2]
            else:
                assert not re.search(r"(?<!\\)%", line), "cron ends a command at a bare %"
                self.run("/bin/sh", "-c", line.split(maxsplit=5)[5].replace(r"\%", "%"))

    def run(self, *command):
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"
        self.printed += done.stdout + done.stderr

    @contextmanager
    def serving(self, arguments):
        command = ["picodex", *arguments, "--port", "0"]
        with subprocess.Popen(
            command, cwd=self.folder, env=self.environment, stderr=subprocess.PIPE, text=True
        ) as server:
            try:
                ready = server.stderr.readline()
                assert ready.startswith("Serving at "), ready
                yield ready.split()[2]
            finally:
                server.terminate()


@each([page for page in PAGES if any(is_run(*block) for block in blocks(page))])
def test_the_code_blocks_run(page, clone, mirrors, tmp_path):
    folder = shutil.copytree(clone, tmp_path / "clone", symlinks=True)
    if page.name in ("README.md", "librarians-guide.md"):  # They start from nothing.
        shutil.rmtree(folder / "picodex-index")
    with ExitStack() as servers:
        reader = Reader(folder, mirrors, servers)
        for block in blocks(page):
            if is_run(*block):
                reader.follow(*block)


@each(PAGES)
def test_every_command_and_option_that_a_page_names_exists(page):
    for arguments in calls(page):
        parse(arguments)
    for name, words in mentions(page):
        if words and hasattr(COMMANDS[name], "commands"):
            assert not re.fullmatch("[a-z][a-z-]+", words[0]), f"{name} has no command {words[0]}"
        assert {word for word in words if word.startswith("--")} <= options_of(name), (name, words)
    tools = "".join(path.read_text() for top in ("benchmarks", "scripts") for path in (ROOT / top).rglob("*.py"))
    for option in (span.split()[0] for span in spans(page) if re.match("--[a-z]", span)):
        assert option in options_of(*COMMANDS) or f'"{option}"' in tools


@each(PAGES)
def test_every_file_script_and_make_target_that_a_page_names_exists(page):
    code = "\n".join([*spans(page), *(text for language, _, text in blocks(page) if language in SHELL)])
    for path in re.findall(r"(?<![\w/.-])(?:benchmarks|scripts|tests|docker|examples|picodex|\.ci)/\w[\w./-]*", code):
        assert (ROOT / path).exists() or path == "picodex/saved", path
    for module in re.findall(r"python -m (benchmarks[\w.]*)", code):
        path = ROOT.joinpath(*module.split("."))
        assert path.with_suffix(".py").exists() or (path / "__main__.py").exists(), module
    for target in re.findall(r"^make ([\w-]+)", code, re.MULTILINE):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()


def test_every_command_is_in_the_manual():
    named = {name for page in PAGES for name, _ in (*mentions(page), *map(command_of, calls(page)))}
    assert set(COMMANDS) - named <= {"picodex"}


def links(page):
    targets = (token.attrGet("href") or token.attrGet("src") for token in tokens(page))
    for target in map(urlsplit, filter(None, targets)):
        if not target.scheme:
            yield (page.parent / unquote(target.path)).resolve() if target.path else page, target.fragment


def anchors(page):
    """As GitHub makes them."""
    listed = list(tokens(page))
    headings = (listed[n + 1].content for n, token in enumerate(listed) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each(PAGES)
def test_links_resolve(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


def test_the_readme_links_to_every_page():
    assert set(ROOT.resolve().glob("docs/*.md")) <= {file for file, _ in links(ROOT / "README.md")}


def test_the_python_reference_has_every_public_name():
    assert set(picodex.__all__) <= {span.partition("(")[0] for span in spans(ROOT / "docs/python.md")}


@pytest.mark.parametrize("page", ["architecture.md", "papers.md"])
def test_every_module_that_the_maps_name_exists(page):
    modules = [path.as_posix() for top in ("picodex", "benchmarks", "tests") for path in (ROOT / top).rglob("*.py")]
    for name in (span for span in spans(ROOT / "docs" / page) if span.endswith(".py")):
        assert any(module.endswith(f"/{name}") for module in modules), name
