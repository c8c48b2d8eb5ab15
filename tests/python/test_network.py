"""Ranks in network namespaces of their own, joined by a bridge that reaches nothing else."""

import json
import secrets
import shutil
import socket
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import hedgerow as hr
import network_rank
from hedgerow._core import Network

KEY = "k" * 32
ENDLESS = 10_000_000
HOSTS = [f"10.77.0.{host + 1}" for host in range(4)]


def ip(command):
    subprocess.run(["ip", *command.split()], check=True, capture_output=True)


class Rank:
    def __init__(self, process, host):
        self.process = process
        self.address = host, self.hear()["port"]

    def hear(self):
        return json.loads(self.process.stdout.readline())

    def start(self, rank, peers, trees, delay=0):
        addresses = [peer.address for peer in peers]
        job = {"rank": rank, "addresses": addresses, "trees": trees, "delay": delay}
        print(json.dumps(job), file=self.process.stdin, flush=True)

    def error(self):
        return json.loads(self.process.communicate(timeout=60)[0].splitlines()[-1])["error"]


class Site:
    def __init__(self):
        self.name = f"hedgerow-{secrets.token_hex(4)}"
        self.spaces, self.processes = [], []

    def add_space(self, suffix):
        ip(f"netns add {self.name}-{suffix}")
        self.spaces.append(f"{self.name}-{suffix}")
        return self.spaces[-1]

    def wire(self):
        hub = self.add_space("hub")
        ip(f"-n {hub} link add name hub up type bridge")
        for host, address in enumerate(HOSTS):
            space = self.add_space(host)
            ip(f"-n {hub} link add port{host} up master hub type veth peer name eth0 netns {space}")
            ip(f"-n {space} address add {address}/24 dev eth0")
            ip(f"-n {space} link set eth0 up")

    def python(self, host, *arguments):
        command = ["ip", "netns", "exec", f"{self.name}-{host}", sys.executable, *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.processes.append(subprocess.Popen(command, **pipes))
        return self.processes[-1]

    def rank(self, host, key=KEY, timeout=3):
        process = self.python(host, network_rank.__file__, HOSTS[host], key, str(timeout))
        return Rank(process, HOSTS[host])

    def job(self, trees, delays=(0, 0, 0)):
        ranks = [self.rank(host) for host in range(3)]
        for number, rank in enumerate(ranks):
            rank.start(number, ranks, trees, delays[number])
        assert [rank.hear() for rank in ranks] == [{"connected": True}] * 3
        return ranks

    def clear(self):
        for process in self.processes:
            process.kill()
            process.wait()
        for space in self.spaces:
            ip(f"netns delete {space}")


@pytest.fixture
def site():
    if not shutil.which("ip"):
        pytest.skip("making network namespaces needs iproute2")
    site = Site()
    try:
        try:
            site.wire()
        except subprocess.CalledProcessError as error:
            pytest.skip(f"network namespaces cannot be made here: {error.stderr.decode()}")
        yield site
    finally:
        site.clear()


def test_a_slow_rank_is_waited_for(site):
    ranks = site.job(trees=3, delays=(0, 4, 0))
    assert [rank.hear() for rank in ranks] == [{"model": network_rank.fit(0, 1, 3)}] * 3


def test_a_dead_peer_is_named_by_every_rank(site):
    ranks = site.job(ENDLESS)
    ranks[1].process.kill()
    for rank in (ranks[0], ranks[2]):
        assert f"lost rank 1 ({HOSTS[1]}:" in rank.error()


def test_a_host_that_is_cut_off_is_named_by_every_rank(site):
    ranks = site.job(ENDLESS)
    ip(f"-n {site.name}-hub link set port2 down")
    for rank in ranks[:2]:
        assert f"lost rank 2 ({HOSTS[2]}:{ranks[2].address[1]}): it has gone silent" in rank.error()
    assert "rank 2 lost rank" in ranks[2].error()


def test_a_cut_between_two_ranks_stops_the_third_too(site):
    ranks = site.job(ENDLESS)
    ip(f"-n {site.name}-0 route add blackhole {HOSTS[2]}")
    for rank in ranks:
        assert rank.error().startswith(("rank 0 lost rank 2 (", "rank 2 lost rank 0 ("))


def test_a_rank_that_never_comes_is_named(site):
    ranks = [site.rank(host, timeout=1) for host in range(2)]
    ranks[0].start(0, ranks, 1)
    assert f"rank 1 ({HOSTS[1]}:{ranks[1].address[1]}) did not connect" in ranks[0].error()


STRANGER = """
import socket, ssl, sys
address = sys.argv[1], int(sys.argv[2])
idle = socket.create_connection(address)
with socket.create_connection(address) as plain:
    plain.sendall(b"GET / HTTP/1.0\\r\\n\\r\\n")
    assert b"HTTP" not in plain.recv(100)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
try:
    context.wrap_socket(socket.create_connection(address))
except ssl.SSLError:
    print("refused", flush=True)
assert idle.recv(1) == b""
"""


def test_callers_without_the_key_are_refused_and_the_fit_goes_on(site):
    ranks = [site.rank(host, timeout=60) for host in range(3)]
    ranks[0].start(0, ranks, 3)

    impostor = site.rank(3, key="x" * 32, timeout=60)
    impostor.start(1, ranks, 3)
    assert "cannot connect to rank 0" in impostor.error()
    stranger = site.python(3, "-c", STRANGER, *map(str, ranks[0].address))
    assert stranger.stdout.readline() == "refused\n"

    for number in (1, 2):
        ranks[number].start(number, ranks, 3)
    assert [rank.hear() for rank in ranks] == [{"connected": True}] * 3
    assert [rank.hear() for rank in ranks] == [{"model": network_rank.fit(0, 1, 3)}] * 3
    assert stranger.wait(60) == 0


def test_a_listener_with_a_certificate_in_place_of_the_key_is_refused(tmp_path):
    pem = tmp_path / "own.pem"
    request = ["openssl", "req", "-x509", "-nodes", "-newkey", "ed25519", "-subj", "/CN=test"]
    subprocess.run([*request, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    network = Network("127.0.0.1", 0, KEY.encode(), 60)
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        pool.submit(lambda: context.wrap_socket(listener.accept()[0], server_side=True))
        with pytest.raises(hr.FileError, match="certificate verify failed"):
            network.connect(1, [listener.getsockname(), ("127.0.0.1", network.port)])


def test_ports_and_bad_arguments():
    first = Network("127.0.0.1", 0, KEY.encode(), 1)
    assert 0 < Network("127.0.0.1", first.port, KEY.encode(), 1).port - first.port < 100
    with pytest.raises(hr.UsageError, match="32 bytes"):
        Network("127.0.0.1", 0, b"short", 1)
    with pytest.raises(hr.UsageError, match="timeout"):
        Network("127.0.0.1", 0, KEY.encode(), 0)
