"""A notebook's run: its analysis, the results that earlier notebooks stored, and its outputs."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import ringspec as rs
from ringspec.config import DEFAULT_ANALYSIS, Analysis, load_analysis
from ringspec.errors import UnavailableError
from ringspec.io.files import write_json
from ringspec.runner.outputs import (
    PARAMETERS_VARIABLE,
    find_stored_spectrum,
    get_model_start_times,
    get_output_directory,
    list_stored_files,
)
from ringspec.spectra.imr import read_remnant
from ringspec.spectra.spectrum import AS_GIVEN, Spectrum
from ringspec.spectra.stability import select_stable_times


@dataclass(frozen=True)
class Run:
    """One notebook's analysis, its output directory, and the overrides that its outputs name."""

    analysis: Analysis
    output_directory: Path
    changes: Mapping[str, Any] = field(default_factory=dict)  # overridden keys of the analysis
    # Overridden parameters of this notebook, and of those whose outputs it reads.
    parameters: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def open(
        cls, name: str = DEFAULT_ANALYSIS, out: str | None = None, changes: Any = None
    ) -> "Run":
        """Return the run of this analysis, with overridden keys `changes`, that writes to `out`."""
        changes = changes or {}
        parameters = json.loads(os.environ.get(PARAMETERS_VARIABLE, "{}"))
        output_directory = Path(out or get_output_directory(name, changes))
        return cls(load_analysis(name, changes), output_directory, changes, parameters)

    def omit_parameters(self, *names: str) -> "Run":
        """Return the run for an output that does not depend on these parameters."""
        parameters = {key: value for key, value in self.parameters.items() if key not in names}
        return replace(self, parameters=parameters)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Every key that a stored number depends on. The strain itself is not among them."""
        return self.analysis.model_dump(mode="json", exclude={"download"})

    def save_spectrum(self, name: str, spectrum: Spectrum) -> None:
        """Store a spectrum for a later notebook."""
        spectrum.save(self.output_directory / "spectra" / f"{name}.h5")

    def find_spectrum(self, name: str, times: tuple[float, ...] | None = None) -> Spectrum:
        """Return this run's spectrum of that name, or else the shipped one, unmodified.

        It must come from the analysis's settings and strain, and have fits at `times`, which by
        default are the analysis's start times for that spectrum's model.
        """
        return find_stored_spectrum(self.analysis, self.output_directory, name, times)

    def adapt_spectrum(self, stored: Spectrum, times: tuple[float, ...] | None = None) -> Spectrum:
        """Return a stored spectrum with the analysis's start times and remnant priors.

        Neither changes any fit, so one stored spectrum serves many analyses. If `times` are given,
        they are the start times instead, and all of them are adopted. If no time is adopted, the
        paper's stability score selects them.
        """
        spectrum = replace(
            stored,
            fits=tuple(
                stored.at(t0) for t0 in times or get_model_start_times(self.analysis, stored)
            ),
            adopted_times=times or self.analysis.adopted_times,
            start_time_rule=AS_GIVEN,
            remnant=read_remnant(self.analysis, stored.remnant.mass_detector),
        )
        return spectrum if spectrum.adopted else spectrum.adopting(*select_stable_times(spectrum))

    def load_spectrum(self, name: str, times: tuple[float, ...] | None = None) -> Spectrum:
        """Return the stored spectrum, adapted to this analysis, and print its label."""
        spectrum = self.adapt_spectrum(self.find_spectrum(name, times), times)
        print(f"Read {name}.h5: {spectrum.label}, {spectrum.model}")
        return spectrum

    def load_default_spectrum(self) -> Spectrum:
        """Return the event's spectrum under the merger model: the shipped one, or a new scan."""
        if self.analysis == load_analysis(DEFAULT_ANALYSIS):
            return rs.load(self.analysis.name)
        return rs.scan(self.analysis.default_model)

    def save_values(
        self, name: str, values: Mapping[str, Any], fit_keys_only: bool = False
    ) -> None:
        """Store numbers for a later notebook.

        With `fit_keys_only`, they are valid for every analysis that has the same `fit_keys`.
        """
        settings = self.analysis.fit_keys if fit_keys_only else self.settings
        path = self.output_directory / "spectra" / f"{name}.json"
        write_json(path, {"settings": json.dumps(settings), "values": values})

    def load_values(self, name: str, shipped: bool = True) -> dict[str, Any]:
        """Return the numbers that an earlier notebook stored under these same settings.

        With `shipped` false, only this run's own record is accepted.
        """
        for path in list_stored_files(self.output_directory, f"{name}.json", shipped):
            stored = json.loads(path.read_bytes())
            if json.loads(stored["settings"]) in (self.settings, self.analysis.fit_keys):
                return stored["values"]
        raise UnavailableError(f"no stored {name!r} has these settings; run the earlier notebooks")

    def format_footer(self, data: str) -> str:
        """Return an output's footer: its `data`, and the overrides that it depends on."""
        overrides = {**self.changes, **self.parameters}
        listing = ", ".join(f"{key} = {value}" for key, value in overrides.items())
        return f"{data}; set: {listing}" if overrides else data

    def save_figure(self, figure: Any, name: str, data: str) -> None:
        """Write the figure as PNG and PDF, with a footer that names its `data`."""
        from ringspec import plotting

        plotting.save_figure(
            figure,
            self.format_footer(data),
            self.output_directory / f"{name}.png",
            self.output_directory / f"{name}.pdf",
        )

    def save_table(self, frame: Any, name: str, caption: str, data: str) -> Any:
        """Write the table as CSV, Markdown and LaTeX, and return it captioned for display."""
        from IPython.display import Markdown

        from ringspec.io import table_writer

        table_writer.write_all_formats(
            frame, self.output_directory / name, caption, self.format_footer(data)
        )
        numbered = re.match(r"table(\d)", name)
        heading = f"**Table {numbered[1]}.** " if numbered else ""
        return Markdown(heading + table_writer.format_markdown(frame, caption))
