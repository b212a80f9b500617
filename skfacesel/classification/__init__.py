"""Classifiers; import them from :mod:`skfacesel`."""
