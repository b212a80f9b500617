"""Transformers that take images."""
