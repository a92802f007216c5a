"""The library's value of the one merger-model integral that notebook 15 computes by hand."""

import numpy as np

from ringspec.event import Event
from ringspec.likelihood.spline_reduction import reduce_segments
from ringspec.models.merger.prior import load_prior
from ringspec.models.merger.term_selection import select_terms

LOG10_AMPLITUDE = (-23, -17)  # the merger model's default range


def evaluate_best_component(
    event: Event, t0: float, f_hz: float, tau_ms: float
) -> tuple[int, complex, float]:
    """Evaluate the best mixture component, for one detector and the event's own t_M.

    Returns the component's index in the prior, its fitted complex amplitude, and its ln L against
    noise at (`f_hz`, `tau_ms`), from the start time `t0` in t_M. That includes its prior weight.
    """
    prior = load_prior()
    t_m = event.settings.t_m
    segments = reduce_segments(event.at(t0), t0, t_m)
    model, _ = select_terms(prior, segments, t_m, 0, event.settings.box, LOG10_AMPLITUDE)
    term = next(each for each in model.terms if np.isclose(each.basis.t_m, t_m))
    index = np.abs(np.log(prior.weights) - term.component.log_weight).argmin()
    overlaps = term.basis.compute_overlaps(np.array([f_hz]), np.array([[tau_ms]]), term.basis_size)
    return int(index), complex(term.amplitudes[0]), term.log_likelihood(overlaps).item()
