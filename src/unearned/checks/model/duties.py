"""What a check may do for a file."""

from enum import StrEnum


class Duty(StrEnum):
    """The values are in JSON and in baselines."""

    TEST = "test"
    TYPE = "type"
    LINT = "lint"
    FORMAT = "format"

    @property
    def heading(self) -> str:
        return {Duty.TEST: "tests", Duty.TYPE: "types"}.get(self, self.value)

    @property
    def done(self) -> str:
        """What happens to a file that is guarded."""
        return "run" if self is Duty.TEST else "checked"

    @property
    def defect(self) -> str:
        return "a failing test" if self is Duty.TEST else f"a {self} error"

    @property
    def recipe(self) -> str:
        """The name of that defect, in a probe's cases and in the table of tools."""
        return "failing_test" if self is Duty.TEST else f"{self}_error"
