"""A deadlock checker with the classic flaw: it succeeds unless it finds a problem.

It finds every cycle and refuses what is not a graph. It also calls the empty graph safe.

    unearned score --subject 'python3 examples/vacuous_checker.py {input}'
"""

import json
import sys
from graphlib import CycleError, TopologicalSorter


def is_graph(value):
    return isinstance(value, dict) and all(
        isinstance(waits, list) and all(isinstance(node, str) for node in waits)
        for waits in value.values()
    )


try:
    with open(sys.argv[1], encoding="utf-8") as file:
        graph = json.load(file)
    if not is_graph(graph):
        sys.exit("not a wait-for graph")
    TopologicalSorter(graph).prepare()
except CycleError as error:
    sys.exit(f"deadlock: {' -> '.join(error.args[1])}")
except (OSError, ValueError) as error:
    sys.exit(f"unreadable: {error}")
print(f"safe: no deadlock among {len(graph)} nodes")
