"""--allow-host, --connect and --publish, against servers that the tests start."""

import asyncio
import contextlib
import socket
import sys

import pytest

from shadowd.addresses import HostRule
from shadowd.sandbox.proxy import Proxy, is_allowed
from tests.run.support import free_port, page, serving, until
from tests.support import refused, require, write


@pytest.fixture
def ports(tmp_path):
    """Two servers with the same page."""
    require("curl")
    with serving(write(tmp_path / "site", {"a": "page"})) as one, serving(tmp_path / "site") as two:
        yield one, two


@pytest.mark.parametrize("how", ["", "--proxytunnel"])
def test_a_named_host_is_reached_and_another_is_named(backend, ws, ports, how):
    shadow, (one, two) = backend.open(ws), ports
    hosts = {"allow_hosts": [f"localhost:{one}"]}
    assert shadow.sh(f"curl -fsS {how} http://localhost:{one}/a", **hosts) == "page"
    for host in (f"localhost:{two}", "other.test:81"):
        done = shadow.run(f"curl -fsS {how} http://{host}/a", **hosts)
        assert (done.stdout, done.warnings) == (
            b"",
            [f"The sandbox refused the host {host}. --allow-host {host} allows it."],
        )
    assert shadow.run(f"curl -fsS --noproxy '*' http://localhost:{one}/a", **hosts).exit_code


def test_a_named_port_is_reached_and_the_one_beside_it_is_not(backend, ws, ports):
    shadow, (one, two) = backend.open(ws), ports
    assert shadow.sh(f"curl -fsS localhost:{one}/a 127.0.0.1:{one}/a", connect=[one]) == "pagepage"
    both = {"connect": [one], "allow_hosts": [f"localhost:{two}"]}
    assert shadow.sh(f"curl -fsS localhost:{one}/a localhost:{two}/a", **both) == "pagepage"
    for options in ({"connect": [one]}, {}):
        done = shadow.run(f"curl -fsS localhost:{two}/a", **options)
        assert done.exit_code and f"--connect {two} allows it" in done.warnings[0]


def test_with_no_hole_a_host_is_named_too(backend, ws):
    require("curl")
    (warning,) = backend.open(ws).run("curl -sS https://some.test/a").warnings
    assert warning == "The sandbox refused the host some.test. --allow-host some.test allows it."


def test_under_landlock_a_hole_leads_to_this_machine_alone(landlocked, ws, ports):
    code = f"""if 1:
        from socket import *
        print(socket().getsockopt(SOL_SOCKET, SO_BINDTODEVICE, 16))
        for do in (
            lambda: socket().setsockopt(SOL_SOCKET, SO_BINDTODEVICE, b""),
            lambda: socket(type=SOCK_DGRAM),
            lambda: socket(proto=IPPROTO_MPTCP),
            lambda: socket().sendto(b"x", MSG_FASTOPEN, ("127.0.0.1", {ports[1]})),
        ):
            try: do()
            except OSError: continue
            print("through")
    """
    done = landlocked.daemon.open(ws).run([sys.executable, "-c", code], connect=[ports[0]])
    assert done.stdout == b"b'lo\\x00'\n"


def server(port):
    return [sys.executable, "-u", "-m", "http.server", "--bind", "127.0.0.1", str(port)]


def test_a_published_port_is_reached_until_the_command_ends(backend, ws):
    shadow, inner = backend.open(write(ws, {"a": "1"})), free_port()
    shadow.write("a", "2")
    outer = next(port for port in iter(free_port, 0) if port != inner)
    with shadow.spawn(server(inner), publish=[(outer, inner)]) as process:
        until(process, b"Serving")
        assert [page(outer, "a") for _ in range(3)] == [b"2"] * 3
        error = refused(shadow.run, "true", publish=[(outer, free_port())])
        assert f"port {outer} cannot be published" in error.message
        process.cancel()
        assert process.wait().policy.publish == process.published
    with pytest.raises(ConnectionError):
        socket.create_connection(("127.0.0.1", outer)).close()


def test_what_a_command_sent_arrives_after_it_has_ended(backend, ws):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        code = f"""if 1:
            import socket
            out, sent = socket.create_connection(("127.0.0.1", {port}), 0.5), 0
            try:
                while True: sent += out.send(bytes(1 << 16))
            except TimeoutError: print(sent)
        """
        sent = int(backend.open(ws).sh([sys.executable, "-c", code], connect=[port]))
        with listener.accept()[0] as connection, connection.makefile("rb") as stream:
            assert len(stream.read()) == sent


def test_without_a_loopback_of_its_own_a_port_serves_one_command(landlocked, ws):
    shadow, port = landlocked.daemon.open(ws), free_port()
    with shadow.spawn("cat", publish=[port]) as process:
        assert "another port" in refused(shadow.run, "true", publish=[port]).hint
        process.end_input()
        process.wait()
    assert shadow.run("true", publish=[port]).passed


