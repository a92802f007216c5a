"""What only the notebooks need: the run context, shared plots and the scorecard.

Each name is imported on first use, so a notebook that reads no strain loads no strain library.
"""

from pkgutil import resolve_name
from typing import Any

# Where each name is defined, as "module" or "module:attribute".
_DEFINITIONS = {
    "Run": "ringspec_paper.run:Run",
    "Scorecard": "ringspec_paper.comparison:Scorecard",
    "claims": "ringspec_paper.claims",
    "scorecard": "ringspec_paper.scorecard",
    "build_edgb": "ringspec_paper.theory:build_edgb",
    "build_fit_from_samples": "ringspec_paper.inputs:build_fit_from_samples",
    "build_gaussian_prior": "ringspec_paper.inputs:build_gaussian_prior",
    "draw_credible_region": "ringspec_paper.contours:draw_credible_region",
    "draw_imr_prediction": "ringspec_paper.contours:draw_imr_prediction",
    "set_region_limits": "ringspec_paper.contours:set_region_limits",
    "evaluate_best_component": "ringspec_paper.merger:evaluate_best_component",
    # Internals of the library that a notebook needs, and that are not part of its public API.
    "DATA": "ringspec.io.files:DATA",
    "PyRingRun": "ringspec.models.pyring_engine:PyRingRun",
    "WeightedSamples": "ringspec.stats.importance_sampler:WeightedSamples",
    "draw_coupling": "ringspec.inference.coupling.plot:draw_coupling",
    "format_conclusion": "ringspec.report.conclusion:format_conclusion",
    "get_strain_directory": "ringspec.io.files:get_strain_directory",
    "load_edgb_coefficients": "ringspec.theories.builtin:load_edgb_coefficients",
    "prefix_errors": "ringspec.errors:prefix_errors",
    "save_if_valid": "ringspec.spectra.saving:save_if_valid",
}
__all__ = list(_DEFINITIONS)


def __getattr__(name: str) -> Any:
    if name not in _DEFINITIONS:
        raise AttributeError(f"module 'ringspec_paper' has no attribute {name!r}")
    return resolve_name(_DEFINITIONS[name])


def __dir__() -> list[str]:
    return __all__
