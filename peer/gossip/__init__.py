"""The node: gossip with no sockets, clock, threads or disk. The daemon and the simulator both drive it."""
