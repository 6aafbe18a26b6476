"""This machine on the home network: its address, and the certificate that it shows there."""

import ipaddress
import socket
import ssl
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID

from assistant.core.disk import close_to_others, make_private_folder, write_whole
from assistant.core.errors import AssistantError, UsageError

_VALID = timedelta(days=800)  # Apple refuses more than 825.
_RENEWED_BEFORE = timedelta(days=30)
# In order of choice. Containers and virtual machines mostly take the last.
_HOME_NETWORKS = [ipaddress.ip_network(name) for name in ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")]


def home_address(chosen: str | None) -> str:
    """The address to share on: never one that the internet can reach, and never all at once."""
    if chosen:
        with suppress(ValueError):
            address = ipaddress.IPv4Address(chosen)
            if not (address.is_global or address.is_unspecified or address.is_multicast):
                return str(address)
        raise UsageError(f"“{chosen}” is not a private IPv4 address, such as 192.168.1.20.")
    states = psutil.net_if_stats()
    own = [
        ipaddress.IPv4Address(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family == socket.AF_INET and name in states and states[name].isup
    ]
    if found := [address for network in _HOME_NETWORKS for address in own if address in network]:
        return str(found[0])
    raise AssistantError("address", "This machine is on no home network. Connect it, or give --address.")


@dataclass(frozen=True)
class Certificate:
    """`issuer` is what a device may install to trust it. `fingerprint` is what a browser shows of it."""

    context: ssl.SSLContext
    issuer: bytes
    fingerprint: str


def certificate_for(address: str, folder: Path, *, saves: bool) -> Certificate:
    """The saved one while it fits, so that a device is warned of it only once."""
    file = folder / f"{address}.pem"
    with suppress(OSError, ValueError):
        if x509.load_pem_x509_certificate(file.read_bytes()).not_valid_after_utc > _now() + _RENEWED_BEFORE:
            return _load(file)
    with tempfile.TemporaryDirectory(prefix="assistant-") as scratch:
        file = file if saves else Path(scratch, file.name)
        make_private_folder(file.parent)
        write_whole(file, _issue(address))
        close_to_others(file)
        return _load(file)


def _load(file: Path) -> Certificate:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(file)
    own, issuer = x509.load_pem_x509_certificates(file.read_bytes())
    return Certificate(
        context, issuer.public_bytes(Encoding.PEM), own.fingerprint(hashes.SHA256()).hex(":").upper()
    )


def _issue(address: str) -> bytes:
    """The certificate, its issuer and its key.

    Phones install only issuers. This one's key is thrown away, so trusting it trusts this certificate alone.
    """
    key, issuer_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    issuer_name = f"assistant at {address}"

    def certify(name: str, subject: ec.EllipticCurvePrivateKey, *extensions: x509.ExtensionType) -> bytes:
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string(f"CN={issuer_name}"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key=subject.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=_now() - timedelta(days=1),
            not_valid_after=_now() + _VALID,
        )
        for extension in extensions:
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(issuer_key, hashes.SHA256()).public_bytes(Encoding.PEM)

    own = certify(
        address,
        key,
        x509.BasicConstraints(ca=False, path_length=None),
        x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))]),
        x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()),
    )
    issuer = certify(
        issuer_name,
        issuer_key,
        x509.BasicConstraints(ca=True, path_length=0),
        x509.KeyUsage(
            False, False, False, False, False, True, True, False, False
        ),  # It only signs certificates.
        x509.SubjectKeyIdentifier.from_public_key(issuer_key.public_key()),
    )
    return own + issuer + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def _now() -> datetime:
    return datetime.now(UTC)
