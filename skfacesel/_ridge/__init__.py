"""The numeric core of least-squares classification and selection; it knows arrays only."""
