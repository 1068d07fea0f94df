"""A test session that `cargo xtask render-sessions` has prepared, and its comparison with the CLAP's bounce."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

RATE_HZ = 48_000

Audio = NDArray[np.float32]
"""Indexed by frame, then channel."""


def read(path: Path) -> Audio:
    return np.asarray(soundfile.read(path, dtype="float32", always_2d=True)[0])


@dataclass
class Session:
    folder: Path

    @staticmethod
    def all_in(renders: Path) -> list["Session"]:
        names = sorted(scene.parent.name for scene in Path(__file__).parent.glob("*/scene.json"))
        return [Session(renders.resolve() / name) for name in names]

    @property
    def is_for_the_bus(self) -> bool:
        return self.folder.name.startswith("bus-")

    @property
    def frames(self) -> int:
        return int(soundfile.info(self.folder / "clap.wav").frames)

    def automation(self) -> list[tuple[int, str, float]]:
        """Frames, parameter names and shares, in order of time."""
        lanes = json.loads((Path(__file__).parent / self.folder.name / "automation.json").read_text())
        return sorted((round(time_s * RATE_HZ), name, share) for name, lane in lanes.items() for time_s, share in lane)

    def agrees_with(self, host: str, bounce: Audio, limit_db: float) -> bool:
        """Keeps the bounce to be listened to, and prints how far it is from the CLAP's."""
        expected = read(self.folder / "clap.wav")
        bounce = bounce[: len(expected), : expected.shape[1]]
        soundfile.write(self.folder / f"{host}.wav", bounce, RATE_HZ, subtype="FLOAT")
        residual_db = 10 * np.log10(np.square(bounce - expected).sum() / np.square(expected).sum() + 1e-30)
        print(f"{self.folder.name} in {host}: {residual_db:.0f} dB from the CLAP's bounce; the limit is {limit_db:.0f}")
        return bool(residual_db < limit_db)
