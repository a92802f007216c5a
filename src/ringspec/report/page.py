"""`ringspec report`: run the report notebook, and keep its prose and outputs as one page."""

import html
import re
from collections.abc import Mapping
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat
from markdown_it import MarkdownIt

from ringspec.config import load_analysis
from ringspec.io.files import remove_stale_directories, write_text
from ringspec.runner.notebook import REPORT

EVENT_NAME = re.compile(r"GW\d{6}(_\d{6})?(-v\d+)?")  # a date; perhaps a time and a version
PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><style>
body {{font: 16px/1.5 system-ui, sans-serif; max-width: 56em; margin: 2em auto; padding: 0 1em}}
div {{overflow-x: auto}}
img {{max-width: 100%; min-width: 36em}}  /* on a phone it scrolls, so that its text can be read */
table {{border-collapse: collapse; font-size: 85%; margin-bottom: 1em}}
td, th {{padding: 0.2em 0.6em; text-align: left; border-bottom: 1px solid #ddd}}
td {{white-space: nowrap}}
table.words td {{white-space: normal; overflow-wrap: anywhere}}
table.words td:first-child {{white-space: nowrap}}
footer {{margin-top: 2em; font-size: 85%; color: #555}}
@media print {{
  body {{font-size: 11pt; margin: 0; padding: 0}}
  div {{overflow: visible; break-inside: avoid}}
  h2 {{break-after: avoid}}
  img {{min-width: 0}}
  table {{font-size: 7.5pt}}
  td, th {{padding: 0.2em 0.4em; white-space: normal}}
}}
</style></head><body>{body}
<footer>Made by ringspec {version} on {date}.</footer></body></html>
"""


def write_report(name: str, out: Path | None, changes: Mapping[str, Any]) -> Path:
    """Analyse a TOML file, a shipped analysis or a GWOSC event, and return the page's path."""
    out = out or Path(f"{Path(name).stem}-report")
    if EVENT_NAME.fullmatch(name) and not Path(name).is_file():
        name = str(_download_event(name, out, changes))
    title = load_analysis(name, changes).name
    remove_stale_directories(out)
    notebook = REPORT.execute({"analysis": name, "changes": dict(changes), "out": str(out)})
    page = out / "report.html"
    footer_fields = {"version": version("ringspec"), "date": date.today().isoformat()}
    write_text(
        page, PAGE.format(title=html.escape(title), body=_render_body(notebook), **footer_fields)
    )
    return page


def _download_event(name: str, out: Path, changes: Mapping[str, Any]) -> Path:
    """Write a GWOSC event's analysis into `out`, download its strain, and return the analysis."""
    from ringspec.strain import download  # slow to import, and a local file does not need it

    path = out / f"{name}.toml"
    if not path.is_file():  # one that is there may have been edited
        write_text(path, download.build_analysis_text(name))
    for _ in download.download_inputs(load_analysis(str(path), changes)):
        pass  # each step downloads one file
    return path


def _render_body(notebook: nbformat.NotebookNode) -> str:
    """Return an executed notebook's prose, figures and tables as HTML, without its tutorial."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    parts = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and "tutorial" not in cell.metadata.get("tags", ()):
            parts.append(markdown.render(cell.source))
        for output in cell.get("outputs", ()):
            data = output.get("data", {})
            if "image/png" in data:
                alt = html.escape(cell.metadata.mystnb.image.alt)
                source = f"data:image/png;base64,{data['image/png']}"
                parts.append(f'<div><img alt="{alt}" src="{source}"></div>')
            elif data:
                rendered = data.get("text/html") or markdown.render(data["text/markdown"])
                parts.append(f"<div>{rendered}</div>")
    return "\n".join(parts)
