"""Format 2 names no stage in its tables, so that a stage can be added without changing them."""

from typing import Any

from retrieval.store.migrations.step import Step

_CATALOG = """
-- Format 1 may hold a document that was cut off while it was read. No file holds it, so nothing would delete it.
CREATE TEMP TABLE unfinished AS
    SELECT id AS document, id << 20 AS first, (id + 1 << 20) - 1 AS last FROM documents
    WHERE NOT EXISTS (SELECT 1 FROM files WHERE document = documents.id);
CREATE TEMP TABLE unfinished_pages AS SELECT id FROM unfinished CROSS JOIN pages ON id BETWEEN first AND last;
DELETE FROM page_terms WHERE rowid IN (SELECT id FROM unfinished_pages);
DELETE FROM inputs WHERE page IN (SELECT id FROM unfinished_pages);
DELETE FROM pages WHERE id IN (SELECT id FROM unfinished_pages);
DELETE FROM documents WHERE id IN (SELECT document FROM unfinished);
DROP TABLE unfinished;
DROP TABLE unfinished_pages;

CREATE TABLE stages (name TEXT PRIMARY KEY, takes TEXT NOT NULL, mirrored INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO stages (name, takes, mirrored)
    VALUES ('keyword', 'nothing', 0), ('ocr', 'scan', 0), ('semantic', 'text', 1), ('visual', 'picture', 1);

CREATE TABLE progress (
    stage TEXT NOT NULL,
    document INTEGER NOT NULL,
    pages INTEGER NOT NULL,
    waiting INTEGER NOT NULL,
    untouched INTEGER NOT NULL,
    effort REAL NOT NULL,
    PRIMARY KEY (stage, document)
) WITHOUT ROWID;
INSERT INTO progress (stage, document, pages, waiting, untouched, effort)
    SELECT stage, page >> 20, count(DISTINCT page), count(DISTINCT page) FILTER (WHERE result IS NULL),
        count(DISTINCT page) - count(DISTINCT page) FILTER (WHERE result IS NOT NULL),
        count(DISTINCT page) FILTER (WHERE result IS NULL)
    FROM inputs WHERE live GROUP BY 1, 2;
ALTER TABLE inputs ADD COLUMN skim INTEGER NOT NULL DEFAULT 0;
ALTER TABLE documents DROP COLUMN scans;
ALTER TABLE documents DROP COLUMN ocr;
ALTER TABLE documents DROP COLUMN semantic;
ALTER TABLE documents DROP COLUMN visual;
ALTER TABLE documents ADD COLUMN hollow INTEGER NOT NULL DEFAULT 0;
ALTER TABLE documents ADD COLUMN author TEXT NOT NULL DEFAULT '';
ALTER TABLE documents ADD COLUMN date TEXT NOT NULL DEFAULT '';
ALTER TABLE documents ADD COLUMN deck INTEGER NOT NULL DEFAULT 0;

-- Format 1 did not note when a file was added. The nearest that it knows is when the file came to its folder.
ALTER TABLE files ADD COLUMN added REAL NOT NULL DEFAULT 0;
ALTER TABLE files ADD COLUMN opened REAL;
ALTER TABLE files ADD COLUMN opened_page INTEGER;
UPDATE files SET added = iif(changed > 0, changed, modified) / 1e9;

ALTER TABLE files ADD COLUMN inside INTEGER NOT NULL DEFAULT 0;
ALTER TABLE files ADD COLUMN skipped TEXT;
ALTER TABLE files ADD COLUMN name TEXT;
UPDATE files SET name = substr(folded, length(rtrim(folded, replace(folded, '/', ''))) + 1) WHERE document IS NULL;
CREATE INDEX files_due ON files (id) WHERE changed = -1 AND inside;
CREATE INDEX files_skipped ON files (skipped) WHERE skipped IS NOT NULL;
CREATE INDEX files_without_pages ON files (name) WHERE name IS NOT NULL;

CREATE TABLE embeds (
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    address TEXT NOT NULL,
    name TEXT NOT NULL,
    picture INTEGER,
    PRIMARY KEY (document, address)
) WITHOUT ROWID;
CREATE INDEX embeds_by_name ON embeds (name);
CREATE INDEX embeds_by_picture ON embeds (picture) WHERE picture IS NOT NULL;
CREATE INDEX files_by_name ON files (substr(folded, length(rtrim(folded, replace(folded, '/', ''))) + 1));

CREATE TABLE marks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB NOT NULL UNIQUE,
    inode TEXT NOT NULL,
    drive BLOB NOT NULL,
    lost_after INTEGER
);
CREATE TABLE caught (
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    mark INTEGER NOT NULL REFERENCES marks ON DELETE CASCADE,
    PRIMARY KEY (document, mark)
) WITHOUT ROWID;

CREATE TABLE locked (
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    lock TEXT NOT NULL,
    own INTEGER NOT NULL,
    PRIMARY KEY (document, lock)
) WITHOUT ROWID;

-- Format 1 never tried these again, and knew them only by their words.
CREATE TABLE setbacks (
    file INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
    retries INTEGER NOT NULL,
    retry_at REAL
);
INSERT INTO setbacks (file, retries, retry_at) SELECT id, 0, 0 FROM files WHERE gone_at IS NULL AND (
    problem LIKE 'reading it timed out%' OR problem = 'reading it crashed' OR problem LIKE 'it cannot be opened%'
    OR document IN (SELECT page >> 20 FROM inputs WHERE error LIKE 'timed out%' OR error = 'crashed'));

DROP TRIGGER input_changed;
DROP TRIGGER input_removed;
CREATE TRIGGER input_changed AFTER UPDATE OF result, live ON inputs
WHEN coalesce(old.result, new.result) AND (old.result IS NOT new.result OR old.live != new.live)
AND (SELECT mirrored FROM stages WHERE name = new.stage) BEGIN
    INSERT OR IGNORE INTO unsynced (result) SELECT old.result WHERE old.result IS NOT NULL;
    INSERT OR IGNORE INTO unsynced (result) SELECT new.result WHERE new.result IS NOT NULL;
END;
CREATE TRIGGER input_removed AFTER DELETE ON inputs
WHEN old.result IS NOT NULL AND old.live AND (SELECT mirrored FROM stages WHERE name = old.stage) BEGIN
    INSERT OR IGNORE INTO unsynced (result) VALUES (old.result);
END;
"""


def _settings(stored: dict[str, Any]) -> dict[str, Any]:
    """The glance stage is new, and needs a large download. There is no cross-encoder any more."""
    kept = {key: value for key, value in stored.items() if key != "rerank.model"}
    return kept | {"index.offered": ["glance"]}


STEP = Step(_CATALOG, _settings)
