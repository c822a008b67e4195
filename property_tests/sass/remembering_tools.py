"""cuobjdump and nvdisasm for tests that compare the same few cubins many times.

Each start of nvdisasm takes a third of a second, so this cuobjdump disassembles a cubin once and keeps the listing.
"""

import os
import shlex
from pathlib import Path

# lockstep names the cubin `input`, in a folder of its own, and leaves only the tools' folder on PATH.
SCRIPT = """#!/bin/sh
set -e
[ "$*" = "-sass input" ] || exec {cuobjdump} "$@"
PATH=$PATH:{path}
listing={folder}/$(sha256sum <input | cut -c -64)
if [ ! -e "$listing" ]; then
  {cuobjdump} "$@" >"$listing.$$"
  mv "$listing.$$" "$listing"
fi
cat "$listing"
"""


def remembering_tools(cuobjdump: Path, folder: Path) -> Path:
    """Makes `folder`, for LOCKSTEP_DISASSEMBLER_DIR."""
    folder.mkdir()
    (folder / "nvdisasm").symlink_to(cuobjdump.with_name("nvdisasm"))
    words = {"cuobjdump": cuobjdump, "folder": folder, "path": os.environ["PATH"]}
    script = folder / "cuobjdump"
    script.write_text(SCRIPT.format_map({name: shlex.quote(str(word)) for name, word in words.items()}))
    script.chmod(0o755)
    return folder
