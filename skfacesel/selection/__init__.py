"""Feature selectors; import them from :mod:`skfacesel`."""
