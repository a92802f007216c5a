"""The `ringspec` command: a thin wrapper of the public API, whose defaults it keeps.

Each subcommand is the function of its name, and that function's docstring is its help. Each imports
what it needs when it runs, so that the command starts quickly.
"""

import argparse
import io
import sys
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import ringspec as rs
from ringspec.errors import InputError
from ringspec.io.files import reject_overwritten_inputs
from ringspec.io.formatting import format_json
from ringspec.io.interrupts import exit_on_signals

ANALYSIS_HELP = "a shipped analysis (such as gw250114-hl or gw150914) or a TOML file"
SPECTRA_HELP = "one for each event: a spectrum, a shipped one's name, or samples; or 'catalogue'"
THEORY_HELP = "edgb (default), sgb, kerr-newman, cubic, quartic-1, quartic-2, or a .py or .csv file"
PRIOR_HELP = "rd-uniform (default), inspiral, imr-extended, imr-posterior[-source] or imr-fixed"
SAMPLE_OPTIONS = ("analysis", "flat_in", "label", "modes", "redshift")
SHARED_OPTIONS = ("flat_in", "label", "modes")  # given once, these serve every file of samples
INPUT_ARGUMENTS = ("analysis", "spectra", "theory")
OUTPUT_ARGUMENTS = ("out", "plot", "table")
PLOT_SUFFIXES = (".png", ".pdf", ".svg")
# A shell reports a program that a signal stopped as 128 plus the signal's number.
EXIT_INTERRUPTED = 130
EXIT_BROKEN_PIPE = 141

Pairs = Sequence[tuple[str, Any]]


def reproduce(analysis: str, changes: Pairs = (), parameter: Pairs = (), **options: Any) -> None:
    """Run the notebooks, and write the paper's figures and tables."""
    from ringspec.runner.reproduce import reproduce

    for line in reproduce(analysis, changes=dict(changes), parameters=dict(parameter), **options):
        print(line, flush=True)


def fetch(analysis: str) -> None:
    """Download an analysis's strain and remnant samples."""
    from ringspec.config import load_analysis
    from ringspec.strain.download import download_inputs

    for path in download_inputs(load_analysis(analysis)):
        print(path, flush=True)


def report(analysis: str, out: Path | None = None, changes: Pairs = ()) -> None:
    """Analyse an event, and write one page that shows the fit and its checks."""
    from ringspec.report.page import write_report

    print(write_report(analysis, out, dict(changes)))


def scan(analysis: list[str], out: Path, json: bool, plot: Path | None, **keys: Any) -> None:
    """Fit the ringdown at each start time, and save the spectrum; for many events, in parallel."""
    from ringspec.spectra.loading import expand_catalogue

    names = [name for given in analysis for name in expand_catalogue(given)]
    if len(names) == 1 and not out.is_dir() and "scheduler" not in keys:
        _scan_one(names[0], out, json, plot, **keys)
    elif plot:
        raise InputError("--plot takes one analysis, with --out SPECTRUM.h5")
    else:
        _scan_many(names, out, json, **keys)


def _scan_many(names: list[str], out: Path, json: bool, changes: Pairs = (), **keys: Any) -> None:
    """Save a spectrum in `out` for each analysis, and report each one's outcome."""
    outcomes = rs.scan_many(names, out, **keys, **dict(changes))
    failures = [outcome for outcome in outcomes if outcome.error]
    if json:
        print(format_json([vars(outcome) | {"path": str(outcome.path)} for outcome in outcomes]))
    for outcome in outcomes:
        if outcome.error:
            _print_error(f"{outcome.analysis}: {outcome.error}")
        elif not json:
            print(f"{outcome.path}: {outcome.status}", flush=True)
    if failures:
        raise InputError(f"{len(failures)} of {len(outcomes)} analyses failed")


def _scan_one(
    analysis: str, out: Path, json: bool, plot: Path | None, changes: Pairs = (), **keys: Any
) -> None:
    """Save one analysis's spectrum as `out`, and print it."""
    from ringspec.config import load_analysis
    from ringspec.spectra.saving import save_if_valid
    from ringspec.spectra.spectrum_file import validate_output_path

    validate_output_path(out)
    spectrum = rs.scan(
        load_analysis(analysis, dict(changes)), keep=out.with_suffix(".pyring"), **keys
    )
    error_message = save_if_valid(spectrum, out)  # first, so that no failure to show it can lose it
    _print_result(spectrum, spectrum.rows() if json else None, plot)
    if error_message:
        raise InputError(error_message)


def export(spectra: Path, out: Path, **keys: Any) -> None:
    """Write a fit's posterior samples as CSV or netCDF, for other programs."""
    rs.load(spectra).export(out, **keys)
    print(out)


def infer(spectra: list[Path], **keys: Any) -> None:
    """Test a theory against a spectrum, or against several events."""
    _run_inference(rs.infer, spectra, **keys)


