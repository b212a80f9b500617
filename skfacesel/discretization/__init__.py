"""Fayyad-Irani discretisation; import its estimators from :mod:`skfacesel`."""
