"""Creates a peer's home."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from likemind.peer.errors import HomeError, InputError
from likemind.peer.services.connectivity import validate_relay
from likemind.peer.services.invites import parse_invite
from likemind.peer.services.membership import create_account
from likemind.peer.services.models import ModelLoader
from likemind.peer.settings import PeerSettings, encode_settings, load_settings, parse_settings, read_toml
from likemind.peer.storage.account import reset_account
from likemind.peer.storage.database import Database
from likemind.peer.storage.home import Home, replace_atomically, write_private_file
from likemind.recommender.text.languages import check_language


def create_peer(
    home: Home,
    *,
    join: str | None = None,
    is_open: bool = False,
    relay: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> None:
    """Create a peer in `home`, in a new network or in that of the invite `join`. A failure creates nothing.

    `relay` is "public", a URL or "off"; a joiner has the invite's by default.
    `settings` and the `LIKEMIND_*` variables are written to `settings.toml`.
    """
    if join is not None and is_open:
        raise InputError("--open founds a new network; an invite already says whether its network is open")
    account = create_account(None if join is None else parse_invite(join), is_open=is_open)
    if relay is not None:
        account = replace(account, invite=replace(account.invite, relay=validate_relay(relay)))
    peer_settings = _resolve_paths(load_settings(home.settings, settings))
    check_language(peer_settings.language)
    # Download the word tables now, so that the peer can start offline.
    vectors, latent_model = ModelLoader(peer_settings).load_models()
    vectors.embed(["sample"])
    latent_model.encode(["Sample text."])

    with home.lock():
        if home.database.exists():
            raise HomeError(f"{home.path} already holds a peer: pass another --home for a second one")
        if not home.settings.exists() or peer_settings != parse_settings(read_toml(home.settings)):
            write_private_file(home.settings, encode_settings(peer_settings))
        home.get_token()
        home.cache_file.unlink(missing_ok=True)  # of a database that was moved away
        with (
            replace_atomically(home.database) as temporary_path,
            closing(Database(temporary_path, create=True)) as database,
            database.begin_transaction() as connection,
        ):
            reset_account(connection, account)


def _resolve_paths(settings: PeerSettings) -> PeerSettings:
    paths = {"vectors": settings.vectors, "model": settings.model, "mailbox": settings.mailbox}
    absolute_paths = {name: str(Path(path).expanduser().resolve()) for name, path in paths.items() if path}
    return replace(settings, **absolute_paths)
