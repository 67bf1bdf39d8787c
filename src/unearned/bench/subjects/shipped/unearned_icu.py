"""The `icu` preset: ICU's spoof checker, with its default settings, through PyICU."""

from importlib import import_module

try:
    icu = import_module("icu")  # the subject's interpreter has it, and ours need not
except ModuleNotFoundError:  # its package has another name
    raise ModuleNotFoundError("No PyICU, which Debian has as python3-icu") from None

__version__ = f"{icu.ICU_VERSION} (Unicode {icu.UNICODE_VERSION}, PyICU {icu.VERSION})"
__path__ = icu.__path__

_CHECKER = icu.SpoofChecker()
_ONE_SCRIPT = icu.SpoofChecker()
_ONE_SCRIPT.setRestrictionLevel(icu.URestrictionLevel.SINGLE_SCRIPT_RESTRICTIVE)
_ONE_SCRIPT.setChecks(icu.USpoofChecks.RESTRICTION_LEVEL)


def skeleton(text: str) -> str:
    return str(_CHECKER.getSkeleton(0, text))  # ICU no longer reads the first argument


def check(text: str) -> bool:
    return bool(_CHECKER.check(text))


def mixes_scripts(text: str) -> bool:
    return bool(_ONE_SCRIPT.check(text))
