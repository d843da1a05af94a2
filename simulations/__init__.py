"""Networks of many peers, and how well they recommend."""
