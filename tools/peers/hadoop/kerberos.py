"""MIT's Kerberos server, on loopback."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.checkout import ROOT
from tools.conda import provision
from tools.peers.loopback import free_port, is_listening, running_server

REALM = "NUNATAK.TEST"
_CONFIG = """
[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
udp_preference_limit = 1

[realms]
{realm} = {{
  kdc = 127.0.0.1:{port}
  kdc_listen = 127.0.0.1:{port}
  kdc_tcp_listen = 127.0.0.1:{port}
  database_name = {folder}/principals
  key_stash_file = {folder}/stash
}}
"""


def _program(path: str) -> Path:
    return provision("kerberos", ROOT / "tools" / "requirements" / "kerberos.yml") / path


@dataclass(frozen=True)
class Realm:
    folder: Path

    @property
    def config(self) -> Path:
        return self.folder / "krb5.conf"

    def variables(self) -> dict[str, str]:
        return dict.fromkeys(["KRB5_CONFIG", "KRB5_KDC_PROFILE"], str(self.config))

    def run(self, program: str, *arguments: str | Path) -> None:
        command = [_program(program), *arguments]
        subprocess.run(command, env=os.environ | self.variables(), check=True, capture_output=True)

    def keytab(self, *principals: str) -> Path:
        """Adds the principals, and gives a file with their keys."""
        path = self.folder / f"{principals[0].partition('/')[0]}.keytab"
        for principal in principals:
            self.run("sbin/kadmin.local", "add_principal", "-randkey", principal)
            self.run("sbin/kadmin.local", "ktadd", "-k", path, principal)
        return path

    def ticket_cache(self, user: str) -> Path:
        """Adds the user, and logs in."""
        path = self.folder / f"{user}.tickets"
        self.run("bin/kinit", "-k", "-t", self.keytab(user), "-c", path, user)
        return path


@contextmanager
def running_kerberos() -> Iterator[Realm]:
    with TemporaryDirectory(prefix="nunatak-kerberos-") as scratch:
        realm, port = Realm(Path(scratch)), free_port()
        realm.config.write_text(_CONFIG.format(realm=REALM, port=port, folder=scratch))
        realm.run("sbin/kdb5_util", "create", "-s", "-P", "not a secret")
        command = [str(_program("sbin/krb5kdc")), "-n"]
        with running_server(command, lambda: is_listening(port), realm.variables()):
            yield realm
