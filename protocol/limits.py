"""Every limit of size, count and rate, with its reason. `docs/limits.md` has the same table."""

# Reviews and items
MAX_ITEM_ID_CHARS = 256  # a slug of a long title with its author
MAX_TITLE_CHARS = 512  # Amazon titles run to a few hundred; readers shorten longer ones
MAX_LABEL_CHARS = 64  # a kind, a criterion, a display name or a keyword
MAX_CREATOR_CHARS = 256
MAX_ALIASES = 16
MAX_CRITERIA = 16
MAX_SHELVES = 64  # shelves and tags of one review
MAX_CODES = 32  # latent criteria per review
MAX_TEXT_CHARS = 1_000_000  # a 100,000-word review fits
MAX_OWN_REVIEWS = 100_000
MAX_IMPORT_BYTES = 256 * 2**20  # one person's export, unpacked; data sets stream instead
MAX_RECORD_CHARS = 32 * 2**20  # one line, table row or whole JSON document of a review file
MAX_UNPACK_RATIO = 500  # reviews shrink about 4 times under gzip, and a bomb 1,000 times
MAX_COLUMNS = 1_000
MAX_SHEET_ROWS = 1_048_576  # as in Excel; counted over a whole workbook
MAX_SHEET_CELLS = 20_000_000
MAX_REPORTED_ROWS = 1_000  # skipped rows that a report names; the rest are only counted
MAX_SKIPPED_ROWS = 10_000  # past this, a file with more bad rows than good ones is refused

# Records
MAX_KEYWORDS = 64  # more did not recommend better
MAX_ADDRESSES = 4
MAX_HOST_CHARS = 253  # the longest DNS name
MAX_EXTENSIONS = 8
MAX_EXTENSION_BYTES = 256
MAX_RELAY_CHARS = 256
MAX_WITHDRAWALS = 32  # the latest, listed on a card
MAX_TOMBSTONES = 2048  # withdrawn items and keywords that a card keeps from a restored or copied home
MAX_CARD_BYTES = 72 * 2**10  # every field at its own limit fits
MAX_SHARED_RATINGS = MAX_OWN_REVIEWS
MAX_RATINGS_BYTES = 24 * 2**20  # 250 bytes each; an owner whose ratings are longer shares the newest that fit
CARD_LIFE_SECONDS = 60 * 86_400  # a peer may sleep through a summer

# Messages
MAX_MESSAGE_BYTES = 4 * 2**20  # unchunked ratings and a batch of chunks, with room to spare
MAX_UNCHUNKED_BYTES = 2 * 2**20  # larger ratings are sent in chunks even if no earlier version is held
MAX_CHUNK_BATCH = 2048  # chunks that one message requests
MAX_CHUNK_BATCH_BYTES = 2**20  # of chunks in one message
MAX_RECORDS = 64  # in one message
MAX_LISTED = 10_000  # cards in one listing, and so in one table
MAX_CLOCK_SKEW_SECONDS = 15 * 60  # a clock that is ten minutes off still works
MAX_INVITE_CONTACTS = 4
MAX_INVITE_CHARS = 8192

# Membership of a private network
MAX_MEMBERS = 10_000  # as many as one table holds; an open network has no list and no limit
MAX_MEMBERSHIP_RECORDS = 30_000  # other than removals: an invitation and an admission each, and spare
MAX_REMOVALS = 100
MAX_REMOVAL_BYTES = 2**20  # a removal lists every member
MAX_MEMBERSHIP_BATCH = 1024  # records in one message
MAX_INVITE_DAYS = 3650

# What a peer remembers
MAX_OWN_SEQS = 1024  # of the owner's latest cards; any older card is taken to be this home's
MAX_TRACKED_PARTNERS = 64  # whose card versions a peer relays as receipts
MAX_HELD_RATINGS = 500_000  # over all neighbours; the largest library fits within SUPPLIER_SHARE of it
BYTES_PER_HELD_RATING = 256  # a longer rating counts as several, which bounds the stored bytes too
MAX_TRANSFER_BYTES = 64 * 2**20  # of incomplete ratings and their earlier versions: the largest pair fits
TRANSFER_IDLE_SECONDS = 600  # an interrupted transfer resumes within this time: two of the slowest rounds
MAX_LIST_ENTRIES = 10_000  # withheld keywords, blocked peers or friends
MAX_EVICTED = 10_000  # authors whose highest seq outlives their card
MAX_RECENT_REQUESTS = 4096  # a replay of an older one is harmless: every operation is idempotent
SUPPLIER_SHARE = 0.25  # of a full table that records from one address may displace

# Connections between peers
MAX_CONNECTIONS = 128  # each costs a third of a megabyte
MAX_CONNECTIONS_PER_SOURCE = 32  # a household or a demo shares one address
MAX_REQUESTS_PER_SECOND = 200  # from one address
MAX_BUFFERED_BYTES = 32 * 2**20  # of request bodies, over all connections
CONNECT_SECONDS = 4
MESSAGE_SECONDS = 30  # for a whole request or reply: the largest at about 1 Mbit/s
IDLE_CONNECTION_SECONDS = 5  # long enough for the next step of an exchange
RELAY_CONNECT_SECONDS = 5  # a command first has to connect to the relay itself
MAX_PARALLEL_CALLS = 32  # members that `sync` calls: all of a club
MAX_CONTACT_LOG_MEMBERS = 256  # whose last contact is remembered

# The mailbox
MAX_MAILBOX_READERS = 200  # each reader tries every slot of every file
MAX_MAILBOX_FILES = 800  # of one network, with base files and conflicting copies; the newest are read
MAX_MAILBOX_FILE_BYTES = 64 * 2**20  # the author's records, and those that it forwards
MAILBOX_HEARTBEAT_SECONDS = 86_400  # after which an unchanged file is rewritten, to date the last contact

# The owner API
MAX_API_BODY_BYTES = 16 * 2**20  # the longest review, with every character escaped
MAX_API_PAGE = 1_000  # recommendations, reviews or neighbours in one answer, or items to exclude
MAX_API_CANDIDATES = 10_000  # items to score in one request
MAX_API_URL_BYTES = 2**20  # the most excluded items, with the longest ids
MAX_API_HEADER_BYTES = 2**16  # one header; a browser sends the cookies of every localhost app
MAX_API_TOKENS = 100  # named tokens
MAX_API_CONNECTIONS = 512  # past this the oldest is closed, so idle callers cannot lock the owner out
API_BODY_SECONDS = 120  # the largest import at about 20 Mbit/s
API_IDLE_SECONDS = 60
