"""The misses that are meant: files that checks usually leave alone, or that ask to be left."""

import re

from unearned.checks.knowledge.languages import LANGUAGES
from unearned.checks.knowledge.languages.language import text_of
from unearned.checks.model.duties import Duty

HELPERS = "test helpers"
SAYS_SO = "excluded by the file itself"
OTHER_SYSTEM = "for another system"

# The first that is found in the lower-cased path decides.
_BY_PATH = {
    "vendored": r"/([^/]*[_-])?(vendor(ed|s)?|third[_-]?party|3rd[_-]?party|extern(al)?|deps"
    r"|node_modules|site-packages)/",
    "fixtures": r"/_*(([^/]*[_-])?fixtures?|test[_-]?(data|cases|files)|snapshots?|golden|corpus"
    r"|mocks)_*/|/(tests?|testing|specs?)/(.*/)?(data|cases|inputs?|expected|resources|assets"
    r"|projects|packages|files|roots|ui)/",
    "docs": r"/(docs?|documentation|website|docs[_-]src)/",
    "examples": r"/_?(examples?|samples?|demos?|tutorials?|templates?|playground)/"
    r"|/src/it/.+/src/",  # the projects that a Maven plugin is tried on
    "generated": r"/(_*generated_*|gen|dist|migrations|\.yarn)/|^/_?build/|[._-](generated|gen)\."
    r"|\.min\.[cm]?js$|\.pb\.\w+$|_pb2(_grpc)?\.pyi?$|/(gradle|mvn)w$|/\.husky/_/",
    "settings files": r"/(setup|conf|noxfile|versioneer|\w*hatch_build)\.py$|/\.[^/]*$"
    r"|\.(config|conf)(\.\w+)?\.[cm]?[jt]s$|/(gulp|grunt)file\.js$|/(module|package)-info\.java$",
}
_TESTS = "/(?:tests?|testing|specs?|__tests__)/"
# Tests that lie here are not the project's own. A sample project has a folder of tests too.
_OF_OTHERS = re.compile(
    rf"/_*(([^/]*[_-])?fixtures?|test[_-]?data|vendor(ed)?|node_modules)_*/|{_TESTS}.+{_TESTS}"
)
_GENERATED = re.compile(
    r"(?im)^\W*(#|//|\*|\"\"\").*"
    r"(@generated|do not edit|(auto-?|automatically )generated|generated (by|from|with|automatic))"
)
_HEAD = 1000  # characters, in which a file says that it is generated
_ONLY_COMMENTS = re.compile(r"(?>\s+|#(?![\[a-z]).*|//.*)*+")

_SYSTEMS = r"win(dows|32)|darwin|mac_?os|osx|(free|open|net)bsd|wasm|plan9|solaris|android"
_FOR_ANOTHER_SYSTEM = re.compile(rf"(?<![a-z])({_SYSTEMS})(?![a-z])")
_SKIPS_BY_SYSTEM = re.compile(
    r"(?i)(skip|only|\bif\b)[^\n]*\n?[^\n]*"
    r"(platform|os\.name|version_info|process\.version|GOOS|windows|pypy|darwin|macos)"
)
_FOR_TYPES = r"((typing|mypy|pyright)([_-]tests?)?|type[_-]?(check(s|er|ing)?|tests?))"
_HELPER = re.compile(
    r"(^|/)(?!test_)_?\w*(helpers?|utils?|base|common|conftest|support|shared|mixins?)"
    rf"(\.\w+$|/[^/.]*(?<!_test)\.\w+$)|(^|/){_FOR_TYPES}/"
)
# These are written for the type checker, and do not show that it is meant for the other tests.
TESTS_OF_TYPES = re.compile(rf"(^|/)(tests?|testing)/(.*/)?{_FOR_TYPES}/")


def why_aside(name: str, text: str, holds_tests: bool = False) -> str:
    """For every duty. It is empty for a file that is meant to be checked."""
    path = f"/{name.lower()}"
    is_own_test = holds_tests and not _OF_OTHERS.search(path)
    if is_own_test:  # tests/ui and tests/docs are named for what they test
        path = re.sub(f"({_TESTS}).*/", r"\1", path)
    for kind, pattern in _BY_PATH.items():
        if re.search(pattern, path) and not (is_own_test and kind == "fixtures"):
            return kind
    if _GENERATED.search(text[:_HEAD]):
        return "generated"
    return "empty" if _ONLY_COMMENTS.fullmatch(text) else ""


def why_aside_from(duty: Duty, name: str, family: str, text: str, may_skip: bool) -> str:
    """`may_skip` says that a runner read the file, and may have skipped its tests."""
    language = LANGUAGES[family]
    if duty in language.switches and re.search(language.switches[duty], text, re.MULTILINE):
        return SAYS_SO
    if duty is Duty.TYPE and language.ends_early(text_of(text.encode())):
        return SAYS_SO
    is_compiled = language.is_compiled and duty is not Duty.FORMAT
    if (is_compiled or may_skip) and _FOR_ANOTHER_SYSTEM.search(name.lower()):
        return OTHER_SYSTEM
    if may_skip and _SKIPS_BY_SYSTEM.search(text):
        return OTHER_SYSTEM
    is_named_as_a_test = re.search(r"(^|/)test_[^/]*$", name)
    return HELPERS if duty is Duty.TEST and _HELPER.search(name) and not is_named_as_a_test else ""
