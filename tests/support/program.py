"""Runs the built program: as a command, or as a server on loopback with a real gRPC client."""

import atexit
import importlib
import os
import pathlib
import shutil
import socket
import subprocess
import sys
import tempfile
import types

import grpc

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("SHAPED_BUILD", ROOT / "build")).resolve()
BINARY = BUILD / "shaped"


def _compile_messages():
    """Every message of shaped.v1, by name, built from the project's proto files."""
    folder = pathlib.Path(tempfile.mkdtemp(prefix="shaped-proto-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    sources = sorted((ROOT / "proto/shaped/v1").glob("*.proto"))
    command = ["/usr/bin/protoc", "-I", ROOT / "proto", f"--python_out={folder}", *sources]
    subprocess.run(command, check=True)
    # Renamed, so that it does not hide the client's package.
    (folder / "shaped").rename(folder / "shaped_messages")
    for module in folder.rglob("*.py"):
        module.write_text(module.read_text().replace("from shaped.v1", "from shaped_messages.v1"))
    sys.path.append(str(folder))
    names = {}
    for source in sources:
        names.update(vars(importlib.import_module(f"shaped_messages.v1.{source.stem}_pb2")))
    return types.SimpleNamespace(**names)


pb = _compile_messages()


def run(*arguments, stdin=None, **options):
    """Runs `shaped ARGUMENTS`, and returns the finished process with its output as text."""
    command = [BINARY, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=120, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


class Server:
    """`shaped serve FLAGS`. Leaving the block stops it, and checks that it exits 0."""

    def __init__(self, *flags):
        self.flags, self.address = [str(flag) for flag in flags], free_address()

    def __enter__(self):
        self.log = tempfile.TemporaryFile()
        command = [BINARY, "serve", "--listen", self.address, *self.flags]
        self.process = subprocess.Popen(command, stdout=self.log, stderr=self.log)
        options = [
            ("grpc.max_receive_message_length", -1),
            ("grpc.enable_http_proxy", 0),
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.min_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 200),
        ]
        self.channel = grpc.insecure_channel(self.address, options=options)
        try:
            grpc.channel_ready_future(self.channel).result(timeout=60)
        except grpc.FutureTimeoutError:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.channel.close()
        self.process.terminate()
        status = self.process.wait(timeout=60)
        with self.log:
            self.log.seek(0)
            assert status == 0, self.log.read()[-8000:].decode(errors="replace")

    def call_bytes(self, method, request, timeout=120):
        return self.channel.unary_unary(f"/shaped.v1.ShapeInference/{method}")(request, timeout)

    def call(self, method, request, timeout=120):
        reply = (
            "InferResponse" if method in ("InferStatic", "InferDynamic") else method + "Response"
        )
        data = self.call_bytes(method, request.SerializeToString(), timeout)
        return getattr(pb, reply).FromString(data)
