"""Subjects that do nothing, or everything. No suite may find one of them unbeatable."""

__version__ = "1"


def identity(text: str) -> str:
    return text


def delete_all(text: str) -> str:
    return ""


def constant(text: str) -> str:
    return "x"


def refuse(text: str) -> str:
    raise ValueError


def whole(text: str) -> list[str]:
    return [text]


def no_parts(text: str) -> list[str]:
    return []


def latin(text: str) -> list[str]:
    return ["Latin"]


def flag_all(text: str) -> bool:
    return True


def flag_none(text: str) -> bool:
    return False
