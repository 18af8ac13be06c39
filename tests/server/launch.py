"""A real Neo4j on a free loopback port, for the length of the tests."""

import socket
import subprocess
import time

import neo4j

PASSWORD = "only-for-tests"
SETTINGS = """
server.default_listen_address=127.0.0.1
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:{port}
server.http.enabled=false
server.memory.pagecache.size=512m
dbms.usage_report.enabled=false
dbms.security.auth_enabled=true
dbms.security.auth_lock_time=0s
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Neo4jServer:
    def __init__(self, java, jars, home):
        port = free_port()
        self.uri = f"bolt://127.0.0.1:{port}"
        self.home, self.process = home, None
        (home / "neo4j.conf").write_text(SETTINGS.format(port=port))
        opened = [
            f"--add-opens=java.base/{p}=ALL-UNNAMED" for p in ("java.nio", "java.io", "sun.nio.ch")
        ]
        entry = [
            "org.neo4j.server.CommunityEntryPoint",
            f"--home-dir={home}",
            f"--config-dir={home}",
        ]
        self.command = [java, "-Xmx2g", *opened, "-cp", f"{jars}/*", *entry, "--console-mode"]

    def start(self):
        is_new = not (self.home / "data").exists()
        log = self.home / "console.log"
        with log.open("w") as stream:
            self.process = subprocess.Popen(self.command, stdout=stream, stderr=stream)
        deadline = time.monotonic() + 180
        while "Started." not in log.read_text():
            assert self.process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        if is_new:
            change = f"ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO '{PASSWORD}'"
            self.run(change, password="neo4j", database="system")

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def run(self, cypher, *, password=PASSWORD, database=None):
        with (
            neo4j.GraphDatabase.driver(self.uri, auth=("neo4j", password)) as driver,
            driver.session(database=database) as session,
        ):
            return session.run(cypher).data()

    def empty(self):
        self.run("MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 50000 ROWS")
        self.run("MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS OF 50000 ROWS")
