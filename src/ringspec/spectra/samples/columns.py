"""What a posterior's columns mean: each mode's f and τ, and the prior that they were drawn from."""

import re

import numpy as np

from ringspec import kerr
from ringspec.errors import InputError
from ringspec.io.table_reader import find_column
from ringspec.spectra.samples.formats import (
    AMBIGUOUS_MASS_COLUMNS,
    DETECTOR_MASS_COLUMNS,
    MAX_MODES,
    SPIN_COLUMNS,
    SampleTable,
)
from ringspec.units import MAX_SPIN, Array

# A sinusoid's columns are each named by one of these stems, and they share a suffix.
FREQUENCY_STEMS = ("f_hz", "f", "frequency_hz", "frequency", "freq")
TAU_STEMS = ("tau_ms", "tau_s", "tau")  # a plain "tau" may be in seconds or in ms
GAMMA_STEMS = ("gamma_hz", "gamma_1_s", "gamma_per_s", "gamma", "g")
TAU_UNITS_MS = {"tau_ms": 1.0, "tau_s": 1e3}
# The suffixes of a single sinusoid. pSEOBNR's "modGR" values include its deviations from GR.
SINGLE_MODE_SUFFIXES = ("_modgr", "_220_modgr", "", "_220", "220")
# Those of numbered ones: pyRing's tensor, vector and scalar sinusoids, and then anyone's.
NUMBERED_SUFFIXES = [
    f"{separator}{number}"
    for separator in ("_t_", "_v_", "_s_", "_", "")
    for number in range(MAX_MODES)
]

# pyRing multiplies Kerr's f by 1 + domega_220, and its τ by 1 + dtau_220.
DELTA_F = ("domega_220", "domega220")
DELTA_TAU = ("dtau_220", "dtau220")
# Other deviations of the 220 mode, whose conventions vary. `ringdown` multiplies f by exp(df) and γ
# by exp(dg), and writes the results too. pyRing's ParSpec has a series in spin.
DEVIATION_PATTERN = re.compile(r"(d|delta_?)(f|omega|g|gamma|tau)(_?0|_?220(_\d+)?)?")
RINGDOWN_DEVIATIONS = ("df_0", "dg_0", "dtau_0")
# Beside pyRing's Mf, these change every mode: a charge, a tidal charge, a quantum of area and its
# effect on τ, and the length of Einstein-scalar-Gauss-Bonnet gravity or of ParSpec.
PYRING_THEORIES = ("q", "beta", "alpha", "tau_aq", "ell")

_SINUSOID_COLUMNS = [
    stem + end
    for end in ("", *SINGLE_MODE_SUFFIXES, *NUMBERED_SUFFIXES)
    for stem in FREQUENCY_STEMS + TAU_STEMS + GAMMA_STEMS
]
_KERR_COLUMNS = [
    *DETECTOR_MASS_COLUMNS,
    *AMBIGUOUS_MASS_COLUMNS,
    *SPIN_COLUMNS,
    *DELTA_F,
    *DELTA_TAU,
    *RINGDOWN_DEVIATIONS,
]
COLUMNS = dict.fromkeys(_SINUSOID_COLUMNS + _KERR_COLUMNS).keys()  # in order, and quick to search

# πfτ of any real mode lies between these; confusing seconds with ms always falls outside.
MIN_QUALITY = 0.2
MAX_QUALITY = 200


