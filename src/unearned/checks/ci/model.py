"""A pipeline as it is written, whichever CI system's files it was read from.

No expression has been evaluated. Each text knows its line, and one that was left out is empty.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from unearned.checks.model.location import Location
from unearned.system import yaml_subset
from unearned.system.yaml_subset import Invalid, Node, Text

NOTHING = Text()
EXPRESSION = re.compile(r"\$\{\{.*?(?:\}\}|\Z)", re.DOTALL)
JobKey = tuple[str, str]  # its file and its id. Several jobs may share a line
OF_THIS_REPOSITORY = ("./", "$/")  # how a `uses` begins
Table = Mapping[str, Node] | Text  # or one expression that gives a whole table


class Span(NamedTuple):
    file: str
    line: int
    last_line: int

    @property
    def location(self) -> Location:
        return Location(self.file, self.line)


class Step(NamedTuple):
    """It has either `run` or `uses`."""

    span: Span
    id: str = ""
    name: Text = NOTHING
    run: Text = NOTHING
    uses: str = ""
    inputs: Mapping[str, Text] = {}
    env: Table = NOTHING
    shell: Text = NOTHING  # with the defaults of its job and workflow
    folder: Text = NOTHING
    condition: Text = NOTHING
    continue_on_error: Text = NOTHING
    is_background: bool = False

    def texts(self) -> list[Text]:
        """All that may hold an expression."""
        own = (self.name, self.run, self.shell, self.folder, self.condition, self.continue_on_error)
        return [*own, *self.inputs.values(), *texts_of(self.env)]


class Job(NamedTuple):
    """It has steps, or `uses` another workflow, or has a `problem`."""

    span: Span
    id: str
    name: Text = NOTHING
    needs: Sequence[str] = ()
    condition: Text = NOTHING
    matrix: Node | None = None
    machine: Sequence[Text] = ()  # the labels that choose its runner
    container: Text = NOTHING  # the image
    container_env: Table = NOTHING
    env: Table = NOTHING
    steps: Sequence[Step] = ()
    outputs: Mapping[str, Text] = {}
    uses: str = ""
    inputs: Mapping[str, Text] = {}
    continue_on_error: Text = NOTHING
    deploys: bool = False  # it has an `environment`
    services: Sequence[str] = ()  # their names
    problem: str = ""  # why it cannot be read, with its file and line

    @property
    def key(self) -> JobKey:
        return self.span.file, self.id

    def texts(self) -> list[Text]:
        """All that its steps are given."""
        return [*texts_of(self.env), *(text for step in self.steps for text in step.texts())]


class Workflow(NamedTuple):
    span: Span
    triggers: Mapping[str, Node]  # each event's filters
    env: Table
    jobs: Sequence[Job]

    def filters(self, event: str) -> yaml_subset.Mapping:
        node = self.triggers.get(event)
        return node if isinstance(node, yaml_subset.Mapping) else yaml_subset.Mapping()


class Action(NamedTuple):
    """One of the repository's own that is made of steps."""

    span: Span
    defaults: Mapping[str, Text]  # of its inputs
    outputs: Mapping[str, Text]
    steps: Sequence[Step]


class Unread(NamedTuple):
    file: str
    reason: str
    refusal: Invalid | None = None  # if GitHub does not take it either


class Pipeline(NamedTuple):
    root: str
    workflows: Sequence[Workflow]
    unread: Sequence[Unread]


def texts_of(table: Table) -> list[Text]:
    values = [table] if isinstance(table, Text) else table.values()
    return [value for value in values if isinstance(value, Text)]


def first_line(script: str) -> str:
    """The name of a step that has none."""
    lines = [line.strip() for line in script.strip().split("\n")]
    return next((line for line in lines if line and not line.startswith("#")), lines[0])
