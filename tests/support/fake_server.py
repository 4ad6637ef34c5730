"""A gRPC server on loopback that answers as a test tells it to, for what a real one seldom does."""

import concurrent.futures
import contextlib
import socket

import grpc


class FakeServer(grpc.GenericRpcHandler):
    """`answer(method, request_bytes, context)` returns the reply's bytes, or aborts."""

    def __init__(self, answer):
        self.answer, self.calls = answer, []

    def service(self, details):
        method = details.method.rpartition("/")[2]

        def handle(request, context):
            self.calls.append(method)
            return self.answer(method, request, context)

        return grpc.unary_unary_rpc_method_handler(handle)

    def __enter__(self):
        self.server = grpc.server(concurrent.futures.ThreadPoolExecutor(2), handlers=[self])
        self.address = f"127.0.0.1:{self.server.add_insecure_port('127.0.0.1:0')}"
        self.server.start()
        return self

    def __exit__(self, *_):
        self.server.stop(None).wait()


def refuse_as_busy(context):
    context.set_trailing_metadata([("grpc-retry-pushback-ms", "5")])
    context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "the queue is full")


@contextlib.contextmanager
def dead_address():
    """A port that this test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"