def extract_frequencies(table: SampleTable, flat_in: str | None) -> tuple[Array, Array, str]:
    """Return f in Hz and τ in ms, of shape (samples, modes), and what their prior was flat in.

    The prior is `flat_in` if that is given, and otherwise the one that the file shows.
    """
    suffixes = _find_suffixes(table)
    mass = table.get_first_column(DETECTOR_MASS_COLUMNS + AMBIGUOUS_MASS_COLUMNS)
    spin = table.get_first_column(SPIN_COLUMNS)
    # `ringdown` writes each mode's f and γ even when it has sampled only a mass and a spin.
    is_kerr_fit = flat_in == "mass-spin" or not suffixes or table.code == "ringdown"
    if is_kerr_fit and mass is not None and spin is not None:
        f_hz, tau_ms = _extract_kerr_mode(table, mass, spin, flat_in)
    elif suffixes and flat_in != "mass-spin":
        f_hz, tau_ms = _extract_sinusoids(table, suffixes)
    else:
        raise InputError(
            "it needs f_hz with tau_ms, tau_s or gamma, or else a detector-frame mass and a spin; "
            + table.column_summary
        )

    if not (np.all(f_hz > 0) and np.all(tau_ms > 0) and np.isfinite(tau_ms).all()):
        raise InputError("it has a frequency or a damping time that is not positive")
    quality = _compute_median_quality(f_hz[:, 0], tau_ms[:, 0])
    if not MIN_QUALITY < quality < MAX_QUALITY:
        raise InputError(
            f"the quality factor πfτ comes to {quality:.3g}, so a unit is wrong "
            f"(limits {MIN_QUALITY} and {MAX_QUALITY}); "
            "f is in Hz, tau_ms in ms, tau_s in seconds and gamma in 1/s"
        )
    return f_hz, tau_ms, flat_in or _infer_sampling_prior(table, suffixes)


def _compute_median_quality(f_hz: Array, tau_ms: Array) -> float:
    return float(np.median(kerr.to_quality_factor(f_hz, tau_ms)))


def _find_stem(table: SampleTable, stems: tuple[str, ...], suffix: str) -> str:
    """Return the first of `stems` that names a column when it has this suffix, or else ""."""
    for stem in stems:
        is_scalar_mode = stem == "tau_s" and f"f_s{suffix}" in table.columns  # pyRing's, not a unit
        if stem + suffix in table.columns and not is_scalar_mode:
            return stem
    return ""


def _find_suffixes(table: SampleTable) -> list[str]:
    """Return the suffix of each sinusoid that has both a frequency and a damping time or rate."""
    with_frequency = [
        end
        for end in (*NUMBERED_SUFFIXES, *SINGLE_MODE_SUFFIXES)
        if _find_stem(table, FREQUENCY_STEMS, end)
    ]
    complete = [end for end in with_frequency if _find_stem(table, TAU_STEMS + GAMMA_STEMS, end)]
    numbered = [end for end in complete if end in NUMBERED_SUFFIXES]
    if not numbered:
        return complete[:1]
    for suffix in with_frequency:
        if suffix in NUMBERED_SUFFIXES and suffix not in complete:
            name = _find_stem(table, FREQUENCY_STEMS, suffix) + suffix
            raise InputError(f"the sinusoid {name} has no damping time, as if it were fixed")
    return numbered


def _extract_sinusoids(table: SampleTable, suffixes: list[str]) -> tuple[Array, Array]:
    """Return f in Hz and τ in ms, with a column for each of these suffixes."""
    f_hz = [
        table.columns[_find_stem(table, FREQUENCY_STEMS, suffix) + suffix] for suffix in suffixes
    ]
    stems = [_find_stem(table, TAU_STEMS + GAMMA_STEMS, suffix) for suffix in suffixes]
    damping = [table.columns[stem + suffix] for stem, suffix in zip(stems, suffixes)]
    # The first mode sets the unit of a plain "tau". A fainter one may have any quality factor.
    plain_unit_ms = 1 if _compute_median_quality(f_hz[0], damping[0]) > MIN_QUALITY else 1e3

    tau_ms = []
    for stem, values in zip(stems, damping):
        if stem in GAMMA_STEMS:  # a rate γ = 1/τ, per second
            with np.errstate(divide="ignore"):
                tau_ms.append(1e3 / values)
        else:
            tau_ms.append(values * TAU_UNITS_MS.get(stem, plain_unit_ms))
    return np.column_stack(f_hz), np.column_stack(tau_ms)


