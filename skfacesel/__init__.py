"""From face photographs, or any wide table, to a small, certified set of features."""

__version__ = "0.1.0"