def deviation(spectra: list[Path], **keys: Any) -> None:
    """Test general relativity: how far f and tau lie from Kerr's, in one event or several."""
    _run_inference(rs.deviation, spectra, **keys)


def _run_inference(
    function: Callable[..., Any],
    spectra: list[Path],
    json: bool,
    plot: Path | None,
    table: Sequence[Path] = (),
    **keys: Any,
) -> None:
    """Load the spectra, give them to `function` with the other options, and show its result."""
    from ringspec.spectra.loading import expand_catalogue

    paths = [path for given in spectra for path in expand_catalogue(given)]
    sample_options = {name: keys.pop(name) for name in SAMPLE_OPTIONS if name in keys}
    options = _assign_file_options(paths, sample_options)
    _reject_overwritten_samples(sample_options.get("analysis", ()), table)
    result = function(
        [rs.load(path, **file_options) for path, file_options in zip(paths, options)], **keys
    )
    for path in table:
        result.save_table(path)
    _print_result(result, result.summary if json else None, plot)


def _reject_overwritten_samples(analyses: Sequence[str], outputs: Sequence[Path]) -> None:
    """Refuse `outputs` that would replace the IMR samples of one of these analyses."""
    for name in analyses:
        from ringspec.config import load_analysis  # slow to import, and only samples need it

        analysis = load_analysis(name)
        if analysis.remnant.samples:
            reject_overwritten_inputs([analysis.resolve_path(analysis.remnant.samples)], outputs)


