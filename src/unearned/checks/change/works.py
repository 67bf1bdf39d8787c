"""The checks of both sides, under the audit file of the base."""

from collections.abc import Sequence
from pathlib import Path

from unearned.checks.audit.work import (
    NoCheck,
    Options,
    Work,
    named,
    nothing_found,
    with_words,
    work_of,
)
from unearned.checks.ci.github.workflows import read_pipeline
from unearned.checks.jobs.plan.checks import LiveCheck
from unearned.errors import UnearnedError, suggest


def _work(root: str, file: Path | None, options: Options) -> Work:
    """A side may have no check at all."""
    try:
        work = work_of(root, file, options._replace(only=()))
    except NoCheck:
        return Work(root, None, options, (), True, pipeline=read_pipeline(root))
    if not work.is_live:
        raise UnearnedError(
            f"--since compares the workflows, and {file and file.name} holds only checks of your "
            "own. Put `live = true` at its top"
        )
    return work


def _with_the_bases_words(work: Work, base: Work) -> Work:
    """A step keeps its owner's word under a new name too. The change's own file has no say."""
    if any(check.job for check in base.live):  # a task that no workflow runs is no guard
        live = [check for check in work.live if check.job]
        work = work._replace(live=live, all_live=live)
    by_identity = {c.identity: base.words[c.name] for c in base.live if c.name in base.words}
    words = {}
    for check in (*work.live, *work.other_steps):
        if word := base.words.get(check.name) or by_identity.get(check.identity):
            words[check.name] = word
    return with_words(work, words)


def _selected(base: Work, head: Work, only: Sequence[str]) -> tuple[Work, Work]:
    """A name may be that of either side."""
    every = [*base.live, *head.live]
    names = list(dict.fromkeys(check.name for check in every))
    for pattern in (each for each in only if not named(each, names, every)):
        raise UnearnedError(f"no check is named {pattern!r}. {suggest(pattern, names)}")
    wanted = {name for pattern in only for name in named(pattern, names, every)}
    left_out = [check for check in base.live if check.name not in wanted]
    others, identities = {c.name for c in left_out}, {c.identity for c in left_out}
    new = [
        c for c in head.live if c.name not in {*wanted, *others} and c.identity not in identities
    ]
    return _only(base, wanted), _only(head, wanted, new)


def _only(work: Work, wanted: set[str], spare: Sequence[LiveCheck] = ()) -> Work:
    """The `spare` ones may stand in for others, and need no answer of their own."""
    live = [check for check in work.live if check.name in wanted]
    others = [step for step in work.other_steps if any(step.walked is c.walked for c in live)]
    not_selected = [check.name for check in work.live if check not in live]
    return work._replace(live=live, other_steps=[*others, *spare], not_selected=not_selected)


def works_of(
    root: str, base_root: str, base_file: Path | None, options: Options
) -> tuple[Work, Work]:
    """That of the base, and that of the change."""
    base = _work(base_root, base_file, options)
    head = _with_the_bases_words(_work(root, None, options), base)
    if not base.live and not head.live:
        raise nothing_found(root)
    return _selected(base, head, options.only) if options.only else (base, head)
