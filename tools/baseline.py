"""Remake all that is committed and computed: the shipped spectra, the figures and each .ipynb.

With notebook numbers as arguments, only those are run, and no event's spectrum is remade. The
argument `matched` remakes the spectra and figures of gw250114-matched.
"""

import os
import shutil
import sys

import catalogue
import nbformat

import ringspec as rs
from ringspec.config import DEFAULT_ANALYSIS, load_analysis
from ringspec.io.files import ROOT, write_text
from ringspec.runner.notebook import NOTEBOOKS, PAPER, Notebook
from ringspec.runner.reproduce import reproduce
from ringspec.spectra.spectrum_file import SHIPPED_DIRECTORY
from ringspec_paper.scorecard import MATCHED_ANALYSIS

OVERTONE_RANGES = {
    "220": {"f_hz": [150, 350], "tau_ms": [2, 12]},
    "221": {"f_hz": [150, 350], "tau_ms": [0.5, 3.5]},
}


def remake_event_spectra() -> None:
    """Remake the catalogue's spectra, and GW250114's with two free modes."""
    catalogue.main()
    two_modes = rs.scan(load_analysis().default_model, modes=OVERTONE_RANGES, start_times=[4, 6, 8])
    two_modes.adopting([6]).save(SHIPPED_DIRECTORY / "overtone.h5")


def remake_matched() -> None:
    """Run the matched analysis, and ship its spectra and scores in a directory of their own."""
    output_directory = ROOT / "figures" / MATCHED_ANALYSIS
    print(*reproduce(MATCHED_ANALYSIS, output_directory), sep="\n")
    shutil.copytree(
        output_directory / "spectra", SHIPPED_DIRECTORY / MATCHED_ANALYSIS, dirs_exist_ok=True
    )


def remake_notebook(notebook: Notebook) -> None:
    """Execute the notebook, write its .ipynb, and ship the spectra that it writes."""
    output_directory = ROOT / "figures" / ("" if notebook in PAPER else "extras")
    executed = notebook.execute({}, RINGSPEC_OUT=str(output_directory))
    executed.metadata = {key: notebook.source.metadata[key] for key in ("kernelspec", "ringspec")}
    executed.metadata.jupytext = {
        "formats": "ipynb,py:percent",
        "notebook_metadata_filter": "ringspec",
    }
    executed.metadata.language_info = {"name": "python"}
    for index, cell in enumerate(executed.cells):  # no timings or random ids in the history
        cell.metadata = {key: x for key in ("tags", "mystnb") if (x := cell.metadata.get(key))}
        cell.id = f"cell-{index}"
    write_text(notebook.path.with_suffix(".ipynb"), nbformat.writes(executed) + "\n")
    for pattern in notebook.writes:
        if pattern.startswith("spectra/"):
            for result in output_directory.glob(f"{pattern}.*"):
                shutil.copy(result, SHIPPED_DIRECTORY)


def main(numbers: list[str]) -> None:
    if not load_analysis().has_strain:
        raise SystemExit("The baseline is made from the strain: run `make all-data` first.")
    if not numbers:
        remake_event_spectra()
    if not numbers or "matched" in numbers:  # first, as notebooks 10 and 18 read its results
        remake_matched()
    for notebook in NOTEBOOKS:
        if not numbers or notebook.path.name[:2] in numbers:
            print(notebook.path.stem, flush=True)
            remake_notebook(notebook)
    if not numbers:
        print(*reproduce(DEFAULT_ANALYSIS), sep="\n")


if __name__ == "__main__":
    os.environ["TQDM_DISABLE"] = "1"
    main(sys.argv[1:])
