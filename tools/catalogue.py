"""Remake the spectrum of every shipped event whose strain is on disk, and say how long it took."""

import time

from joblib import Parallel, delayed

import ringspec as rs
from ringspec.config import list_shipped_analyses, load_analysis
from ringspec.spectra.spectrum_file import SHIPPED_DIRECTORY


def list_events() -> list[str]:
    """Return the catalogue's events. An analysis with a hyphen in its name is a variant of one."""
    return [name for name in list_shipped_analyses() if "-" not in name]


def remake_spectrum(name: str) -> str:
    """Scan one event and store its spectrum. Return a line that says what was found."""
    if not load_analysis(name).has_strain:
        return f"{name}: kept as it is, since its strain is not on disk"
    spectrum = rs.scan(name)
    spectrum.save(SHIPPED_DIRECTORY / f"{name}.h5")
    low, _, high = spectrum.adopted[0].f_hz.quantile()
    return " ".join([f"{name}: f = {low:.1f} to {high:.1f} Hz.", *spectrum.warnings])


def main() -> None:
    """Remake them all, in parallel."""
    started = time.perf_counter()
    print(*Parallel(-1)(delayed(remake_spectrum)(name) for name in list_events()), sep="\n")
    print(f"{time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
