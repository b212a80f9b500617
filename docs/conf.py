"""Sphinx settings. Build with `sphinx-build docs docs/_build`."""

from skfacesel import __version__

project = "skfacesel"
release = __version__
copyright = "2027, the skfacesel developers"

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
exclude_patterns = ["_build"]
templates_path = ["_templates"]
html_theme = "furo"

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_typehints = "none"
# scikit-learn adds these methods, with links into its own manual.
_REQUESTS = [f"set_{method}_request" for method in ("fit", "score", "split", "inverse_transform")]
autodoc_default_options = {"exclude-members": ", ".join(_REQUESTS)}
numpydoc_show_class_members = False