def test_rivals_get_a_port_each(able, ws):
    port, pages = free_port(), []
    with contextlib.ExitStack() as running:
        for text in (b"1", b"2"):
            (shadow := able.daemon.open(ws)).write("a", text)
            process = running.enter_context(shadow.spawn(server(port), publish=[port]))
            until(process, b"Serving")
            pages.append(process.published[0].outer)
        assert (pages[0], [page(outer, "a") for outer in pages]) == (port, [b"1", b"2"])


def test_the_cli_takes_the_flags_and_says_where_a_port_is(able, ws, ports):
    shadow, port = able.daemon.open(ws), free_port()
    flags = "--connect", str(ports[0]), "--publish", f"{port}:8000", "--memory", "1GB"
    done = able.run("run", shadow.id, *flags, "--", "curl", "-s", f"localhost:{ports[0]}/a")
    said = f"shadowctl: Its port 8000 is at http://127.0.0.1:{port}\n"
    assert (done.stdout, done.stderr.decode()) == (b"page", said)
    for flag, value in (("--connect", "70000"), ("--publish", "a:1"), ("--memory", "2")):
        assert b"is not a" in able.run("run", shadow.id, flag, value, "--", "true").stderr
    assert refused(shadow.run, "true", allow_hosts=["https://a.test/"]).code == "bad_argument"
    assert refused(shadow.run, "true", connect=[1], sandbox="none").code == "no_sandbox"


def test_defaults_are_the_users_and_a_workspace_only_tightens_them(own, ws):
    own.daemon.stop()
    own.configure('[sandbox]\nallow_hosts = ["a.test", "b.test"]\nconnect = [5432]\nmemory = "2GB"')
    shadow = own.start().daemon.open(ws)

    def granted(limits, **wishes):
        write(ws, {".shadowd.toml": f"[sandbox]\n{limits}"})
        policy = shadow.run("true", **wishes).policy
        return policy.allow_hosts, policy.connect, policy.memory // 10**9

    assert granted("", connect=[6379], memory=3 * 10**9) == (["a.test", "b.test"], [5432, 6379], 3)
    assert granted("", network=False, connect=[6379]) == ([], [6379], 2)
    write(ws, {".shadowd.toml": "sandbox.processes = 900_000"})
    assert shadow.run("true", default_limits=True).policy.processes == 2000
    assert granted("network = false\nmemory = '1GB'") == ([], [], 1)
    limits = "allow_hosts = ['a.test', '*.c.test']\nconnect = [6379]\nmemory = '4GB'"
    assert granted(limits, allow_hosts=["x.c.test:443"]) == (["a.test", "x.c.test:443"], [], 2)
    wishes = {"allow_hosts": ["b.test"], "connect": [5432], "network": True, "memory": 5 * 10**9}
    for name, wish in (wishes | {"publish": [8000], "sandbox": "none"}).items():
        assert refused(shadow.run, "true", **{name: wish}).code == "forbidden"
    write(ws, {".shadowd.toml": "sandbox.backend = 'landlock'"})
    assert refused(shadow.run, "true").code == "bad_config"


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "127.1.2.3", "::1", "::ffff:127.0.0.1", "0.0.0.0", "::", "fe80::1"),
        *("169.254.169.254", "::ffff:169.254.169.254", "fd00:ec2::254", "100.100.100.200"),
    ],
)
def test_an_address_of_this_machine_or_its_cloud_must_itself_be_named(address):
    rules = [HostRule("a.test")]
    assert is_allowed(rules, "203.0.113.1", 80) and not is_allowed(rules, address, 80)
    named = HostRule(address.removeprefix("::ffff:"), 81)
    assert [is_allowed([named], address, port) for port in (80, 81)] == [False, True]


@pytest.mark.parametrize("named", [False, True])
def test_a_name_is_resolved_once_and_its_address_checked(ports, named):
    asked, told = [], []

    async def resolve(name):
        asked.append(name)
        return ["127.0.0.1"]

    async def fetch():
        rules = [HostRule("*.a.test"), *([HostRule("localhost", ports[0])] if named else [])]
        ours, theirs = [await asyncio.open_connection(sock=s) for s in socket.socketpair()]
        ours[1].write(b"GET http://b.a.test:%d/a HTTP/1.1\r\nHost: c\r\n\r\n" % ports[0])
        ours[1].write_eof()
        with contextlib.closing(theirs[1]):
            await Proxy(rules, told.append, resolve).serve(theirs)
        with contextlib.closing(ours[1]):
            return await ours[0].read()

    reply = asyncio.run(fetch())
    assert (asked, reply.endswith(b"page"), b" 403 " in reply) == (["b.a.test"], named, not named)
    assert named or f"--allow-host 127.0.0.1:{ports[0]}" in told[0]
