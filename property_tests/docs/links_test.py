"""Every link within the manual leads to a file, and to a heading if it names one."""

import re
import unittest
from pathlib import Path

from pages import ROOT, Page, manual


def anchors(page: Page) -> set[str]:
    """As GitHub names them."""
    titles = [line.lstrip("#").strip() for line in page.prose if line.startswith("#")]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page: Page) -> list[str]:
    prose = re.sub(r"`[^`\n]*`", "", "\n".join(page.prose))
    return [link for link in re.findall(r"\]\(([^)\s]+)", prose) if "://" not in link]


def target_of(page: Page, link: str) -> Path:
    here = ROOT / page.name
    file = link.partition("#")[0]
    return (here.parent / file).resolve() if file else here


def broken_links(pages: list[Page]) -> list[str]:
    headings = {ROOT / page.name: anchors(page) for page in pages}

    def resolves(target: Path, anchor: str) -> bool:
        return anchor in headings.get(target, ()) if anchor else target.exists() and target.is_relative_to(ROOT)

    return [
        f"{page.name}: {link}"
        for page in pages
        for link in links(page)
        if not resolves(target_of(page, link), link.partition("#")[2])
    ]


class Links(unittest.TestCase):
    def test_all_resolve(self) -> None:
        self.assertEqual(broken_links(manual()), [])

    def test_the_readme_leads_to_every_page(self) -> None:
        readme, *others = manual()
        reached = {target_of(readme, link) for link in links(readme)}
        self.assertEqual([page.name for page in others if ROOT / page.name not in reached], [])

    def test_a_missing_file_or_heading_is_found(self) -> None:
        page = Page("docs/a.md", "## A `b`, c\n[1](#a-b-c) [2](#a) [3](../README.md) [4](absent.md) `f[5](x)`")
        self.assertEqual(broken_links([page]), ["docs/a.md: #a", "docs/a.md: absent.md"])


if __name__ == "__main__":
    unittest.main()
