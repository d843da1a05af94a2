"""A peer's settings: `settings.toml`, overridden by `LIKEMIND_*` variables, and then by flags."""

import ipaddress
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import asdict

from likemind.peer.errors import InputError
from likemind.protocol import limits
from likemind.protocol.address import Address

NO_LISTENER = "off"
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[a-z0-9._:\[\]-]+")
_BOOLEANS = dict.fromkeys(("yes", "y", "on", "t"), True) | dict.fromkeys(("no", "n", "off", "f"), False)
"""Besides true, false, 1 and 0."""


class PeerSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The constructor ignores the environment, which must not affect a simulation. See `load_settings`."""

    name: Annotated[str, Meta(min_length=1, max_length=limits.MAX_LABEL_CHARS)] | None = None
    listen: str = "0.0.0.0:7447"
    """The address for incoming peer connections, or "off" for outgoing connections only."""
    api: str = "127.0.0.1:7448"
    advertise: Annotated[tuple[str, ...], Meta(max_length=limits.MAX_ADDRESSES)] = ()
    """The addresses on the card, if they differ from those that the peer listens on."""
    allow_subnets: tuple[str, ...] = ()
    """Private subnets to dial, besides those that the peer listens on or joined through."""
    mailbox: str | None = None
    """A directory that the members share, through which they exchange records while not online together."""
    mdns: bool = True
    """Whether a daemon announces itself on the LAN, and looks for members there."""
    iroh: bool = True
    """Whether to use the network's relay, if it has one."""
    allow_origins: tuple[str, ...] = ()
    """Web origins, such as `http://localhost:3000`, whose pages may call the owner API with a token."""
    interval: Annotated[float, Meta(ge=0.01, le=86_400)] = 5.0
    """Seconds between gossip rounds while records are changing."""
    language: str = "en"
    privacy_filter: bool = True
    vectors: str | None = None
    model: str | None = None
    public_ratings: bool = False
    """In an open network, whether anyone may have the ratings, rather than friends only."""
    max_cards: Annotated[int, Meta(ge=8, le=limits.MAX_LISTED)] = 1000
    max_ratings: Annotated[int, Meta(ge=4, le=limits.MAX_LISTED)] = 512
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    def __post_init__(self) -> None:
        for address in (self.api, *self.advertise, *([] if self.listen == NO_LISTENER else [self.listen])):
            Address.parse(address)
        for subnet in self.allow_subnets:
            ipaddress.ip_network(subnet, strict=False)
        for origin in self.allow_origins:
            if not _ORIGIN.fullmatch(origin):
                raise ValueError(f"allow_origins: write {origin!r} as scheme://host[:port], in lower case")


_DEFAULTS = PeerSettings()


def parse_settings(values: Mapping[str, Any]) -> PeerSettings:
    """Validate `values`. A value of None leaves its setting at the default."""
    values = {name: _parse_text(name, value) for name, value in _remove_none_values(values).items()}
    try:
        return msgspec.convert(values, PeerSettings, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"invalid setting: {str(error)[:300].replace('`$.', '`')}") from None


def load_settings(path: Path, flags: Mapping[str, Any] | None = None) -> PeerSettings:
    """Merge the file at `path`, the environment and `flags`, in increasing priority."""
    variables = {name.lower(): value for name, value in os.environ.items() if value}
    environment = _remove_none_values(
        {name: variables.get(f"likemind_{name}") for name in PeerSettings.__struct_fields__}
    )
    return parse_settings(read_toml(path) | environment | _remove_none_values(flags or {}))


def encode_settings(settings: PeerSettings) -> bytes:
    """Return the contents of a `settings.toml` with the values that differ from their defaults."""
    return msgspec.toml.encode(
        {name: value for name, value in asdict(settings).items() if value != getattr(_DEFAULTS, name)}
    )


def read_toml(path: Path) -> dict[str, Any]:
    """Return the file's top-level table, which is empty if the file does not exist."""
    try:
        values: dict[str, Any] = msgspec.toml.decode(path.read_text("utf-8-sig")) if path.exists() else {}
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    return values


def _parse_text(name: str, value: object) -> object:
    """Convert the text form of a list or a boolean. msgspec converts that of a number."""
    default = getattr(_DEFAULTS, name, None)
    if isinstance(value, str) and isinstance(default, tuple):
        return value.replace(",", " ").split()
    return (
        _BOOLEANS.get(value.lower(), value) if isinstance(value, str) and isinstance(default, bool) else value
    )


def _remove_none_values(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