def _assign_file_options(paths: list[Path], given: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """Return each file's arguments for `load`, with one value of each option per sample file."""
    from ringspec.spectra.loading import find_spectrum
    from ringspec.spectra.spectrum_file import is_spectrum

    options: list[dict[str, Any]] = [{} for _ in paths]
    sample_file_options = [
        file_options
        for file_options, path in zip(options, paths)
        if not is_spectrum(find_spectrum(path))
    ]
    file_count = len(sample_file_options)
    for name, values in given.items():
        if name in SHARED_OPTIONS and len(values) == 1 and file_count > 1:
            values = values * file_count
        if len(values) != file_count:
            flag = "--" + name.replace("_", "-")
            raise InputError(
                f"{flag} is for samples: give it once for each of {file_count} such files"
            )
        for file_options, value in zip(sample_file_options, values):
            file_options[name] = value
    return options


def _print_result(result: Any, json_values: object, plot: Path | None) -> None:
    """Print any `json_values`, or else the result's table; and save its figure to any `plot`."""
    try:
        print(result if json_values is None else format_json(json_values), flush=True)
    finally:  # even if standard output is a broken pipe
        if plot:
            result.plot(plot)


def _print_error(message: str) -> None:
    """Print `message` as one line on standard error."""
    print("ringspec:", *message.split(), file=sys.stderr)


def _parse_assignment(text: str) -> tuple[str, Any]:
    """Split KEY=VALUE. The value is read as TOML if it can be, and otherwise stays text."""
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value.strip()


def _add_assignments(command: argparse.ArgumentParser, *flags: str, dest: str, help: str) -> None:
    command.add_argument(
        *flags, dest=dest, help=help, action="append", type=_parse_assignment, metavar="KEY=VALUE"
    )


def _add_set(command: argparse.ArgumentParser) -> None:
    _add_assignments(command, "--set", dest="changes", help="replace a key of the analysis")


def _add_outputs(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--json", action="store_true", default=False, help="print JSON instead of a table")
    add("--plot", type=Path, default=None, help="draw the result (.png, .pdf or .svg)")


def _add_reproduce_arguments(command: argparse.ArgumentParser) -> None:
    _add_set(command)
    add = command.add_argument
    add("analysis", nargs="?", default="gw250114-hl", help=ANALYSIS_HELP)
    add("--out", type=Path, metavar="DIR", help="default: figures/, or a directory in it")
    add("--extras", action="store_true", help="run notebooks 11 onwards instead")
    description = "set a notebook parameter, as in engine=pyring"
    _add_assignments(command, "-p", "--parameter", dest="parameter", help=description)


def _add_fetch_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("analysis", help=ANALYSIS_HELP)


def _add_scan_arguments(command: argparse.ArgumentParser) -> None:
    _add_set(command)
    _add_outputs(command)
    add = command.add_argument
    add("analysis", nargs="+", help=f"{ANALYSIS_HELP}; several; or 'catalogue'")
    add("--out", type=Path, required=True, help="SPECTRUM.h5, or a directory for several")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler, in place of this machine's cores")
    add("--engine", choices=("exact", "pyring"))
    add("--sinusoids", type=int, choices=(1, 2, 3), help="fit this many free ones; loudest first")
    add("--live-points", type=int, metavar="N", help="for pyRing (default: 256)")


def _add_export_arguments(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("spectra", type=Path, metavar="SPECTRUM", help="a spectrum, or a shipped one's name")
    add("--out", type=Path, required=True, metavar="FILE", help="its extension is .csv or .nc")
    add("--samples", dest="sample_count", type=int, metavar="N", help="default: 10000")
    add("--time", dest="start_time", type=float, metavar="T0", help="default: the adopted one")


def _add_infer_arguments(command: argparse.ArgumentParser) -> None:
    _add_spectra(command)
    add = command.add_argument
    add("--theory", help=THEORY_HELP)
    add("--branch", help="one polarisation branch (default: each, at equal odds)")
    add("--prior", help=PRIOR_HELP)
    add("--coupling-prior", choices=("coupling", "length"), help="flat in this (default: coupling)")
    add("--max-length-km", type=float, metavar="KM", help="where the prior on a shared length ends")
    add("--sigma", type=float, help="soft-truncation width (default: 0.03)")
    add("--convention", choices=("likelihood", "paper"), help="'paper' keeps its factor of tau^2")


def _add_deviation_arguments(command: argparse.ArgumentParser) -> None:
    _add_spectra(command)
    command.add_argument("--prior", help="inspiral (default), imr-posterior or imr-fixed")
    command.add_argument(
        "--mode", metavar="LMN", help="220 (default), or the scan's deviation_mode"
    )


def _add_spectra(command: argparse.ArgumentParser) -> None:
    _add_outputs(command)
    add = command.add_argument
    add("spectra", nargs="+", type=Path, metavar="SPECTRUM", help=SPECTRA_HELP)
    add("--times", nargs="+", type=float, metavar="T0", help="start times to combine, in t_M")
    add("--table", action="append", type=Path, help="write the table (.csv, .tex or .md)")

    samples = command.add_argument_group("for posterior samples, once for each file of them")
    add = samples.add_argument
    add("--analysis", action="append", help="gives the redshift and the remnant priors")
    add("--redshift", action="append", type=float, help="without it, no length is given")
    add("--flat-in", action="append", help="their prior: [log-f,]tau|gamma|log-tau, or mass-spin")
    add("--modes", action="append", nargs="+", metavar="LMN", help="as in: 220 330")
    add("--label", action="append", help="which analysis of a PESummary file")


def _add_report_arguments(command: argparse.ArgumentParser) -> None:
    _add_set(command)
    command.add_argument("analysis", help="a TOML file, or an event's name at GWOSC")
    command.add_argument("--out", type=Path, metavar="DIR", help="default: NAME-report/")


def build_parser() -> argparse.ArgumentParser:
    """Return the parser. It gives the subcommand's function as `run`, beside its arguments."""
    description = "Black-hole spectroscopy, from detector strain to a theory's coupling."
    root_parser = argparse.ArgumentParser(prog="ringspec", description=description)
    commands = root_parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(run: Callable[..., None]) -> argparse.ArgumentParser:
        # An option that is not given is left out, so that the package's own default applies.
        subparser = commands.add_parser(
            run.__name__,
            help=run.__doc__,
            description=run.__doc__,
            argument_default=argparse.SUPPRESS,
        )
        subparser.set_defaults(run=run)
        return subparser

    _add_reproduce_arguments(add_command(reproduce))
    _add_fetch_arguments(add_command(fetch))
    _add_scan_arguments(add_command(scan))
    _add_export_arguments(add_command(export))
    _add_infer_arguments(add_command(infer))
    _add_deviation_arguments(add_command(deviation))
    _add_report_arguments(add_command(report))
    return root_parser


def _reject_overwritten_inputs(arguments: dict[str, Any]) -> None:
    """Refuse a command whose output would replace a file that one of its arguments names."""

    def collect_paths(names: Sequence[str]) -> list[Path]:
        values = [arguments[name] for name in names if arguments.get(name)]
        return [
            Path(x) for value in values for x in (value if isinstance(value, list) else [value])
        ]

    reject_overwritten_inputs(collect_paths(INPUT_ARGUMENTS), collect_paths(OUTPUT_ARGUMENTS))


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status. An input error is one line on standard error."""
    arguments = vars(build_parser().parse_args(argv))
    run = arguments.pop("run")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may have no ζ
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        plot = arguments.get("plot")
        if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
            raise InputError(f"--plot takes a .png, .pdf or .svg file, not {plot}")
        _reject_overwritten_inputs(arguments)
        with exit_on_signals():
            run(**arguments)
    except BrokenPipeError:  # the reader, such as `head`, closed the pipe
        return EXIT_BROKEN_PIPE
    except (InputError, OSError) as error:
        _print_error(str(error))
        return 1
    except KeyboardInterrupt:
        print("ringspec: interrupted", file=sys.stderr)
        return EXIT_INTERRUPTED
    return 0
