"""Small workflows for the tests of a live audit."""

import json
from textwrap import dedent, indent

from probing import APP, repository

CHECKOUT = "uses: actions/checkout@v4"


def run(script, **keys):
    """A step. `if_` stands for `if`, and `_` elsewhere for `-`."""
    named = {key.rstrip("_").replace("_", "-"): value for key, value in keys.items()}
    return "\n".join(f"{k}: {json.dumps(v)}" for k, v in {**named, "run": script}.items())


def job(*steps, head="", machine="ubuntu-latest"):
    """It checks out the code, unless it waits for other jobs or has a checkout of its own."""
    if "needs:" not in head and not any("actions/checkout" in step for step in steps):
        steps = (CHECKOUT, *steps)
    listed = "".join(f"- {indent(dedent(step).strip(), '  ')[2:]}\n" for step in steps)
    return f"runs-on: {machine}\n{dedent(head).strip()}\nsteps:\n{listed}"


def workflow(on="[push, pull_request]", top="", **jobs):
    body = "".join(f"  {name}:\n{indent(text, '    ')}\n" for name, text in jobs.items())
    return f"on: {on}\n{top}\njobs:\n{body}"


def project(text, files=()):
    return repository({**APP, ".github/workflows/ci.yml": text, **dict(files)}, committed=True)
