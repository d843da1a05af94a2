from contextlib import closing

from likemind.peer.storage.database import Database
from likemind.peer.storage.membership import MembershipRepository
from likemind.protocol.invite import Invite
from likemind.protocol.membership_log import MembershipLog
from likemind.protocol.membership_signer import MembershipSigner
from tests.support.nodes import DAY, FOUNDER, PRIVATE, START, make_identity

SYNCHRONOUS_FULL = 2


def test_only_invitations_and_admissions_by_others_skip_the_fsync(tmp_path):
    owner, other = make_identity("owner").key, make_identity("other").key
    signer = MembershipSigner(FOUNDER, MembershipLog(PRIVATE), START)
    (tmp_path / "peer.sqlite").touch()
    with closing(Database(tmp_path / "peer.sqlite", create=True)) as database:
        repository = MembershipRepository(database, PRIVATE, lambda: None)

        def is_saved_durably(owner_key):
            repository.save_log(signer.log, owner_key)
            return database.query("PRAGMA synchronous") == [(SYNCHRONOUS_FULL,)]

        invite = Invite.from_invitation(PRIVATE, FOUNDER, signer.sign_invitation(DAY, None))
        signer.sign_admission(owner, invite.create_ticket(owner))
        assert not is_saved_durably(owner)
        signer.sign_admission(other, invite.create_ticket(other))
        assert is_saved_durably(FOUNDER.key)
        signer.sign_removal([other])
        signer.sign_invitation(DAY, None)
        assert is_saved_durably(owner)
        assert MembershipRepository(database, PRIVATE, lambda: None).log.digest == signer.log.digest
