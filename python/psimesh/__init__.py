"""Networks of learning agents, from Python. docs/python.md is the guide.

The package starts the psimesh binary, passes it arrays and reads its results.
"""

from ._algorithm import DIM, Array, Inbox, Step, Strategy, Task
from ._asynchronous import AsyncStrategy, Message, Outbox
from ._binary import BadInput, Error, Failed, Unmet
from ._commands import check, compare, infer, load, replay, resume, run, weights
from ._results import Comparison, Inference, Run, Weights
from ._worker import serve

__all__ = [
    "DIM", "Array", "AsyncStrategy", "BadInput", "Comparison", "Error", "Failed", "Inbox", "Inference", "Message", "Outbox", "Run", "Step",
    "Strategy", "Task", "Unmet", "Weights", "check", "compare", "infer", "load", "replay", "resume", "run", "serve", "weights",
]
