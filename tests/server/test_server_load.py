"""Admission, stalled clients, cancellation and memory."""

import contextlib
import socket

import pytest
from grpc import StatusCode
from support import wire
from support.http2 import RawCall, prefix
from support.program import BINARY
from support.serving import (
    HEALTH_CHECK,
    INFER,
    IS_SANITIZED,
    MIB,
    REGISTER,
    SERVING,
    SLOW,
    HeldCall,
    ObservedServer,
    chain,
    last_shape,
    may_retry,
    request_for,
    slow_request,
    wait_until,
    with_weights,
)

SMALL = request_for(chain(2))
measures_memory = pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer holds memory of its own")


def declared(size):
    return [("shaped-request-bytes", str(size))]


def reasons(server):
    return " ".join(entry.get("reason", "") for entry in server.log("call"))


def test_a_full_queue_refuses_at_once_and_health_still_answers():
    with ObservedServer("--workers", 1, "--queue", 2) as server:
        busy = server.start_call(SLOW, slow_request())
        server.wait_for_metric("shaped_busy_workers", 1)
        queued = [server.start_call(INFER, SMALL) for _ in range(2)]
        server.wait_for_metric("shaped_queued_calls", 2)

        error = server.refusal(INFER, SMALL)
        assert error.code() == StatusCode.RESOURCE_EXHAUSTED and may_retry(error)
        assert server.call(HEALTH_CHECK, b"") == SERVING

        queued[0].cancel()
        server.wait_for_metric("shaped_queued_calls", 1)
        busy.cancel()
        assert last_shape(queued[1].result()) == [None, 3]
        server.wait_for_metric("shaped_admitted_calls", 0)
        assert server.metrics()["shaped_message_bytes"] == 0


def test_a_deadline_or_a_lost_client_stops_the_work():
    with ObservedServer("--workers", 1) as server:
        error = server.refusal(SLOW, slow_request(), timeout=0.3)
        assert error.code() == StatusCode.DEADLINE_EXCEEDED
        server.wait_for_metric("shaped_busy_workers", 0)
        with RawCall(server.address, SLOW) as call:
            call.send_message(slow_request())
            server.wait_for_metric("shaped_busy_workers", 1)
        server.wait_for_metric('shaped_calls_total{method="InferDynamic",code="CANCELLED"}', 1)
        assert server.call(INFER, SMALL)


def test_an_upload_does_not_wait_a_round_trip_for_every_64_kib():
    with ObservedServer() as server, RawCall(server.address, INFER) as call:
        call.send_message(SMALL)
        call.wait_for_end()
        assert call.window() > MIB // 2


def test_a_declared_size_is_judged_before_the_upload():
    with ObservedServer("--memory", "256MiB", "--stall-timeout", "1h") as server:
        limit = server.settings["max_request"]
        too_large = HeldCall(server.channel, INFER, SMALL, declared(limit + 1)).future
        assert too_large.code() == StatusCode.RESOURCE_EXHAUSTED and not may_retry(too_large)
        assert "--max-request-bytes" in too_large.details()

        first = HeldCall(server.channel, INFER, SMALL, declared(limit))
        server.wait_for_metric("shaped_admitted_calls", 1)
        second = HeldCall(server.channel, INFER, SMALL, declared(limit)).future
        assert second.code() == StatusCode.RESOURCE_EXHAUSTED and may_retry(second)
        assert server.call(INFER, SMALL) == first.finish()

        for size in ("-1", "1e3", "9" * 30):
            error = server.refusal(INFER, SMALL, metadata=declared(size))
            assert error.code() == StatusCode.INVALID_ARGUMENT


@pytest.mark.parametrize("metadata", [[], declared(10)])
def test_the_real_size_counts_whatever_was_declared(metadata):
    with ObservedServer("--max-request-bytes", 1000) as server:
        assert server.call(REGISTER, wire.field(1, bytes(997)), metadata=metadata)
        error = server.refusal(REGISTER, wire.field(1, bytes(998)), metadata=metadata)
        assert (
            error.details()
            == "the request has 1001 bytes, and the limit is 1000 (--max-request-bytes)"
        )


