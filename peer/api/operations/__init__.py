"""All that an owner can do, one module a subject."""
