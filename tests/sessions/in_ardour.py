"""Bounces the insert's test sessions in a headless Ardour 7 on Linux. Arguments: the VST3 bundle, target/sessions."""

import os
import shutil
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as xml
from pathlib import Path

import numpy as np
import soundfile
from session import RATE_HZ, Audio, Session, read

LIMIT_DB = -90.0
ARDOUR_LIBRARIES = Path("/usr/lib/ardour7")
# Ardour crashes now and then with no plugin at all.
TRIES = 4


def run(home: Path, *command: str | Path, stale: Path | None = None) -> None:
    """Runs one of Ardour's programs as a user whose home is `home`. A failed try may leave the folder `stale`."""
    environment = {"HOME": str(home), "PATH": os.environ["PATH"], "LD_LIBRARY_PATH": str(ARDOUR_LIBRARIES)}
    for _ in range(TRIES):
        if stale:
            shutil.rmtree(stale, ignore_errors=True)
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300, check=False)
        if done.returncode == 0:
            return
    sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")


def create_project(home: Path, session: Session) -> Path:
    """A stereo track with the plugin, its preset and its automation."""
    presets = home / ".vst3/presets/Roomwalk/Roomwalk"
    presets.mkdir(parents=True, exist_ok=True)
    shutil.copy(session.folder / "scene.vstpreset", presets)
    project, points = home / "project", home / "automation.txt"
    points.write_text("".join(f"{frame} {share} {name}\n" for frame, name, share in session.automation()))
    run(home, "ardour7-lua", Path(__file__).with_name("ardour_project.lua"), project, points, stale=project)
    return project


def add_audio(project: Path, session: Session) -> None:
    """Ardour has no headless import, so the region and the project's range are written into its file."""
    path = project / "project.ardour"
    tree, audio = xml.parse(path), session.folder / "input.wav"
    root = tree.getroot()
    ticks_per_frame = int(next(root.iter("TempoMap")).attrib["superclocks-per-second"]) // RATE_HZ
    first_id = int(root.attrib["id-counter"])
    root.set("id-counter", str(first_id + 100))
    region = {"name": "input", "id": str(first_id), "type": "audio", "channels": "2", "start": "a0"}
    region |= {"length": f"a{soundfile.info(audio).frames * ticks_per_frame}@a0"}
    region |= {"fade-in-active": "0", "fade-out-active": "0"}
    for channel in range(2):
        source_id = region[f"source-{channel}"] = region[f"master-source-{channel}"] = str(first_id + 1 + channel)
        source = {"name": str(audio), "origin": str(audio), "type": "audio", "flags": "", "channel": str(channel)}
        xml.SubElement(next(root.iter("Sources")), "Source", source, id=source_id)
    xml.SubElement(next(root.iter("Playlist")), "Region", region)
    extent = {"start": "a0", "end": f"a{session.frames * ticks_per_frame}", "flags": "IsSessionRange", "locked": "0"}
    xml.SubElement(next(root.iter("Locations")), "Location", extent, id=str(first_id + 3), name="session")
    tree.write(path, xml_declaration=True, encoding="UTF-8")


def export(home: Path, project: Path) -> Audio:
    run(home, "ardour7-export", "-b", "float", "-s", str(RATE_HZ), "-o", home / "export.wav", project, "project")
    return read(home / "export.wav")


def check(bundle: Path, session: Session) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        installed = shutil.copytree(bundle, home / ".vst3" / bundle.name)
        run(home, ARDOUR_LIBRARIES / "ardour-vst3-scanner", "-f", installed)
        project = create_project(home, session)
        add_audio(project, session)
        first, second = export(home, project), export(home, project)
    repeats = np.array_equal(first, second)
    print(f"{session.folder.name} in ardour: two exports {'are identical' if repeats else 'differ'}")
    return session.agrees_with("ardour", first, LIMIT_DB) and repeats


if __name__ == "__main__":
    bundle, renders = map(Path, sys.argv[1:])
    results = [check(bundle, each) for each in Session.all_in(renders) if not each.is_for_the_bus]
    sys.exit(not all(results))
