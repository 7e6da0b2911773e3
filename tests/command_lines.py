"""Checking a written command line against the real commands, without running it."""

import shlex
from itertools import groupby
from pathlib import PurePath

import typer

from picodex.cli import app


def _named(name, command):
    yield name, command
    for own, member in getattr(command, "commands", {}).items():
        yield from _named(f"{name} {own}", member)


COMMANDS = dict(_named("picodex", typer.main.get_command(app)))


def picodex_arguments(line):
    """The arguments of each call of picodex in a line of shell, cron or a systemd unit."""
    words = shlex.shlex(line, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    for _, command in groupby(words, key=lambda word: word in ("|", "||", "&&", ";", ">", ">>")):
        command = list(command)
        names = [PurePath(word).name for word in command]
        if "picodex" in names[:-1]:
            yield command[names.index("picodex") + 1 :]


def command_of(arguments):
    """The name of the command that the arguments choose, and its own arguments."""
    name, rest = "picodex", list(arguments)
    while rest and f"{name} {rest[0]}" in COMMANDS:
        name = f"{name} {rest.pop(0)}"
    return name, rest


def parse(arguments):
    """The command's name. It raises what the command line would report."""
    name, rest = command_of(arguments)
    assert not hasattr(COMMANDS[name], "commands"), f"{name} has no command {rest[:1]}"
    COMMANDS[name].make_context(name, rest)
    return name
