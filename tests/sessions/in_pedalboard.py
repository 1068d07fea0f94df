"""Bounces the test sessions through the VST3 in pedalboard, a JUCE host. Arguments: the bundle, target/sessions."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from pedalboard import load_plugin  # type: ignore[attr-defined]  # It has no __all__.
from session import RATE_HZ, Audio, Session, read

LIMIT_DB = -90.0


def bounce(bundle: Path, session: Session) -> Audio:
    plugin: Any = load_plugin(str(bundle), plugin_name="Roomwalk Bus" if session.is_for_the_bus else "Roomwalk")
    plugin.load_preset(str(session.folder / "scene.vstpreset"))
    parameters = {parameter.name: parameter for parameter in plugin._parameters}
    track = read(session.folder / "input.wav")
    # A second more, for the latency that is taken off the start.
    track = np.pad(track, ((0, session.frames + RATE_HZ - len(track)), (0, 0)))
    parts, done = [], 0
    for frame, name, share in [*session.automation(), (len(track), "Mix", 1.0)]:
        if frame > done:
            parts.append(plugin(np.ascontiguousarray(track[done:frame].T), RATE_HZ, buffer_size=700, reset=False).T)
        parameters[name].raw_value, done = share, frame
    output = np.concatenate(parts)
    return output[plugin.reported_latency_samples - (len(track) - len(output)) :]


if __name__ == "__main__":
    bundle, renders = map(Path, sys.argv[1:])
    results = [each.agrees_with("pedalboard", bounce(bundle, each), LIMIT_DB) for each in Session.all_in(renders)]
    sys.exit(not all(results))
