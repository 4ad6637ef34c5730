#!/usr/bin/python3
"""Mutual TLS while the server's certificate is replaced again and again, in place and a file at a
time. Calls are never retried, so that none can be dropped unseen."""

import argparse
import pathlib
import shutil
import socket
import ssl
import tempfile
import time

import grpc
import harness
from support import serving
from support.certificates import credentials, issue


def served_name(address, authority, identity):
    """The common name that a new connection is shown."""
    context = ssl.create_default_context(cafile=authority.cert)
    context.load_cert_chain(*identity)
    context.set_alpn_protocols(["h2"])
    host, port = address.split(":")
    with context.wrap_socket(socket.create_connection((host, port)), server_hostname=host) as tls:
        return tls.getpeercert()["subject"][0][0][1]


def run(folder, args, verdict):
    authority, other_authority = issue(folder, "authority"), issue(folder, "other-authority")
    live, client = issue(folder, "server", authority), issue(folder, "client", authority)
    trusted = credentials(authority, client)
    strangers = [
        None,
        credentials(authority),
        credentials(authority, issue(folder, "stranger", other_authority)),
    ]
    flags = ["--tls-cert", live.cert, "--tls-key", live.key, "--tls-client-ca", authority.cert]
    with serving.ObservedServer(*flags, credentials=trusted) as server:
        request = serving.request_for(serving.chain(300))
        reply = server.call(serving.INFER, request)

        def step(index, rng):
            if index % 3 == 0:
                assert server.call(serving.INFER, request) == reply
                return "calls on a lasting connection"
            offered = trusted if index % 3 == 1 else rng.choice(strangers)
            with serving.open_channel(server.address, offered) as channel:
                call = channel.unary_unary(serving.INFER).future(request, 60)
                if offered is trusted:
                    assert call.result() == reply
                    return "calls on new connections"
                assert call.code() == grpc.StatusCode.UNAVAILABLE, "a stranger got in"
                return "strangers refused"

        followed = 0
        with harness.Load(step, range(args.clients)) as load:
            for turn in range(args.rotations):
                for new, old in zip(issue(folder, f"server-{turn}", authority), live):
                    shutil.copyfile(new, old)
                    time.sleep(args.pause)
                followed += served_name(server.address, authority, client) == f"server-{turn}"

    verdict.show(
        "rotations followed", f"{followed} of {args.rotations}", followed == args.rotations
    )
    for kind in ("calls on a lasting connection", "calls on new connections", "strangers refused"):
        verdict.show(kind, load.counts[kind], load.counts[kind])
    verdict.show("calls dropped, or strangers let in", load.failures.total(), not load.failures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=12)
    parser.add_argument("--rotations", type=int, default=20)
    parser.add_argument("--pause", type=float, default=0.25, help="seconds after each file")
    verdict = harness.Verdict()
    with tempfile.TemporaryDirectory() as folder:
        run(pathlib.Path(folder), parser.parse_args(), verdict)
    verdict.exit()


if __name__ == "__main__":
    main()
