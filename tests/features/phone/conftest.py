import json
import socket
import ssl
from http.client import HTTPConnection, HTTPSConnection

import pytest
from click.testing import CliRunner

from soulchain import Soul
from soulchain.frontends.cli import main


class Visitor:
    """Reaches a site as a browser that trusts its authority would."""

    def __init__(self, offer):
        self.offer = offer
        self.port = int(offer["listen"].rpartition(":")[2])
        self.origin = offer["url"].removesuffix("/")
        self.tls = ssl.create_default_context(cafile=offer["ca_file"])
        self.tls.verify_flags |= ssl.VERIFY_X509_STRICT

    def get(self, path, *, is_secure=True, method="GET", **headers):
        place = ("localhost", self.port)
        connection = HTTPSConnection(*place, context=self.tls) if is_secure else HTTPConnection(*place)
        connection.request(method, path, headers=headers)
        with connection.getresponse() as response:
            response.body = response.read()
        return response

    def connect(self):
        return self.tls.wrap_socket(socket.create_connection(("127.0.0.1", self.port), 30), server_hostname="localhost")


@pytest.fixture(scope="session")
def pair():
    """Runs the command in this process. Returns its JSON, or with `fails` its complaint."""

    def run(home, *options, fails=0, as_json=True):
        arguments = ["pair", *map(str, options), *["--json"] * as_json]
        result = CliRunner().invoke(main, arguments, env={"SOULCHAIN_HOME": str(home)}, catch_exceptions=False)
        assert result.exit_code == fails, result.output
        return json.loads(result.stdout) if as_json and not fails else result.output

    return run


@pytest.fixture(scope="session")
def visit():
    return Visitor


@pytest.fixture
def home(tmp_path):
    (tmp_path / "soul").mkdir()
    Soul.init(tmp_path / "soul", home=tmp_path / "home").close()
    return tmp_path / "home"
