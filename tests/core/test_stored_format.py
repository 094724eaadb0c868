import hashlib

from skillway.store.schema import MIGRATIONS

# Users' databases were made by these. Add a line with each release that appends a migration.
RELEASED = ["beb5b29bf837b8eb"]


def test_a_released_migration_never_changes():
    statements = [" ".join(" ".join(migration).split()) for migration in MIGRATIONS[: len(RELEASED)]]
    assert [hashlib.sha256(sql.encode()).hexdigest()[:16] for sql in statements] == RELEASED
