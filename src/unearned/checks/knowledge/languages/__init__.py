"""The languages that defects can be planted in. A new one is a file here, and a line below."""

from unearned.checks.knowledge.languages import (
    c,
    go,
    java,
    javascript,
    php,
    python,
    ruby,
    rust,
    shell,
)

_ALL = (
    python.PYTHON,
    javascript.JAVASCRIPT,
    javascript.TYPESCRIPT,
    shell.SHELL,
    shell.BATS,
    go.GO,
    rust.RUST,
    c.C,
    ruby.RUBY,
    php.PHP,
    java.JAVA,
)
LANGUAGES = {language.name: language for language in _ALL}


def family_of(name: str) -> str:
    return (LANGUAGES[name].dialect_of if name in LANGUAGES else "") or name
