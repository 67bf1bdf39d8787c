"""The tasks of a Rakefile, as far as its words show them. It is Ruby, and may do anything else."""

import re

# The libraries that define a task: the name that it has by default, and the tool that it starts.
_LIBRARIES = {
    r"RSpec::Core::RakeTask\.new": ("spec", "rspec"),
    r"(?:Rake|Minitest)::TestTask\.(?:new|create)": ("test", "rake test"),
    r"RuboCop::RakeTask\.new": ("rubocop", "rubocop"),
    r"require .standard/rake": ("standard", "standardrb"),
}
_TASK = re.compile(
    r"""(?m)^([ \t]*)(?:multi)?task[ (]+[:"']?([\w:]*\w)["']?"""
    r"(?:(?::| *=>) *((?:%[iw])?[\[(][^\])]*|\S+))?(.*(?:\n(?:\1[ \t].*)?)*)"
)
_STARTED = re.compile(r"""\b(?:sh|system|(Task))[ (\[]+((?:[:"'][^\])}\n]*))""")


def tasks_in(text: str) -> dict[str, str]:
    """Each as a script, in which a task that it needs is `rake NAME`."""
    text, lines = re.sub(r"(?m)(^|\s)#(?!\{).*", "", text), dict[str, list[str]]()
    for library, (usual, command) in _LIBRARIES.items():
        for name in re.findall(rf"""{library}(?:[ (]+[:"'](\w+))?""", text):
            lines[name or usual] = [command]
    of_libraries = list(lines)
    for _, name, needs, body in _TASK.findall(text):
        names = re.findall(r"(?<![%\w])\w[\w:]*", needs)
        own = lines.setdefault(name, [])
        # A variable may hold any of them.
        own += (f"rake {each}" for each in (of_libraries if needs[:1].isalpha() else names))
        for is_task, words in _STARTED.findall(body):
            own.append(("rake " if is_task else "") + re.sub("^:|[\"',]", "", words))
    return {name: "\n".join(own) for name, own in lines.items()}
