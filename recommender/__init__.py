"""From text to signatures, similarities and recommendations. No network, no store."""