def stall_upload(server):
    call = RawCall(server.address, INFER)
    call.send(prefix(1000) + b"half")
    return call


def never_read(server):
    call = RawCall(server.address, INFER)
    call.send_message(request_for(chain(8000)))
    return call


@pytest.mark.parametrize("stall", [stall_upload, never_read])
def test_stalled_clients_give_way_when_the_server_is_full(stall):
    flags = ("--workers", 1, "--queue", 2, "--stall-timeout", "100ms")
    with ObservedServer(*flags) as server, contextlib.ExitStack() as calls:
        for _ in range(3):
            calls.enter_context(stall(server))
        server.wait_for_metric("shaped_admitted_calls", 3)
        wait_until(lambda: server.start_call(INFER, SMALL).code() == StatusCode.OK)
        wait_until(lambda: "--stall-timeout" in reasons(server))
        server.wait_for_metric("shaped_admitted_calls", 2)


def test_unread_replies_do_not_hold_the_queue_up():
    flags = ("--memory", "128MiB", "--cache", "32MiB", "--stall-timeout", "50ms")
    with ObservedServer(*flags) as server, contextlib.ExitStack() as calls:
        for _ in range(16):
            calls.enter_context(never_read(server))
        wait_until(lambda: server.start_call(INFER, SMALL).code() == StatusCode.OK)
        wait_until(lambda: "--stall-timeout" in reasons(server))


@pytest.mark.parametrize(
    "stall, reason", [(stall_upload, "did not arrive"), (never_read, "was not read")]
)
def test_a_transfer_times_out(stall, reason):
    with ObservedServer("--transfer-timeout", "300ms") as server, stall(server) as call:
        call.wait_for_end()
        wait_until(lambda: reason in reasons(server))
        assert server.metrics()["shaped_message_bytes"] == 0


def test_it_listens_again_after_running_out_of_descriptors():
    with ObservedServer(program=("prlimit", "--nofile=64", BINARY)) as server:
        host, port = server.address.split(":")
        with contextlib.ExitStack() as connections:
            for _ in range(80):
                connections.enter_context(socket.create_connection((host, port)))
            wait_until(lambda: server.log("out_of_descriptors"))
        wait_until(lambda: server.start_call(INFER, SMALL, 1).code() == StatusCode.OK)


def test_a_call_that_outgrows_its_share_runs_again_with_more():
    request = request_for(chain(20000))
    with ObservedServer() as server:
        expected = server.call(INFER, request)
    with ObservedServer("--memory", "1GiB", "--workers", 100) as server:
        calls = [server.start_call(INFER, request) for _ in range(3)]
        assert [call.result() for call in calls] == [expected] * 3
        assert server.metrics()["shaped_large_calls_total"] == 3
    with ObservedServer("--max-call-memory", "1MiB") as server:
        error = server.refusal(INFER, request)
        assert error.code() == StatusCode.RESOURCE_EXHAUSTED and not may_retry(error)
        assert str(MIB) in error.details()


@measures_memory
def test_an_upload_of_unknown_length_cannot_pass_the_budget():
    with ObservedServer("--memory", "128MiB") as server, RawCall(server.address, INFER) as call:
        call.send(prefix(1000 * MIB))
        for _ in range(1000):
            call.send(bytes(MIB))
        assert call.has_ended
        assert server.memory("VmHWM") < 128 * MIB
        assert server.call(INFER, SMALL)


@measures_memory
def test_memory_returns_after_a_burst():
    request = request_for(with_weights(chain(3000), 8 * MIB))
    with ObservedServer() as server:
        server.call(INFER, SMALL)
        before = server.memory()
        for call in [server.start_call(INFER, request) for _ in range(12)]:
            call.result()
        assert server.memory("VmHWM") > before + 16 * MIB
        server.channel.close()  # gRPC keeps an open connection's read buffer.
        wait_until(lambda: server.memory() < before + 3 * MIB)
