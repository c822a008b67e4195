"""The report as Chromium lays it out, at a laptop's width and at a phone's."""

import html
import json
import re
import shutil
import subprocess
import sys
import unittest

from program import EXPERIMENTS, MARKUP, ProgramTest, part

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
SCREENS = [(1280, 800), (360, 740)]

# A headless window cannot be as narrow as a phone, so each screen is a frame. This measures what the frames hold.
MEASURE = """
function measure(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const box = element => element.getBoundingClientRect();
  const entries = all("#overview .entry");
  const found = {
    sideways: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    names: entries.map(entry => entry.querySelector("h3 a").innerText),
    texts: entries.map(entry => entry.innerText),
    leads_to: entries.map(entry => page.querySelector(entry.querySelector("a").hash + " h2").innerText),
    first_figure_ends: box(page.querySelector(".gauge")).bottom,
    image_scales: all("img").map(image => box(image).width / image.naturalWidth),
    foreign: all("script, iframe, b").length,
  };
  all("details").forEach(table => table.open = true);
  found.sideways_with_tables = page.documentElement.scrollWidth - page.documentElement.clientWidth;
  return found;
}
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(measure));
"""


class Browser(ProgramTest):
    program = "scripted_program"

    def open_report(self) -> list[dict]:
        report = html.escape((self.folder / "report.html").read_text())
        frames = "".join(
            f'<iframe width={width} height={height} srcdoc="{report}"></iframe>' for width, height in SCREENS
        )
        self.write("screens.html", f"<!DOCTYPE html><meta charset=utf-8><script>{MEASURE}</script><body>{frames}")
        # Chromium's sandbox does not start as root, which CI is. With no host names, it stays off the network.
        options = ["--headless", "--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
        options += ["--disable-background-networking", f"--user-data-dir={self.folder}/profile"]
        page = (self.folder / "screens.html").as_uri()
        done = subprocess.run([BROWSER, *options, "--dump-dom", page], capture_output=True, text=True, timeout=300)
        measured = re.search(r"<body>(\[.*\])</body>", done.stdout, re.DOTALL)
        self.assertTrue(measured, done.stderr[-2000:])
        return json.loads(html.unescape(measured[1]))

    def test_the_report_opens_on_its_overview_and_fits_the_screen(self) -> None:
        long_name = "<b>kernel</b>_" + "with_a_long_name_" * 8
        self.write("a.result.json", part(1, 3000))
        self.write("b.result.json", part(2, 4500).replace('"theirs"', json.dumps(long_name)))  # the same study again
        self.run_program("cases", "--quick", "--no-report", status=1)
        recorded = [str(EXPERIMENTS / name) for name in ("pipeline", "deferred-sass")]
        self.run_program("report", *recorded, ".", "--out", "report.html", status=1)

        for (width, height), found in zip(SCREENS, self.open_report(), strict=True):
            with self.subTest(width):
                self.assertEqual(found["names"], ["pipeline", "deferred-sass", "duel", "cases"])
                self.assertEqual(found["leads_to"], found["names"])
                self.assertLess(found["first_figure_ends"], height)
                self.assertEqual((found["sideways"], found["sideways_with_tables"]), (0, 0))
                # A figure is legible at about its own size.
                self.assertGreater(len(found["image_scales"]), 10)
                self.assertTrue(all(0.85 < scale < 1.5 for scale in found["image_scales"]), found["image_scales"])

                self.assertEqual(found["foreign"], 0)
                self.assertIn(f"{MARKUP} is 3.00 times as fast as theirs", found["texts"][2])
                self.assertIn(f"{MARKUP} is 2.00 times as fast as {long_name}", found["texts"][2])
                self.assertIn("new gave a wrong output or failed on 1 row", found["texts"][3])


if __name__ == "__main__":
    if BROWSER is None:
        print("Skipped: there is no chromium or google-chrome.")
        sys.exit(77)
    unittest.main()
