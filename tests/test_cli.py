"""What holds for every command: its help, its options, and where its output goes."""

import json
import re
from collections import defaultdict

import pytest
from typer.testing import CliRunner

import picodex
from picodex.cli import app
from picodex.errors import UsageError
from tests.command_lines import COMMANDS, parse, picodex_arguments
from tests.indexer.library import jsonl
from tests.indexer.services import serving
from tests.web.sites import STROKE_TRIALS, make_index

# These say in each command what they act on there; the test of options still holds their kind of value.
WORDED_BY_COMMAND = {"--format", "--limit", "--only", "--output", "--replace", "--source", "--syntax"}


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trials")
    titles = ["Budesonide for asthma", "Budesonide for children with asthma", "Budesonide for Crohn disease"]
    records = ({"id": f"t{n}", "title": f"{title}: an invented randomised trial"} for n, title in enumerate(titles))
    picodex.index(jsonl(folder / "trials.jsonl", *records), folder / "index")
    return folder


@pytest.fixture
def desk(trials, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PICODEX_INDEX", str(trials / "index"))
    monkeypatch.setenv("PICODEX_SAVED", str(tmp_path / "saved"))
    (tmp_path / "trials.jsonl").write_bytes((trials / "trials.jsonl").read_bytes())
    (tmp_path / "search.txt").write_text("exp Asthma/ or asthma.ti.")
    (tmp_path / "topics.jsonl").write_text('{"id": 1, "population": "asthma"}')
    invoke("saved", "add", "mine", "-p", "asthma")
    invoke("saved", "run", "mine")
    return tmp_path


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_parse(name):
    shown = invoke(*name.split()[1:], "-h").stdout
    examples = re.search(r"^  Examples?:\n((?:    .+\n)+)", shown, re.MULTILINE)[1].splitlines()
    for example in examples:
        (arguments,) = picodex_arguments(example)
        assert parse(arguments).startswith(name)
    assert "...\n" not in shown.partition("\nCommands:\n")[2], "a first sentence is too long for the list"
    assert all(parameter.help for parameter in COMMANDS[name].params)


def test_an_option_means_the_same_in_every_command():
    kinds, helps = defaultdict(set), defaultdict(set)
    for command in COMMANDS.values():
        for option in command.params:
            for name in filter(lambda name: name.startswith("-"), option.opts):
                kinds[name].add((tuple(option.opts), option.is_flag, option.type.name, option.envvar))
                helps[name].add((option.help, option.metavar))
    assert all(map(str.islower, kinds))  # Typer renames an option after a metavar that spells its name.
    assert {name for name, found in kinds.items() if len(found) > 1} == set()
    assert {name for name, found in helps.items() if len(found) > 1} == WORDED_BY_COMMAND


@pytest.mark.parametrize(
    "command",
    [
        "convert trials.jsonl",
        "search -p asthma",
        "similar t0",
        "strategy run search.txt",
        "saved run mine",
        "saved show mine",
    ],
)
def test_every_export_takes_its_format_from_the_ending(desk, command):
    invoke(*command.split(), "--output", "found.RIS", "--split")
    assert (desk / "found.RIS").read_text().startswith("TY  - ")
    invoke(*command.split(), "--output", "found.txt", "--format", "nbib")
    assert "TI  - Budesonide" in (desk / "found.txt").read_text()
    with pytest.raises(UsageError, match=r"Say what to write to found\.xlsx"):
        invoke(*command.split(), "--output", "found.xlsx")
    assert not (desk / "found.xlsx").exists()


@pytest.mark.parametrize(
    "command",
    ["strategy translate search.txt --to pubmed", "strategy suggest -p asthma", "saved report mine"],
)
def test_a_text_goes_to_a_file_as_it_would_to_the_screen(desk, command):
    assert invoke(*command.split(), "--output", "written.txt").stdout == ""
    assert (desk / "written.txt").read_text() == invoke(*command.split()).stdout


def test_counts_can_go_to_a_json_file(desk):
    invoke("strategy", "run", "search.txt", "--output", "counts.json")
    assert json.loads((desk / "counts.json").read_text())["ids"] == ["t0", "t1"]


@pytest.mark.parametrize(
    "command",
    [
        "convert trials.jsonl --output trials.jsonl",
        "search --topics topics.jsonl --output topics.jsonl",
        "strategy run search.txt --format ris --output search.txt",
        "strategy translate search.txt --to pubmed --output search.txt",
    ],
)
def test_no_input_is_written_over(desk, command):
    before = (desk / command.split()[-1]).read_bytes()
    with pytest.raises(UsageError, match="also an input"):
        invoke(*command.split())
    assert (desk / command.split()[-1]).read_bytes() == before


def test_a_file_name_is_not_taken_for_an_outcome(desk):
    with pytest.raises(UsageError, match=r"--output asthma\.ris"):
        invoke("search", "-p", "asthma", "-o", "asthma.ris")


@pytest.mark.parametrize("command", ["search", "strategy suggest", "saved add slip"])
def test_a_file_name_is_not_taken_for_a_question(desk, command):
    with pytest.raises(UsageError, match="not a question"):
        invoke(*command.split(), "search.txt")


def test_seeds_too_long_for_a_file_name_are_still_seeds(desk):
    (desk / "draft.txt").touch()
    invoke("strategy", "suggest", "asthma", "--seeds", "t0," * 200, "--output", "draft.txt")
    assert "exp Asthma/" in (desk / "draft.txt").read_text()


@pytest.mark.parametrize("format", ["table", "ris"])
def test_a_list_says_how_many_of_its_records_are_partial_matches(desk, format):
    search = ("search", "-p", "asthma", "-i", "budesonide", "--format", format)
    assert "has 2 of the 2 matches, and 1 partial" in invoke(*search).output
    assert "partial" not in invoke(*search, "--all").output


@pytest.mark.parametrize("ending", ["jsonl", "trec"])
def test_a_file_holds_every_match_unless_a_limit_is_given(desk, ending):
    search = ("search", "-p", "stroke", "--index", make_index(str(desk / "strokes")))
    assert len(invoke(*search, "--format", ending).stdout.splitlines()) == 20
    for options, lines in (((), STROKE_TRIALS), (("--limit", 3), 3)):
        invoke(*search, "--output", f"found.{ending}", *options)
        assert len((desk / f"found.{ending}").read_text().splitlines()) == lines


def test_a_saved_search_keeps_every_option_of_a_search(desk):
    invoke("saved", "add", "narrow", "-p", "MS", "--read", "MS=D008946", "--age", "child", "--min-sample-size", 50)
    question = json.loads(invoke("saved", "run", "narrow", "--format", "json").stdout)["search"]["question"]
    assert (question["readings"], question["ages"], question["min_sample_size"]) == ({"MS": "D008946"}, ["child"], 50)


def test_only_the_command_line_names_its_options_in_a_strategys_warnings(desk):
    assert "Add --predicted" in invoke("strategy", "run", "search.txt").stderr
    assert "Add --predicted" not in invoke("strategy", "run", "search.txt", "--predicted").stderr
    (warning,) = json.loads(invoke("strategy", "run", "search.txt", "--format", "json").stdout)["warnings"]
    assert "predicted headings" in warning
    assert "--" not in warning


def test_annotate_reads_and_names_things_as_index_does(desk):
    (desk / "czech.ris").write_text("TY  - JOUR\nTI  - Léčba astmatu\nER  - \n", "cp1250")
    chosen = ("--encoding", "cp1250", "--model", "bundled", "--vocabulary", "bundled", "--format", "jsonl")
    assert json.loads(invoke("annotate", "czech.ris", *chosen).stdout)["text"].startswith("Léčba astmatu")


def test_a_refresh_takes_no_files(desk):
    with pytest.raises(UsageError, match="reads no files"):
        invoke("index", "trials.jsonl", "--refresh")


def test_sync_takes_a_mirror_from_the_environment_and_goes_on_with_a_whole_service(tmp_path, monkeypatch):
    sync = ("sync", "ctgov", "--quiet", "--index", tmp_path / "new")
    with serving() as services:
        monkeypatch.setenv("PICODEX_CTGOV_URL", services.url)
        services.studies = {"NCT00000001": ("An invented asthma study", "2020-01-01")}
        invoke(*sync, "--everything")
        at_first = len(services.asked("/studies"))
        assert invoke(*sync).stderr == ""
    assert 0 < at_first < len(services.asked("/studies"))
