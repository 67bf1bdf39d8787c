"""What a check may do for a file, and the languages in which a map can tell."""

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


LANGUAGES = ("python", "javascript", "typescript", "shell", "bats", "go", "rust", "c")
# One tool serves both, so a linter that sees only the JavaScript has missed the TypeScript.
_FAMILIES = {"typescript": "javascript"}


def family_of(language: str) -> str:
    return _FAMILIES.get(language, language)
