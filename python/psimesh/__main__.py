"""The psimesh command."""

from ._binary import main

main()
