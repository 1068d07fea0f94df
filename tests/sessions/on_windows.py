"""Compares the test sessions on Windows with the CLAP's bounces on Linux. `cargo xtask windows` runs it under Wine.

Arguments: the VST3's library, the sessions as rendered on Windows, and as rendered on Linux.
"""

import sys
from pathlib import Path

from in_pedalboard import LIMIT_DB, bounce
from session import Session, read

if __name__ == "__main__":
    library, windows_renders, linux_renders = map(Path, sys.argv[1:])
    results = []
    for windows, linux in zip(Session.all_in(windows_renders), Session.all_in(linux_renders), strict=True):
        results.append(linux.agrees_with("windows-clap", read(windows.folder / "clap.wav"), LIMIT_DB))
        results.append(linux.agrees_with("windows-pedalboard", bounce(library, windows), LIMIT_DB))
    sys.exit(not all(results))
