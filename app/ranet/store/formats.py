"""Every database's formats, as the steps from one to the next. See docs/storage.md.

A new file runs them all, so it cannot differ from a migrated one. A released step never changes:
to change a store, add a step, and a fixture of the format before it.
"""

import sqlite3

from feature_extractors.speech import Line
from feature_extractors.speech.telemetry import telemetry_among
from ranet.store.database import Migration, run_script
from ranet.store.passages import index_lines

CATALOGUE = (
    """
CREATE TABLE videos (
    id TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, modified_ns INTEGER NOT NULL, unused_since REAL
);
CREATE INDEX videos_by_fingerprint ON videos (fingerprint);
CREATE TABLE files (
    path BLOB PRIMARY KEY,
    video_id TEXT NOT NULL,
    size_bytes INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    volume BLOB NOT NULL,
    presence TEXT NOT NULL,
    error TEXT NOT NULL
);
CREATE INDEX files_by_video ON files (video_id);
CREATE TABLE folders (path BLOB PRIMARY KEY);
CREATE TABLE coverage (
    video_id TEXT NOT NULL,
    extractor TEXT NOT NULL,
    duration_seconds REAL NOT NULL,
    done_seconds REAL NOT NULL,
    is_whole INTEGER NOT NULL,
    PRIMARY KEY (video_id, extractor)
);
CREATE TABLE revision AS SELECT 0 AS number;
""",
    # Files belong to drives, and are told apart by checksums. Format 1 knew a drive only by its
    # mount point, and gave one id to large files that agreed in their sample: all but the first of
    # those are to be checked. Up to 16 MiB, the sample is the whole file.
    """
ALTER TABLE files RENAME TO old_files;
CREATE TABLE files (
    path BLOB NOT NULL,
    drive TEXT NOT NULL,
    mount BLOB NOT NULL,
    video_id TEXT NOT NULL,
    checksum TEXT NOT NULL,
    presence TEXT NOT NULL,
    error TEXT NOT NULL,
    is_sure INTEGER NOT NULL,
    size_bytes INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    changed_ns INTEGER NOT NULL,
    inode INTEGER NOT NULL,
    PRIMARY KEY (path, drive)
);
INSERT INTO files
SELECT
    path, '?', volume, video_id, iif(size_bytes <= 16777216, video_id, ''), presence, error,
    size_bytes <= 16777216 OR video_id = '' OR rowid = (
        SELECT min(rowid) FROM old_files AS other WHERE other.video_id = old_files.video_id
    ),
    size_bytes, modified_ns, 0, 0
FROM old_files ORDER BY rowid;
DROP TABLE old_files;
CREATE INDEX files_by_video ON files (video_id);
CREATE INDEX files_by_presence ON files (presence);
CREATE TABLE drives (
    name TEXT NOT NULL, mount BLOB NOT NULL, others TEXT NOT NULL, PRIMARY KEY (name, mount)
);
INSERT INTO drives SELECT DISTINCT drive, mount, '[]' FROM files;
CREATE TABLE folder_marks (path BLOB PRIMARY KEY, is_removed INTEGER NOT NULL);
DROP INDEX videos_by_fingerprint;
ALTER TABLE videos DROP COLUMN fingerprint;
ALTER TABLE videos DROP COLUMN modified_ns;
ALTER TABLE coverage ADD COLUMN settings_id TEXT NOT NULL DEFAULT '';
UPDATE revision SET number = number + 1;
""",
    # Each folder's files in formats that cannot be read are counted, and damage is remembered.
    """
ALTER TABLE videos ADD COLUMN damage TEXT NOT NULL DEFAULT '';
CREATE TABLE unreadable (
    path BLOB NOT NULL, suffix TEXT NOT NULL, count INTEGER NOT NULL, PRIMARY KEY (path, suffix)
);
""",
)


def _words_2(database: sqlite3.Connection) -> None:
    """Passages name their compounds, and subtitles are marked to be read again.

    Telemetry goes at once, since a drone's has a line for each frame and would be slow to index.
    A transcription that is empty may have been of the wrong sound track, so it is due again.
    """
    script = """
ALTER TABLE tracks ADD COLUMN is_stale INTEGER NOT NULL DEFAULT 0;
UPDATE tracks SET is_stale = source != CAST('transcript' AS BLOB);
DELETE FROM tracks WHERE NOT is_stale AND problem = '' AND id NOT IN (SELECT track FROM lines);
DROP TABLE passages;
CREATE VIRTUAL TABLE passages USING fts5(words, tokenize = ascii);
CREATE VIRTUAL TABLE terms USING fts5vocab(passages, row);
"""
    run_script(database, script)
    query = "SELECT id, start_seconds, end_seconds, text FROM lines WHERE track = ? ORDER BY id"
    for track, is_subtitles in database.execute("SELECT id, is_stale FROM tracks").fetchall():
        lines = {key: Line(*rest) for key, *rest in database.execute(query, (track,))}
        data = telemetry_among([line.text for line in lines.values()]) if is_subtitles else ()
        said = {key: line for key, line in lines.items() if line.text not in data}
        database.executemany("DELETE FROM lines WHERE id = ?", zip(lines.keys() - said.keys()))
        index_lines(database, list(said), list(said.values()))


WORDS: tuple[Migration, ...] = (
    """
CREATE TABLE tracks (
    id INTEGER PRIMARY KEY,
    video_id TEXT NOT NULL,
    source BLOB NOT NULL,
    version TEXT NOT NULL,
    problem TEXT NOT NULL,
    UNIQUE (video_id, source)
);
CREATE TABLE lines (
    id INTEGER PRIMARY KEY,
    track INTEGER NOT NULL REFERENCES tracks,
    start_seconds REAL NOT NULL,
    end_seconds REAL NOT NULL,
    text TEXT NOT NULL,
    words TEXT NOT NULL
);
CREATE INDEX lines_by_track ON lines (track, id);
CREATE VIRTUAL TABLE passages USING fts5(words, tokenize = ascii);
""",
    _words_2,
)

KEPT = (
    """
CREATE TABLE moments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    video BLOB NOT NULL,
    start_seconds REAL NOT NULL,
    end_seconds REAL NOT NULL,
    score REAL NOT NULL,
    query TEXT NOT NULL,
    note TEXT NOT NULL,
    text TEXT NOT NULL
);
""",
    # A moment belongs to its video's contents. `KeptMoments` fills those in, in the same step.
    """
ALTER TABLE moments ADD COLUMN source TEXT NOT NULL DEFAULT 'picture';
ALTER TABLE moments ADD COLUMN presence TEXT NOT NULL DEFAULT 'present';
ALTER TABLE moments ADD COLUMN sample TEXT NOT NULL DEFAULT '';
ALTER TABLE moments ADD COLUMN checksum TEXT NOT NULL DEFAULT '';
ALTER TABLE moments ADD COLUMN size_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE moments ADD COLUMN modified_ns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE moments ADD COLUMN changed_ns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE moments ADD COLUMN inode INTEGER NOT NULL DEFAULT 0;
CREATE INDEX moments_by_sample ON moments (sample);
UPDATE moments SET source = 'speech' WHERE text != '';
""",
)
