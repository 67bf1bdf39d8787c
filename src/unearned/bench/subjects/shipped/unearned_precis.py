"""The `precis-i18n` preset. Each profile raises UnicodeEncodeError for a text that it refuses."""

from importlib import import_module

precis_i18n = import_module("precis_i18n")  # the subject's interpreter has it, and ours need not

# As the package's own, so that the report has its version and no artifact is read from its folder.
__version__ = precis_i18n.__version__
__path__ = precis_i18n.__path__

freeform = precis_i18n.get_profile("FreeFormClass").enforce
username = precis_i18n.get_profile("UsernameCaseMapped").enforce


def bad_username(text: str) -> bool:
    try:
        username(text)
    except UnicodeEncodeError:
        return True
    return False
