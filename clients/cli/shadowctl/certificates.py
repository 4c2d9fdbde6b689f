"""The certificates of a cluster. Dask tells no roles apart, so all members share one."""

import datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_DAYS = 3650
_PEM = serialization.Encoding.PEM
_AUTHORITY, _MEMBER = map(x509.Name.from_rfc4514_string, ("CN=shadowd cluster", "CN=member"))


def new_cluster() -> tuple[bytes, bytes, bytes]:
    """The authority's certificate, the members', and their key. The authority's key is dropped."""
    signer, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    since = datetime.datetime.now(datetime.UTC) - datetime.timedelta(days=1)

    def certificate(name: x509.Name, public: ec.EllipticCurvePublicKey) -> bytes:
        signs, until = name == _AUTHORITY, since + datetime.timedelta(days=_DAYS)
        draft = x509.CertificateBuilder(
            _AUTHORITY, name, public, x509.random_serial_number(), since, until
        )
        # From Python 3.13 on, ssl asks for all four.
        for extension, critical in (
            (x509.BasicConstraints(ca=signs, path_length=None), True),
            (_usage(signs=signs), True),
            (x509.SubjectKeyIdentifier.from_public_key(public), False),
            (x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False),
        ):
            draft = draft.add_extension(extension, critical)
        return draft.sign(signer, hashes.SHA256()).public_bytes(_PEM)

    secret = key.private_bytes(
        _PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return (
        certificate(_AUTHORITY, signer.public_key()),
        certificate(_MEMBER, key.public_key()),
        secret,
    )


def _usage(*, signs: bool) -> x509.KeyUsage:
    unused = "content_commitment", "key_encipherment", "data_encipherment", "key_agreement"
    others = dict.fromkeys((*unused, "crl_sign", "encipher_only", "decipher_only"), False)
    return x509.KeyUsage(digital_signature=True, key_cert_sign=signs, **others)
