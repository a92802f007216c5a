"""A report's first lines: what was measured, whether it is GR's, and how far to trust it."""

import html

from ringspec.errors import InputError, UnavailableError
from ringspec.inference.deviation.deviation import deviation
from ringspec.inference.deviation.result import CREDIBLE_LEVEL
from ringspec.spectra import table
from ringspec.spectra.fit import MIN_LOG_BAYES
from ringspec.spectra.spectrum import Spectrum

MODELS = {
    "merger": (
        "the merger model, which fits the merger too. It takes the merger's possible shapes from "
        "simulations in general relativity, but does not hold f and τ to that theory's values"
    ),
    "kerr": "a fit of Kerr's modes, which ignores the merger and is biased if it starts early",
    "free": "free damped sinusoids, which ignore the merger and are biased if they start early",
}
LN_B = (
    "Here ln B is the logarithm of the odds for a signal against noise alone, and a measurement "
    f"needs at least {MIN_LOG_BAYES:g}."
)
IMR_SAMPLES_HINT = (
    "The LVK's posterior samples are linked from the event's page at gwosc.org: give them as "
    "samples, under [remnant] in the analysis."
)


def format_conclusion(name: str, spectrum: Spectrum, not_saved: str | None) -> str:
    """Return the heading and the conclusion. `not_saved` says why, if the spectrum was not kept."""
    paragraphs = {"Measured": describe_measurement(spectrum)}
    if spectrum.adopted and not spectrum.adopted[0].problem:
        paragraphs["General relativity"] = describe_gr_test(spectrum)
        paragraphs["How far to trust it"] = describe_reliability(spectrum)
    else:
        paragraphs["General relativity"] = "With no measurement, this report cannot test it."
    if not_saved:
        paragraphs["Not saved"] = not_saved
    parts = [f"<h1>{html.escape(name)}: ringdown</h1>"]
    parts += [
        f"<p><b>{heading}.</b> {html.escape(text)}</p>" for heading, text in paragraphs.items()
    ]
    return "\n".join(parts)


def describe_measurement(spectrum: Spectrum) -> str:
    """Return what the first adopted fit measured, or why it measured nothing."""
    times, rule = spectrum.adoption
    if not times:
        return f"Nothing yet: {rule}."
    fit = spectrum.adopted[0]
    if fit.problem and fit.is_faint:
        return (
            f"Nothing: {fit.problem}. {LN_B} This ringdown is too faint by itself, but it can "
            "still be combined with those of other events, to test gravity."
        )
    if fit.problem:
        return f"Nothing: {fit.problem}. Widen that range, as this fit cannot be used as it is."
    row = table.build_rows(spectrum)[spectrum.fits.index(fit)]
    f_low, f_hz, f_high = row["f_hz"]
    tau_low, tau_ms, tau_high = row["tau_ms"]
    return (
        f"The remnant's main mode has a frequency f of {f_hz:.1f} Hz ({f_low:.1f} to {f_high:.1f}) "
        f"and a damping time τ of {tau_ms:.2f} ms ({tau_low:.2f} to {tau_high:.2f}), as the "
        "detectors see them. Each range holds 90% of the probability. "
        f"This is from {MODELS[fit.kind]}."
    )


def describe_gr_test(spectrum: Spectrum) -> str:
    """Return whether that agrees with the Kerr black hole that the inspiral predicts."""
    try:
        result = deviation(spectrum)
    except UnavailableError:
        return (
            f"It cannot be tested without an independent measure of the remnant. {IMR_SAMPLES_HINT}"
        )
    except InputError as error:
        return f"It cannot be tested: {error}."
    if result.delta_f is None or result.delta_tau is None:
        (reason,) = result.left_out.values()
        return (
            "This event cannot test it. The test compares the ringdown with what the earlier part "
            f"of the signal, the inspiral, predicts. Here {reason}."
        )
    deviations = "by δf = {1:+.1%} ({0:+.1%} to {2:+.1%})".format(*result.delta_f)
    deviations += " and δτ = {1:+.0%} ({0:+.0%} to {2:+.0%})".format(*result.delta_tau)
    inside = (result.gr_level or 0) <= CREDIBLE_LEVEL
    verdict = "agrees" if inside else "does not agree at the 90% level"
    return (
        f"The ringdown {verdict}. Its f and τ differ from those of the black hole that the "
        f"inspiral predicts {deviations}, where general relativity has zero. That prediction is "
        "the result for the whole signal, with the ringdown's part taken out. "
        f"{result.conclusion}"
    )


def describe_reliability(spectrum: Spectrum) -> str:
    """Return the fit's strength, and any reason to doubt it."""
    fit = spectrum.adopted[0]
    strength = (
        f"The fitted part of the signal has a signal-to-noise ratio (SNR) of {fit.snr:.1f}, and "
        f"ln B = {fit.log_bayes:.1f}. {LN_B}"
    )
    if spectrum.warnings:
        return " ".join([strength, *spectrum.warnings])
    if fit.kind != "merger":
        return f"{strength} This model has no test of its own bias."
    return (
        f"{strength} What the fit leaves is like noise, and no fit that starts later in the signal "
        "differs from it by more than noise allows."
    )
