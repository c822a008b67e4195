"""Finds the names that C++ headers declare. It relies on clang-format's layout: a declaration in a namespace starts
in the first column, and a member is indented by two spaces."""

import re
from collections.abc import Iterator
from typing import NamedTuple

NAMESPACE = re.compile(r"(inline )?namespace ([\w:]*) ?\{")
TYPE = re.compile(r"(?:struct|class|enum class|concept|using) (?:\[\[\w+\]\] )?(\w+)")
CONSTANTS = re.compile(r"inline constexpr [\w:]+(?:<.*>)? (.*);")
FUNCTION = re.compile(r"(?!template|static_assert|friend|requires)[\w\[].*?(?<!operator)[ *&](\w+)\(")
FIELD = re.compile(r"(?!friend|using)[\w:<>]+ (\w+)(?: = .*)?;")


class Declaration(NamedTuple):
    namespace: str
    owner: str  # the class or enumeration of a member, or ""
    name: str


def _names(line: str) -> list[str]:
    if found := TYPE.match(line):
        return [found[1]]
    if "(" not in line and (found := CONSTANTS.match(line)):
        return [name.strip() for name in re.sub(r"\{.*?\}", "", found[1]).split("=")[0].split(",")]
    found = FUNCTION.match(line)
    return [found[1]] if found else []


def declarations(header: str) -> Iterator[Declaration]:
    namespaces: list[str] = []  # an inline one is ""
    owner, is_public = "", True
    for whole_line in header.splitlines():
        line = whole_line.partition("//")[0].rstrip()
        namespace = "::".join(name for name in namespaces if name)
        if opened := NAMESPACE.fullmatch(line):
            namespaces.append("" if opened[1] else opened[2])
        elif whole_line.startswith("}  // namespace"):
            namespaces.pop()
        elif line == "};":
            owner = ""
        elif line in (" public:", " private:"):
            is_public = line == " public:"
        elif owner and is_public and re.match(r"  \S", line):
            member = line.strip()
            if found := re.fullmatch(r"(\w+),", member) or FIELD.fullmatch(member) or FUNCTION.match(member):
                yield Declaration(namespace, owner, found[1])
        elif not owner:
            for name in _names(line):
                yield Declaration(namespace, "", name)
            if line.endswith("{") and (found := TYPE.match(line)):
                owner, is_public = found[1], not line.startswith("class")