def _extract_kerr_mode(
    table: SampleTable, mass: Array, spin: Array, flat_in: str | None
) -> tuple[Array, Array]:
    """Return the 220 mode's f and τ from a fit of detector-frame mass, spin and any deviations."""
    if not np.all((spin >= 0) & (spin < 1)):
        raise InputError(
            f"it has a spin outside [0, 1): they span {spin.min():g} to {spin.max():g}"
        )
    deviations = _find_deviation_columns(table)
    if not deviations and flat_in != "mass-spin":
        raise InputError(
            "it is a Kerr fit: if its prior was flat in detector-frame mass and in spin, "
            "say so (--flat-in mass-spin)"
        )

    if deviations and "_0" in _find_suffixes(table):
        f_hz, tau_ms = _extract_sinusoids(table, ["_0"])
    else:
        f_hz, tau_ms = _apply_deviations(table, mass, spin, deviations)
    if deviations and flat_in in (None, "mass-spin"):
        raise InputError(
            f"its 220 mode departs from Kerr's by {' and '.join(deviations)}, so its prior on f "
            "and τ depends on ranges that the samples do not give; to take that prior as flat "
            "across the posterior, say --flat-in tau"
        )
    return f_hz, tau_ms


def _find_deviation_columns(table: SampleTable) -> list[str]:
    """Return the columns that move the 220 mode away from Kerr's. One of zeros does not."""
    names = [name for name in table.names if DEVIATION_PATTERN.fullmatch(name)]
    if "mf" in table.names:
        names += [name for name in PYRING_THEORIES if name in table.names]
    return [name for name in names if name not in table.columns or table.columns[name].any()]


def _apply_deviations(
    table: SampleTable, mass: Array, spin: Array, deviations: list[str]
) -> tuple[Array, Array]:
    """Return Kerr's f and τ, changed by pyRing's fractional deviations. Any other is refused."""
    f_hz, tau_ms = kerr.compute_frequencies(mass[:, None], np.minimum(spin, MAX_SPIN)[:, None])
    for name in deviations:
        if name in DELTA_F:
            f_hz = f_hz * (1 + table.columns[name][:, None])
        elif name in DELTA_TAU:
            tau_ms = tau_ms * (1 + table.columns[name][:, None])
        else:
            raise InputError(
                f"its column {name} may move the 220 mode away from Kerr's, in a way that is not "
                "known here: give the mode's own f_hz and tau_ms, or remove the column"
            )
    return f_hz, tau_ms


def _infer_sampling_prior(table: SampleTable, suffixes: list[str]) -> str:
    """Return what the sinusoids' prior was flat in. Raise an InputError if that is ambiguous."""
    priors = {_infer_mode_prior(table, suffix) for suffix in suffixes}
    if len(priors) > 1 or "" in priors:
        recorded = [f"{name}: {kind}" for name, kind in table.priors.items() if name in COLUMNS]
        record = f"it records the priors {', '.join(recorded)}; " if recorded else ""
        raise InputError(
            f"{record}say whether its prior was flat in tau, gamma or log-tau, with log-f before "
            "that if it was log-uniform in f, as in log-f,tau (--flat-in)"
        )
    return priors.pop()


def _infer_mode_prior(table: SampleTable, suffix: str) -> str:
    """Return what one sinusoid's prior was flat in, or "" if that is unclear.

    bilby records its priors, and `ringdown` samples γ. Any other file is taken to be uniform in its
    own columns; with both τ and γ the sampled one is unknown.
    """
    if table.code == "bilby":
        return _read_bilby_prior(table, suffix)
    has_tau = bool(_find_stem(table, TAU_STEMS, suffix))
    has_gamma = bool(_find_stem(table, GAMMA_STEMS, suffix))
    if has_gamma and (table.code == "ringdown" or not has_tau):
        return "gamma"
    return "" if has_gamma else "tau"


def _read_bilby_prior(table: SampleTable, suffix: str) -> str:
    """Return one sinusoid's sampling prior from bilby's record, or "" if that is unclear."""
    sampled = {name for name, kind in table.priors.items() if kind != "Constraint"}
    frequency = find_column(sampled, [stem + suffix for stem in FREQUENCY_STEMS])
    damping = find_column(sampled, [stem + suffix for stem in TAU_STEMS + GAMMA_STEMS])
    if frequency is None or damping is None:
        return ""
    if_uniform = "gamma" if damping.removesuffix(suffix) in GAMMA_STEMS else "tau"
    f_prior = {"Uniform": "", "LogUniform": "log-f,"}.get(table.priors[frequency])
    tau_prior = {"Uniform": if_uniform, "LogUniform": "log-tau"}.get(table.priors[damping])
    return "" if f_prior is None or tau_prior is None else f_prior + tau_prior
