"""The stored format. A release only ever appends to MIGRATIONS, and the format version is its length."""

import re

from skillway.store.errors import StoreError

MIGRATIONS: list[list[str]] = [
    [
        """CREATE TABLE runs (
            id TEXT PRIMARY KEY,
            conversation TEXT NOT NULL,
            request TEXT NOT NULL,
            status TEXT NOT NULL,
            answer TEXT NOT NULL,
            data TEXT NOT NULL,
            created_at DOUBLE PRECISION NOT NULL,
            finished_at DOUBLE PRECISION
        )""",
        "CREATE INDEX runs_by_age ON runs (created_at)",
        "CREATE INDEX runs_by_conversation ON runs (conversation, created_at)",
        "CREATE INDEX unfinished_runs ON runs (status) WHERE finished_at IS NULL",
        """CREATE TABLE calls (
            id TEXT PRIMARY KEY,
            run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
            position INTEGER NOT NULL,
            turn INTEGER NOT NULL,
            parent TEXT,
            key TEXT NOT NULL,
            skill TEXT NOT NULL,
            version TEXT NOT NULL,
            args TEXT NOT NULL,
            trusted_paths TEXT,
            status TEXT NOT NULL,
            result TEXT,
            stack TEXT,
            started_at DOUBLE PRECISION,
            duration_ms DOUBLE PRECISION
        )""",
        "CREATE INDEX calls_by_run ON calls (run, position)",
        """CREATE TABLE approvals (
            id TEXT PRIMARY KEY,
            run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
            call TEXT NOT NULL,
            attempt INTEGER NOT NULL,
            skill TEXT NOT NULL,
            args TEXT NOT NULL,
            binding TEXT NOT NULL,
            preview TEXT NOT NULL,
            state TEXT NOT NULL,
            note TEXT NOT NULL,
            verified INTEGER NOT NULL,
            created_at DOUBLE PRECISION NOT NULL,
            expires_at DOUBLE PRECISION NOT NULL,
            decided_by TEXT,
            decided_at DOUBLE PRECISION,
            UNIQUE (call, attempt)
        )""",
        "CREATE INDEX approvals_by_run ON approvals (run)",
        "CREATE INDEX approvals_by_state ON approvals (state)",
        """CREATE TABLE events (
            run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
            at DOUBLE PRECISION NOT NULL,
            kind TEXT NOT NULL,
            detail TEXT NOT NULL
        )""",
        "CREATE INDEX events_by_run ON events (run, at)",
        """CREATE TABLE journal (
            call TEXT NOT NULL REFERENCES calls (id) ON DELETE CASCADE,
            key TEXT NOT NULL,
            value TEXT NOT NULL,
            PRIMARY KEY (call, key)
        )""",
        """CREATE TABLE skill_versions (
            skill TEXT NOT NULL,
            digest TEXT NOT NULL,
            version TEXT NOT NULL,
            folder TEXT NOT NULL,
            data TEXT NOT NULL,
            kept_at DOUBLE PRECISION NOT NULL,
            newest_at DOUBLE PRECISION NOT NULL,
            PRIMARY KEY (skill, digest)
        )""",
        # In base64, once however many versions share a file.
        "CREATE TABLE skill_files (hash TEXT PRIMARY KEY, content TEXT NOT NULL)",
        """CREATE TABLE skill_uses (
            call TEXT PRIMARY KEY REFERENCES calls (id) ON DELETE CASCADE,
            skill TEXT NOT NULL,
            digest TEXT NOT NULL
        )""",
        "CREATE INDEX skill_uses_by_skill ON skill_uses (skill)",
        """CREATE TABLE skill_rollbacks (
            skill TEXT PRIMARY KEY,
            folder TEXT NOT NULL,
            digest TEXT NOT NULL,
            version TEXT NOT NULL,
            instead_of TEXT NOT NULL
        )""",
        # No foreign key: a correction outlives its run.
        """CREATE TABLE route_corrections (
            run TEXT PRIMARY KEY,
            request_text TEXT NOT NULL,
            skill TEXT,
            created_at DOUBLE PRECISION NOT NULL
        )""",
        """CREATE TABLE remote_runs (
            id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
            caller TEXT NOT NULL,
            key TEXT,
            digest TEXT NOT NULL,
            UNIQUE (caller, key)
        )""",
        """CREATE TABLE notices (
            run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
            key TEXT NOT NULL,
            PRIMARY KEY (run, key)
        )""",
    ],
]
FORMAT_VERSION = len(MIGRATIONS)
# In the order of their making, so that each comes after those that it refers to.
TABLES = re.findall(r"CREATE TABLE (?:IF NOT EXISTS )?(\w+)", " ".join(map(" ".join, MIGRATIONS)))


def check_format(version: int, database: object) -> int:
    if version > FORMAT_VERSION:
        raise StoreError(
            f"The database {database} has format version {version}, which is newer than this skillway's "
            f"({FORMAT_VERSION}). It was left untouched. Upgrade skillway."
        )
    return version
