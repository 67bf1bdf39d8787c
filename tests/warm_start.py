"""Starts the real program as a fork of a Python that has already imported it.

Each call is still a process of its own, with its own folder, variables, streams and exit code.
It is spared only the imports, which cost more than most of the commands that the tests give.
"""

import json
import os
import pkgutil
import selectors
import socket
import subprocess
import sys
import traceback
from importlib import import_module

_MESSAGE_BYTES = 1 << 20


def _read_both(pipes, seconds):
    chunks = {pipe: [] for pipe in pipes}
    with selectors.DefaultSelector() as selector:
        for pipe in pipes:
            selector.register(pipe, selectors.EVENT_READ)
        while selector.get_map():
            ready = selector.select(seconds)
            assert ready, "the program hangs"
            for key, _ in ready:
                chunks[key.fd].append(os.read(key.fd, 1 << 16))
                if not chunks[key.fd][-1]:
                    selector.unregister(key.fd)
                    os.close(key.fd)
    return [b"".join(chunks[pipe]).decode() for pipe in pipes]


class WarmStart:
    """The Python that it keeps ends when this process does."""

    def __init__(self):
        self._socket, theirs = socket.socketpair()
        with theirs:
            argv = [sys.executable, __file__, str(theirs.fileno())]
            pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
            self._process = subprocess.Popen(argv, pass_fds=[theirs.fileno()], cwd="/", **pipes)

    def run(self, arguments, env, cwd, timeout):
        (out, to_out), (err, to_err) = os.pipe(), os.pipe()
        request = json.dumps([arguments, env, os.path.abspath(cwd)]).encode() + b"\n"
        socket.send_fds(self._socket, [b"."], [to_out, to_err])
        self._socket.sendall(request)
        os.close(to_out), os.close(to_err)
        stdout, stderr = _read_both([out, err], timeout)
        return subprocess.CompletedProcess(arguments, int(self._socket.recv(16)), stdout, stderr)


def _be_the_program(arguments, env, cwd, streams):
    from unearned.cli import program

    for number, stream in enumerate(streams, 1):
        os.dup2(stream, number)
        os.close(stream)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    sys.argv[1:], sys.path[0] = arguments, cwd  # as `python -m` has them
    code = 1
    try:
        code = program()
    except SystemExit as stop:
        code = stop.code
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush(), sys.stderr.flush()
        os._exit(code)


def _serve(connection):
    import gc

    import unearned
    from unearned.checks.knowledge.tools import all_tools_in

    for module in pkgutil.walk_packages(unearned.__path__, "unearned."):
        if not module.name.endswith(("__main__", ".worker", ".filter_adapter")):
            import_module(module.name)
    all_tools_in([["true"]])  # it compiles a pattern for each tool
    gc.freeze()
    while streams := socket.recv_fds(connection, 1, 2)[1]:
        request = b""
        while not request.endswith(b"\n"):
            request += connection.recv(_MESSAGE_BYTES)
        child = os.fork()
        if not child:
            connection.close()
            _be_the_program(*json.loads(request), streams)
        for stream in streams:
            os.close(stream)
        connection.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
