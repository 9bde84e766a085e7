"""The program that hosts run for a task or a strategy that was given as an object."""

from ._worker import serve_pickled

serve_pickled()
