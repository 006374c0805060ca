"""A Kafka node that asks for a password over TLS, as hosted clusters do."""

from pathlib import Path

from infra.servers.java import keytool, require_tools
from infra.servers.kafka import Kafka
from infra.servers.ports import HOST
from infra.servers.server import run_step


class SecureKafka(Kafka):
    """SASL_SSL with PLAIN. Clients trust `ca_file`, which exists once the server is launched."""

    username = "hebbflow"
    password = "loopback-only"

    @property
    def ca_file(self) -> Path:
        return self.folder / "ca.pem"

    @property
    def _keystore(self) -> Path:
        return self.folder / "keystore.p12"

    def defaults(self) -> dict[str, str]:
        login = (
            "org.apache.kafka.common.security.plain.PlainLoginModule required"
            f' username="{self.username}" password="{self.password}" user_{self.username}="{self.password}";'
        )
        return super().defaults() | {
            "listener.security.protocol.map": "CLIENT:SASL_SSL,CONTROLLER:PLAINTEXT",
            "sasl.enabled.mechanisms": "PLAIN",
            "sasl.mechanism.inter.broker.protocol": "PLAIN",
            "listener.name.client.plain.sasl.jaas.config": login,
            "ssl.keystore.type": "PKCS12",
            "ssl.keystore.location": str(self._keystore),
            "ssl.keystore.password": self.password,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": str(self.ca_file),
        }

    def prepare(self) -> list[str]:
        if not self.ca_file.exists():
            self._make_certificate()
        return super().prepare()

    def _make_certificate(self) -> None:
        require_tools()
        self._keystore.unlink(missing_ok=True)
        tool = [keytool(), "-alias", "kafka", "-keystore", str(self._keystore), "-storepass", self.password]
        key = ["-storetype", "PKCS12", "-keyalg", "EC", "-validity", "3650"]
        subject = ["-dname", f"CN={HOST}", "-ext", f"san=ip:{HOST}"]
        run_step("make Kafka's key", [*tool, "-genkeypair", *key, *subject])
        run_step("export Kafka's certificate", [*tool, "-exportcert", "-rfc", "-file", str(self.ca_file)])
