"""Black-hole spectroscopy from strain to coupling: a companion to arXiv:2512.03713.

Each name is imported when it is first used, so importing this is instant.
"""

import warnings
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ringspec import kerr, plotting
    from ringspec.config import load_analysis
    from ringspec.errors import InputError, NoOverlapError
    from ringspec.inference.coupling.infer import infer
    from ringspec.inference.coupling.posterior import compute_coupling_posterior, fit_kerr_remnant
    from ringspec.inference.coupling.result import Result
    from ringspec.inference.deviation.deviation import deviation
    from ringspec.inference.deviation.result import Deviation
    from ringspec.inference.observed import ObservedLikelihood, combine_start_times
    from ringspec.io.table_writer import CredibleInterval
    from ringspec.likelihood.amplitudes import AmplitudePrior
    from ringspec.models.merger.prior import load_prior as load_merger_prior
    from ringspec.models.sinusoids import compute_log_marginal, fit_sinusoids
    from ringspec.pipeline.batch import ScanOutcome, scan_many
    from ringspec.pipeline.prepare import prepare
    from ringspec.pipeline.reconstruction import Reconstruction, reconstruct
    from ringspec.pipeline.scan import scan
    from ringspec.simulation import injections
    from ringspec.simulation.injections import inject
    from ringspec.simulation.modified_merger import merger_in
    from ringspec.simulation.waveforms import Ringdown, merger
    from ringspec.spectra import stability
    from ringspec.spectra.loading import list_catalogue, load
    from ringspec.spectra.remnant import RemnantPrior
    from ringspec.spectra.spectrum import Spectrum
    from ringspec.stats.density import Density
    from ringspec.theories.builtin import load_theory
    from ringspec.theories.theory import Theory

# LAL warns of this on import in any notebook. It concerns only the speed of LAL's own messages.
warnings.filterwarnings("ignore", "Wswiglal-redir-stdio")

# Where each public name is defined, as "module" or "module:attribute".
_DEFINITIONS = {
    "AmplitudePrior": "likelihood.amplitudes:AmplitudePrior",
    "CredibleInterval": "io.table_writer:CredibleInterval",
    "Density": "stats.density:Density",
    "Deviation": "inference.deviation.result:Deviation",
    "InputError": "errors:InputError",
    "NoOverlapError": "errors:NoOverlapError",
    "ObservedLikelihood": "inference.observed:ObservedLikelihood",
    "Reconstruction": "pipeline.reconstruction:Reconstruction",
    "RemnantPrior": "spectra.remnant:RemnantPrior",
    "Result": "inference.coupling.result:Result",
    "Ringdown": "simulation.waveforms:Ringdown",
    "ScanOutcome": "pipeline.batch:ScanOutcome",
    "Spectrum": "spectra.spectrum:Spectrum",
    "Theory": "theories.theory:Theory",
    "combine_start_times": "inference.observed:combine_start_times",
    "compute_coupling_posterior": "inference.coupling.posterior:compute_coupling_posterior",
    "compute_log_marginal": "models.sinusoids:compute_log_marginal",
    "deviation": "inference.deviation.deviation:deviation",
    "fit_kerr_remnant": "inference.coupling.posterior:fit_kerr_remnant",
    "fit_sinusoids": "models.sinusoids:fit_sinusoids",
    "infer": "inference.coupling.infer:infer",
    "inject": "simulation.injections:inject",
    "injections": "simulation.injections",
    "kerr": "kerr",
    "list_catalogue": "spectra.loading:list_catalogue",
    "load": "spectra.loading:load",
    "load_analysis": "config:load_analysis",
    "load_merger_prior": "models.merger.prior:load_prior",
    "load_theory": "theories.builtin:load_theory",
    "merger": "simulation.waveforms:merger",
    "merger_in": "simulation.modified_merger:merger_in",
    "plotting": "plotting",
    "prepare": "pipeline.prepare:prepare",
    "reconstruct": "pipeline.reconstruction:reconstruct",
    "scan": "pipeline.scan:scan",
    "scan_many": "pipeline.batch:scan_many",
    "stability": "spectra.stability",
}
__all__ = list(_DEFINITIONS)


def __getattr__(name: str) -> Any:
    if name not in _DEFINITIONS:
        raise AttributeError(f"module 'ringspec' has no attribute {name!r}")
    return resolve_name(f"ringspec.{_DEFINITIONS[name]}")


def __dir__() -> list[str]:
    return __all__
