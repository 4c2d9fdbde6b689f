import asyncio
import concurrent.futures
import json
import msvcrt
import subprocess
import sys

import grpc
import psutil
import pytest
import win32api
import win32security
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from shadowd_client import Unavailable, connect, connect_async
from shadowd_client.v1 import shadow_pb2, shadow_pb2_grpc
from tests.support import ROOT, eventually, gone, require, write

FAMILY = (
    "import subprocess, sys, time;"
    "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)']);"
    "print(child.pid, flush=True); time.sleep(float(sys.argv[1]))"
)


def endpoint(home):
    with open(home.daemon.info().endpoint_path) as file:
        return json.load(file)


def test_grpc_js_does_the_main_job_through_the_pipe(home, shop):
    require("node")
    info = home.daemon.info()
    write(shop, {"large": bytes(9_000_000)})

    def client():
        edit = (ROOT / "examples/edits/rename.patch").read_text()
        command = [
            "node",
            ROOT / "clients/vscode/out/pipe-client.js",
            info.endpoint_path,
            shop,
            edit,
        ]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    found = client()
    assert found.pop("socket") == info.socket_path and info.socket_path.startswith("\\\\.\\pipe\\")
    assert found.pop("promotion") == home.daemon.history()[0].id
    assert found == {"broken": ["shop/cart.py"], "size": 9_000_000, "refusal": "bad_path"}
    home.kill()
    assert client() == {}


def test_every_call_on_the_port_needs_this_starts_token(home):
    old = endpoint(home)
    home.daemon.stop()
    new = endpoint(home)
    assert new["pipe"] != old["pipe"]
    with grpc.insecure_channel(f"127.0.0.1:{new['port']}", [("grpc.enable_http_proxy", 0)]) as port:
        stub = shadow_pb2_grpc.ShadowServiceStub(port)
        listing = [reflection_pb2.ServerReflectionRequest(list_services="")]
        reflect = reflection_pb2_grpc.ServerReflectionStub(port).ServerReflectionInfo
        for call in (
            lambda **how: stub.GetInfo(shadow_pb2.GetInfoRequest(), **how),
            lambda **how: list(stub.ListShadows(shadow_pb2.ListShadowsRequest(), **how)),
            lambda **how: health_pb2_grpc.HealthStub(port).Check(
                health_pb2.HealthCheckRequest(), **how
            ),
            lambda **how: list(reflect(iter(listing), **how)),
        ):
            for given in ([], [("authorization", f"Bearer {old['token']}")]):
                with pytest.raises(grpc.RpcError) as failure:
                    call(metadata=given)
                assert failure.value.code() is grpc.StatusCode.UNAUTHENTICATED
            assert call(metadata=[("authorization", f"Bearer {new['token']}")])


def test_the_pipe_is_for_this_user_alone(shared):
    token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32security.TOKEN_QUERY)
    user = win32security.GetTokenInformation(token, win32security.TokenUser)[0]
    with open(shared.daemon.info().socket_path, "r+b", buffering=0) as pipe:
        handle, what = msvcrt.get_osfhandle(pipe.fileno()), win32security.DACL_SECURITY_INFORMATION
        allowed = win32security.GetKernelObjectSecurity(handle, what).GetSecurityDescriptorDacl()
    assert [allowed.GetAce(n)[2] for n in range(allowed.GetAceCount())] == [user]


def test_one_daemon_starts_on_demand_and_stops(home, ws):
    assert home.run("status").returncode == 4
    with concurrent.futures.ThreadPoolExecutor() as threads:
        assert len({found["pid"] for found in threads.map(home.json, ["start"] * 3)}) == 1
    second = subprocess.run([sys.executable, "-m", "shadowd"], env=home.env, capture_output=True)
    assert (second.returncode, b"already running" in second.stderr) == (3, True)
    shadow, process = home.daemon.open(write(ws, {"a": "1"})), home.process()
    assert home.json("stop")["pid"] == process.pid
    assert gone(process)
    with pytest.raises(Unavailable), connect(home.path, start=False):
        pass

    async def read():
        async with connect_async(home.path) as daemon:
            return await (await daemon.shadow(shadow.id)).read("a")

    assert asyncio.run(read()) == b"1"


def test_a_failure_to_start_is_told(home):
    home.configure("idle_timeout = 3")
    assert "idle_timeout" in home.json("start", status=4)["error"]["message"]


def test_children_die_with_their_command_and_with_the_daemon(home, shop):
    shadow = home.daemon.open(shop)
    for seconds, timeout in (("0", None), ("600", 8)):
        done = shadow.run(["python", "-c", FAMILY, seconds], sandbox="none", timeout=timeout)
        assert done.timed_out == bool(timeout)
        eventually(lambda done=done: not psutil.pid_exists(int(done.stdout)))
    shadow.lint()
    with shadow.spawn(["python", "-c", FAMILY, "600"], sandbox="none") as command:
        next(iter(command))
        children = home.process().children(recursive=True)
        assert len(children) >= 4  # ruff, ty, the command and its child
        home.kill()
        eventually(lambda: all(map(gone, children)))
    assert shadow.lint().clean
