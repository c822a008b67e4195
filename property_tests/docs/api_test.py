"""docs/api.md lists every public name of the library and the reference, and every command and flag of the program.

The environment variable LOCKSTEP names the program.
"""

import os
import re
import subprocess
import unittest
from collections.abc import Iterable

from declarations import Declaration, declarations
from pages import ROOT

PAGE = (ROOT / "docs/api.md").read_text()
SECTION_OF_NAMESPACE = {
    "lockstep": "The library",
    "lockstep::determinism": "The library",
    "lockstep_cub": "CUB's signatures",
    "lockstep::reference": "The reference",
}


def linked_rows(page: str, title: str) -> list[list[str]]:
    """The cells of each line of a section's tables that links to a page."""
    section = page.partition(f"\n## {title}\n")[2].partition("\n## ")[0]
    return [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("|") and "](" in line]


def names_in(text: str) -> set[str]:
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`(.*?)`", text))))


def public_declarations() -> set[Declaration]:
    headers = [*ROOT.glob("optimized/include/**/*.cuh"), *ROOT.glob("reference/include/**/*.hpp")]
    found = {declared for header in headers for declared in declarations(header.read_text())}
    return {declared for declared in found if declared.namespace in SECTION_OF_NAMESPACE}


def unlisted(page: str, declared: Iterable[Declaration]) -> list[str]:
    """A name must be in a row's first cell, and a member in the row of its class."""
    return sorted(
        "::".join(part for part in (namespace, owner, name) if part)
        for namespace, owner, name in declared
        if not any(
            (owner or name) in names_in(cells[0]) and name in names_in(" ".join(cells))
            for cells in linked_rows(page, SECTION_OF_NAMESPACE[namespace])
        )
    )


def help_of(*command: str) -> str:
    return subprocess.run([os.environ["LOCKSTEP"], *command, "--help"], capture_output=True, text=True).stdout


def flags_in(help_text: str) -> set[str]:
    return set(re.findall(r"^ +(?:-\w, ?)?(--[\w-]+)", help_text, re.MULTILINE)) - {"--help"}


class Names(unittest.TestCase):
    def test_every_public_name_is_listed(self) -> None:
        self.assertEqual(unlisted(PAGE, public_declarations()), [])

    def test_every_listed_name_is_declared(self) -> None:
        declared = {name for _, _, name in public_declarations()} | {"determinism"}
        rows = [cells for title in set(SECTION_OF_NAMESPACE.values()) for cells in linked_rows(PAGE, title)]
        self.assertEqual({name for cells in rows for name in names_in(cells[0])} - declared, set())

    def test_a_missing_function_option_or_field_is_found(self) -> None:
        page = PAGE.replace("`generate`, ", "", 1).replace("`unsorted`", "").replace("`fan_out`, ", "")
        expected = ["lockstep::generate", "lockstep::sort_policy::fan_out", "lockstep::unsorted"]
        self.assertEqual(unlisted(page, public_declarations()), expected)


class Commands(unittest.TestCase):
    def setUp(self) -> None:
        self.help = help_of()
        self.commands = re.findall(r"^  (\w+)  ", re.split("(?i)subcommands:", self.help)[1], re.MULTILINE)

    def test_the_commands_are_the_programs(self) -> None:
        listed = re.findall(r"`lockstep ([\w-]+)`", " ".join(cells[0] for cells in linked_rows(PAGE, "Commands")))
        self.assertCountEqual(listed, [*self.commands, *flags_in(self.help)])

    def test_the_flags_are_the_programs(self) -> None:
        listed = {
            f"{command} {flag}"
            for flags, commands, _ in linked_rows(PAGE, "Flags")
            for flag in names_in(flags)
            for command in re.findall(r"\w+", re.sub(r"\(.*?\)", "", commands))
        }
        offered = {f"{command} {flag}" for command in self.commands for flag in flags_in(help_of(command))}
        self.assertEqual(offered, listed)


if __name__ == "__main__":
    unittest.main()
