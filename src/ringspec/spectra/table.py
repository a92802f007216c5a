"""A spectrum as rows of numbers, and as a table for a terminal or for Jupyter."""

import html
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from tabulate import tabulate

from ringspec.io.formatting import format_value
from ringspec.spectra.fit import Fit
from ringspec.spectra.kerr_remnant import infer_kerr_remnant
from ringspec.spectra.mode_deviations import MIN_DETECTION_SIGMA, AddedMode

if TYPE_CHECKING:
    from ringspec.spectra.spectrum import Spectrum

# Each column of intervals: its key in a row, its heading, and the format of its numbers.
INTERVALS = (
    ("f_hz", "f [Hz]", ".1f"),
    ("tau_ms", "tau [ms]", ".2f"),
    ("mass_detector", "detector mass", ".1f"),
    ("spin", "spin", ".2f"),
)
AMPLITUDE_UNIT = 1e-21


def build_rows(spectrum: "Spectrum") -> list[dict[str, Any]]:
    """Return each fit's summary, with its Kerr mass and spin. Adopted rows carry any warnings."""
    rows = []
    for fit in spectrum.fits:
        row = fit.summary() | {"mass_detector": None, "spin": None}
        are_modes_identified = len(spectrum.modes) == len(fit.boxes)
        remnant = (
            infer_kerr_remnant(fit, spectrum.modes)
            if are_modes_identified and not fit.problem
            else None
        )
        if remnant:
            row["mass_detector"], row["spin"] = np.array(remnant).tolist()
        adopted = fit in spectrum.adopted
        row |= {"model": spectrum.model, "peak_gps": spectrum.peak_gps, "adopted": adopted}
        row["warnings"] = spectrum.warnings if adopted else []
        rows.append(row)
    return rows


def describe_scan(spectrum: "Spectrum") -> list[str]:
    """Return lines that say what was found in the strain, and which start time is adopted."""
    lines = _describe_arrival(spectrum)
    if np.isfinite(spectrum.start_times).all():
        t_m_ms = 1e3 * spectrum.remnant.t_m
        mass = spectrum.remnant.mass_detector
        lines.append(f"t_M = {t_m_ms:.4f} ms, for a detector-frame mass of {mass:.4g}")
        times, rule = spectrum.adoption
        chosen = f"Adopted (*): {format_value(list(times))} t_M," if times else "None adopted:"
        lines.append(f"{chosen} {rule}")
    return lines


def _describe_arrival(spectrum: "Spectrum") -> list[str]:
    """Return lines on the merger's SNR and on its peak's time, for a fit to strain."""
    arrival = spectrum.arrival
    if arrival is None:
        return []
    lines = []
    if arrival.snrs:
        snrs = ", ".join(f"{snr:.1f} in {name}" for name, snr in arrival.snrs.items())
        dropped = [name for name in arrival.snrs if name not in arrival.delays_ms]
        notes = "".join(f"; {name} is too faint to time, and is left out" for name in dropped)
        lines.append(f"Merger found: SNR {snrs}, with the inspiral{notes}")
    first, *others = arrival.delays_ms
    error = f" ± {arrival.peak_error_ms:.2f} ms" if arrival.peak_error_ms else ""
    delays = "".join(f", {name} {arrival.delays_ms[name]:+.2f} ms" for name in others)
    lines.append(f"Peak at GPS {spectrum.peak_gps:.4f}{error} in {first}{delays}")
    return lines


def format_table(spectrum: "Spectrum", style: str) -> str:
    """Return the findings, one line for each start time, and notes, in this style of `tabulate`."""
    cells = [_format_cells(fit, row) for fit, row in zip(spectrum.fits, build_rows(spectrum))]
    if not any(row_cells[""] for row_cells in cells):  # the column of problems is not needed
        cells = [
            {heading: text for heading, text in row_cells.items() if heading} for row_cells in cells
        ]
    table = tabulate(cells, "keys", style, disable_numparse=True)
    header = [f"{spectrum.label}: {spectrum.model}", *describe_scan(spectrum)]
    header += [f"Warning: {warning}" for warning in spectrum.warnings]
    footer = ["Ranges are 5%, 50% and 95%. Mass and spin assume Kerr. ln B is against noise alone."]
    if spectrum.fits[0].added_modes:
        footer.append("A mode's ln B is against the fit without it. Upper limits are at 90%.")
    elif spectrum.fits[0].kerr_modes:
        footer.append("Each gain is the rise in ln B when those modes join the ones before them.")
    if style == "html":
        return "\n".join([_format_html_paragraph(header), table, _format_html_paragraph(footer)])
    return "\n".join([*header, table, *footer])


def _format_html_paragraph(lines: list[str]) -> str:
    """Return the lines as one paragraph of HTML."""
    return f"<p>{'<br>'.join(map(html.escape, lines))}</p>"


def _format_cells(fit: Fit, row: dict[str, Any]) -> dict[str, str]:
    """Return the text of one start time's cells, by their headings."""
    cells = {"t0 [t_M]": f"{fit.t0:g}*" if row["adopted"] else f"{fit.t0:g}"}
    for key, heading, digits in INTERVALS:
        by_mode = row.get(f"{key}_by_mode", [row[key]])
        cells[heading] = " / ".join(format_value(points or "-", digits, " ") for points in by_mode)
    error = f" ± {fit.log_bayes_error:.2f}" if fit.log_bayes_error > 0 else ""
    cells["ln B"] = f"{fit.log_bayes:.2f}{error}"
    cells["SNR"] = f"{fit.snr:.1f}"
    if fit.kind == "kerr":
        for mode, points in row["amplitudes"].items():
            cells |= _format_mode_cells(mode, points, fit.added_modes.get(mode))
    sets = [] if fit.added_modes else list(fit.mode_sets)
    for smaller, larger in pairwise(sets):
        gain = fit.mode_sets[larger] - fit.mode_sets[smaller]
        cells[f"gain: {larger.removeprefix(f'{smaller}+')}"] = f"{gain:+.1f}"
    cells[""] = fit.problem or ""
    return cells


def _format_mode_cells(mode: str, points: list[float], added: AddedMode | None) -> dict[str, str]:
    """Return the cells of one Kerr mode's amplitude or upper limit, and of any evidence for it."""
    heading = f"A{mode} [1e-21]"
    cells = {heading: format_value([x / AMPLITUDE_UNIT for x in points], ".2f", " ")}
    if added is None:
        return cells
    if added.sigma < MIN_DETECTION_SIGMA:
        cells[heading] = f"< {added.amplitude_upper90 / AMPLITUDE_UNIT:.2f}"
    return cells | {f"{mode}: ln B": f"{added.log_bayes:+.1f}", f"{mode}: σ": f"{added.sigma:.1f}"}
