"""The commands that a shell script can always count on."""

# The shells, and the utilities that every machine has. None of them is ever missing.
_BASE_NAMES = """
    sh bash dash ksh zsh [ awk basename cat chgrp chmod chown cksum cmp comm cp cut date dd df diff
    dirname du echo egrep env expand expr false fgrep find fold getconf grep head hostname id join
    kill ln locale ls mkdir mkfifo mktemp mv nice nl nohup nproc od paste printenv printf ps pwd
    readlink realpath rm rmdir sed seq sleep sort split stat stty tail tee test time timeout touch
    tput tr true tsort tty uname unexpand uniq unlink wc which whoami xargs yes
"""
BASE_PROGRAMS = frozenset(_BASE_NAMES.split())
_BUILT_IN_NAMES = """
    . : [[ alias break case cd command continue declare esac eval exit export for function getopts
    hash let local mapfile popd pushd read readarray readonly return set shift shopt source trap
    type ulimit umask unset wait
"""
BUILT_INS = frozenset(_BUILT_IN_NAMES.split())
# Those of both kinds that can be made to start another program.
_STARTER_NAMES = """
    . alias awk bash command dash env eval exec find function ksh nice nohup sed sh source split
    time timeout trap xargs zsh
"""
STARTERS = frozenset(_STARTER_NAMES.split())
