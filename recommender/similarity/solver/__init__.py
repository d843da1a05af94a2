"""Exact optimal transport, compiled with numba."""
