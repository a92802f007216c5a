"""`merger_in`: a whole merger whose ringdown follows a theory."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ringspec.errors import InputError
from ringspec.simulation.waveforms import Merger, merger
from ringspec.theories.builtin import load_theory
from ringspec.theories.theory import Theory

APPROXIMANT = "pSEOBNRv4HM_PA"
MODIFIABLE_MODES = ("220", "210", "330", "440", "550")  # those whose f and τ that model can change


def merger_in(
    theory: Theory | str | Path, coupling: float, *, branch: str | None = None, **binary: Any
) -> Merger:
    """Return a merger whose remnant rings as a theory predicts, for `inject`.

    It is a waveform of LAL's pSEOBNRv4HM_PA, with aligned spins, in which each fundamental mode
    that the theory predicts is moved. The inspiral, the remnant and the other modes stay as in
    general relativity.

    Args:
        theory: A `Theory`, a shipped one's name, or a file.
        coupling: Its dimensionless coupling, such as EdGB's ζ.
        branch: Which polarisation branch rings, if the theory has several.
        **binary: The arguments of `merger`, such as ``total_mass`` and ``mass_ratio``.

    Returns:
        The waveform. Its ``frequencies`` are still those of the Kerr remnant.
    """
    theory = theory if isinstance(theory, Theory) else load_theory(str(theory))
    if branch:
        theory = theory.branch(branch)
    low, high = theory.coupling_range
    if not low <= coupling <= high:
        raise InputError(
            f"{theory.name}'s coupling must lie between {low:g} and {high:g}, got {coupling:g}"
        )
    unsupported = binary.keys() & {"approximant", "options"}
    if unsupported:
        raise InputError(
            f"a merger in a theory takes no {min(unsupported)}: it is always {APPROXIMANT}"
        )

    spin = merger(approximant=APPROXIMANT, **binary).spin
    options = {}
    for mode in (mode for mode in theory.modes if mode in MODIFIABLE_MODES):
        delta_f, delta_gamma = theory.percent_shift(coupling, spin, mode) / 100
        if not np.isfinite(delta_f):
            raise InputError(f"{theory.name} has no black hole of spin {spin:.2f} at this coupling")
        options[f"domega{mode}"] = float(delta_f)
        options[f"dtau{mode}"] = float(1 / (1 + delta_gamma) - 1)
    if not options:
        raise InputError(
            f"only {', '.join(MODIFIABLE_MODES)} can be moved, and {theory.name} has none"
        )
    modified = merger(approximant=APPROXIMANT, options=options, **binary)
    return replace(modified, name=f"{theory.name} ({theory.symbol} = {coupling:g})")
