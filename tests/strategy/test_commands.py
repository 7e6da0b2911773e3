import json

import pytest
from typer.testing import CliRunner

from picodex.api.strategies import seed_ids, strategy_text
from picodex.cli import app
from picodex.errors import PicodexError, UsageError
from picodex.formats.fields.identifiers import as_pmid
from picodex.formats.mapping.provenance import linked_pmid

STRATEGY = "1. exp Asthma/\n2. asthma.ti.\n3. 1 or 2\n"


@pytest.fixture
def picodex(shelf_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "search.txt").write_text(STRATEGY)
    environment = {"PICODEX_INDEX": str(shelf_folder), "PICODEX_SAVED": str(tmp_path / "saved")}
    return lambda *arguments: CliRunner().invoke(app, arguments, env=environment, catch_exceptions=False)


def test_the_installed_command_gives_the_fixed_json_and_refuses_with_a_line(run, shelf_folder):
    done = run("strategy", "run", "-", "--format", "json", "--index", shelf_folder, input=STRATEGY)
    result = json.loads(done.stdout)
    assert result["lines"][0] == {"number": 1, "text": "exp Asthma/", "count": 3}
    assert (result["count"], result["ids"]) == (4, ["asthma", "fresh", "mice", "status"])
    assert result["warnings"][0].startswith("6 of 11 records have no MeSH headings")
    refused = run("strategy", "run", "-", "--index", shelf_folder, input="a.tw.\n1 or 3")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "line 2, column 6" in refused.stderr


def test_run_shows_the_syntax_and_exports_any_line(picodex, tmp_path):
    shown = picodex("strategy", "run", "search.txt", "--predicted").stdout
    assert "Ovid MEDLINE syntax" in shown
    assert "   1     5      +2  exp Asthma/" in shown
    picodex("strategy", "run", "search.txt", "--line", "2", "--output", "two.ris")
    assert (tmp_path / "two.ris").read_text().count("TY  - ") == 2
    with pytest.raises(UsageError, match="also an input"):
        picodex("strategy", "run", "search.txt", "--format", "ris", "--output", "search.txt")


def test_check_translate_suggest_and_filters(picodex):
    assert "Seeds found: 1 of the 2" in picodex("strategy", "check", "search.txt", "--seeds", "mice,attack").stdout
    assert picodex("strategy", "translate", "search.txt", "--to", "pubmed").stdout.startswith('#1 "Asthma"[mh]\n')
    other = picodex("strategy", "translate", "search.txt", "--to", "ovid-embase")
    assert (other.stdout.splitlines()[0], "Nothing changed" in other.stderr) == ("1. exp asthma/", False)
    assert picodex("strategy", "suggest", "-p", "asthma", "--syntax", "wos").stdout.startswith("#1 TS=(asthma")
    assert "exp Budesonide/" in picodex("strategy", "suggest", "-p", "asthma", "-i", "budesonide").stdout
    assert picodex("strategy", "filters").stdout.count("Lefebvre") == 2


def test_an_embase_history_is_never_taken_for_medline_in_silence(picodex, tmp_path):
    (tmp_path / "embase.txt").write_text(f"Database: Embase <1974 to 2024 May 01>\n{STRATEGY}")
    for command, *options in (["run"], ["check"], ["translate", "--to", "pubmed"]):
        assert "Emtree headings are not MeSH" in picodex("strategy", command, "embase.txt", *options).output


def test_a_saved_search_from_adding_to_reporting(picodex, tmp_path):
    picodex("saved", "add", "mine", "--strategy", "search.txt")
    picodex("saved", "add", "pico", "-p", "asthma")
    assert picodex("saved", "run", "mine", "--new", "--format", "jsonl").stdout.count("\n") == 4
    assert picodex("saved", "run", "mine", "--new", "--format", "jsonl").stdout == ""
    assert picodex("saved", "show", "mine", "--run", "1", "--new", "--format", "jsonl").stdout.count("\n") == 4
    assert picodex("saved", "show", "mine", "--run", "2", "--new", "--format", "jsonl").stdout == ""
    assert picodex("saved", "show", "mine", "--run", "2", "--format", "jsonl").stdout.count("\n") == 4
    assert "0 added, 0 dropped, 4 in both" in picodex("saved", "compare", "mine").stdout
    assert [row["runs"] for row in json.loads(picodex("saved", "list", "--format", "json").stdout)] == [2, 0]
    assert picodex("saved", "report", "mine").stdout.startswith("# Search report: mine")
    picodex("saved", "run", "pico", "--new", "--output", "new.ris")
    with pytest.raises(UsageError, match="earlier delivery"):
        picodex("saved", "run", "pico", "--new", "--output", "new.ris")


@pytest.mark.parametrize(
    "content",
    [
        "123\n456\n",
        "\ufeffPMID\r\n123\r\n\r\n456",
        "PMID: 123, PMID: 456",
        "123; 456",
        "https://pubmed.ncbi.nlm.nih.gov/123/\n456",
        "PMID- 123\nTI  - One\n\nPMID- 456\nTI  - Two\n",
        '{"id":"123","title":"One"}\n{"id":"456","title":"Two"}\n',
        "PMID,Title\n123,One\n456,Two\n",
    ],
)
def test_seeds_in_a_file(tmp_path, content):
    (tmp_path / "seeds").write_bytes(content.encode())
    assert [as_pmid(name) or linked_pmid(name) for name in seed_ids([str(tmp_path / "seeds")])] == ["123", "456"]


def test_files_that_cannot_be_read_name_the_cause(tmp_path):
    with pytest.raises(PicodexError, match="cannot be read"):
        seed_ids([str(tmp_path / "seeds.txt")])
    for content, cause in (
        (b"PK\x03\x04word", "not plain text"),
        (rb"{\rtf1\ansi asthma.tw.}", "not plain text"),
        ("a.tw.\nSj\ufffdgren.tw.".encode(), "line 2: a character cannot be read"),
    ):
        (tmp_path / "search").write_bytes(content)
        with pytest.raises(UsageError, match=cause):
            strategy_text(tmp_path / "search")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_as_word_and_notepad_save_them(tmp_path, encoding):
    text = "1. Sjögren*.tw.\n2. “dry eye”.tw.\n3. or/1–2\n"
    (tmp_path / "search.txt").write_text(text, encoding, newline="\r\n")
    (tmp_path / "seeds.txt").write_text("PMID\xa0123\n456\n", encoding, newline="\r\n")
    assert strategy_text(tmp_path / "search.txt") == text
    assert [as_pmid(name) or linked_pmid(name) for name in seed_ids([str(tmp_path / "seeds.txt")])] == ["123", "456"]
