-- Format 2. docs/index-format.md describes it.
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- One for each distinct file content. It is live while a file on disk holds it.
-- A hollow one has lost its text and its digest, and only keeps results for a file that may be in the middle of a save.
CREATE TABLE documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest BLOB NOT NULL UNIQUE,
    pages INTEGER NOT NULL,
    title TEXT NOT NULL,
    tags TEXT NOT NULL,
    aliases TEXT NOT NULL,
    damage TEXT NOT NULL,
    live INTEGER NOT NULL DEFAULT 0,
    hollow INTEGER NOT NULL DEFAULT 0,
    author TEXT NOT NULL DEFAULT '',
    date TEXT NOT NULL DEFAULT '',
    deck INTEGER NOT NULL DEFAULT 0
);

-- A row with gone_at is a deleted file or an earlier version, and keeps its document's results for a while.
-- added and opened are in seconds, and pass to the row of the file's next version.
-- A member, such as an attachment, has as many names after the path of the file on disk as inside says.
-- skipped is the suffix of a file whose type is not read. name is folded, and set only if the file has no pages.
CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL,
    folded TEXT NOT NULL,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    changed INTEGER NOT NULL,
    inode TEXT NOT NULL,
    document INTEGER REFERENCES documents,
    problem TEXT,
    gone_at REAL,
    added REAL NOT NULL DEFAULT 0,
    opened REAL,
    opened_page INTEGER,
    inside INTEGER NOT NULL DEFAULT 0,
    skipped TEXT,
    name TEXT
);
CREATE UNIQUE INDEX files_present ON files (path) WHERE gone_at IS NULL;
CREATE INDEX files_gone ON files (path) WHERE gone_at IS NOT NULL;
CREATE INDEX files_by_document ON files (document);
CREATE INDEX files_with_problems ON files (id) WHERE problem IS NOT NULL;
CREATE INDEX files_due ON files (id) WHERE changed = -1 AND inside;
CREATE INDEX files_skipped ON files (skipped) WHERE skipped IS NOT NULL;
CREATE INDEX files_without_pages ON files (name) WHERE name IS NOT NULL;

-- The pictures that a note shows from other files. picture is the document that the address meant, if any.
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

-- The "never send" marks of the settings, with what is known of each folder, and the documents that each withholds.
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

-- A PDF that took a password, whose own lock it is, and its members. They are withheld.
CREATE TABLE locked (
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    lock TEXT NOT NULL,
    own INTEGER NOT NULL,
    PRIMARY KEY (document, lock)
) WITHOUT ROWID;

-- Files that met a time-out, a crash or a drive's refusal. retry_at is NULL once the retry has been queued.
CREATE TABLE setbacks (
    file INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
    retries INTEGER NOT NULL,
    retry_at REAL
);

-- id is document << 20 | number. look is the hash of the page's pixels, once it has been rendered.
CREATE TABLE pages (
    id INTEGER PRIMARY KEY,
    look BLOB,
    pictorial INTEGER NOT NULL,
    label TEXT NOT NULL,
    lines TEXT NOT NULL,
    text TEXT NOT NULL
);

-- The stages for which pages have been queued.
CREATE TABLE stages (name TEXT PRIMARY KEY, takes TEXT NOT NULL, mirrored INTEGER NOT NULL) WITHOUT ROWID;

-- For each live document: the pages that give a stage something, and those of them that lack a result.
-- untouched are those that have none at all. effort is the work that is left, in ordinary pages.
CREATE TABLE progress (
    stage TEXT NOT NULL,
    document INTEGER NOT NULL,
    pages INTEGER NOT NULL,
    waiting INTEGER NOT NULL,
    untouched INTEGER NOT NULL,
    effort REAL NOT NULL,
    PRIMARY KEY (stage, document)
) WITHOUT ROWID;

-- What each page gives to each stage. key is the hash of that content, and NULL while it is unknown.
-- A skim stands in for a long page's stretches, and is deleted when they all have their results.
CREATE TABLE inputs (
    id INTEGER PRIMARY KEY,
    page INTEGER NOT NULL,
    stage TEXT NOT NULL,
    live INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    key BLOB,
    result INTEGER,
    error TEXT,
    start INTEGER NOT NULL DEFAULT 0,
    end INTEGER NOT NULL DEFAULT 0,
    lead_in TEXT NOT NULL DEFAULT '',
    skim INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX inputs_by_page ON inputs (page, stage, result);
CREATE INDEX inputs_by_key ON inputs (key) WHERE key IS NOT NULL;
CREATE INDEX inputs_by_result ON inputs (result, live, page) WHERE result IS NOT NULL;
CREATE INDEX inputs_waiting ON inputs (stage, priority DESC, page) WHERE result IS NULL AND error IS NULL AND live;
CREATE INDEX inputs_failed ON inputs (page) WHERE error IS NOT NULL;

-- What a model made of some content. The bytes lie apart, so that touching a row does not rewrite them.
CREATE TABLE results (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key BLOB NOT NULL,
    model TEXT NOT NULL,
    stage TEXT NOT NULL,
    touched REAL NOT NULL,
    UNIQUE (key, model)
);
CREATE TABLE payloads (id INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE, data BLOB NOT NULL);

-- Looks that came with an import, so that pages match even where another machine renders them differently.
CREATE TABLE imported_looks (
    digest BLOB NOT NULL,
    number INTEGER NOT NULL,
    look BLOB NOT NULL,
    PRIMARY KEY (digest, number)
) WITHOUT ROWID;

-- The results that Chroma holds, and those for which it may be out of date.
CREATE TABLE mirrored (result INTEGER PRIMARY KEY, stage TEXT NOT NULL, records INTEGER NOT NULL);
CREATE TABLE unsynced (result INTEGER PRIMARY KEY);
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

-- Text arrives already split and stemmed. rowid is the page's id, or document << 32 | file.
-- The stems of a file's name, title and tags start with "#", which keeps their short lists apart.
CREATE VIRTUAL TABLE page_terms USING fts5(stems, words, tokenize = "ascii tokenchars '+#.'");
CREATE VIRTUAL TABLE file_terms USING fts5(stems, tokenize = "ascii tokenchars '+#.'");
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(page_terms, 'row');
