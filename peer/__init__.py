"""One person's node: gossip, store, transport, owner API and review-file readers."""
