"""Sphinx settings for `make html`. The notebooks are shown as stored, and not run again."""

project = html_title = "ringspec"
author = "The ringspec authors"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinxcontrib.katex"]
include_patterns = ["index.md", "CHANGELOG.md", "docs/*.md", "docs/*.rst", "notebooks/*.ipynb"]
include_patterns += ["figures/scorecard.md"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
autodoc_typehints = "none"
html_theme = "furo"
html_show_copyright = False
html_static_path = ["site.css", "site.js"]
html_js_files = ["site.js"]
# Formulas become MathML, which the browser draws itself, so nothing comes from the network.
katex_options = "output: 'mathml',"
katex_css_path = "site.css"
