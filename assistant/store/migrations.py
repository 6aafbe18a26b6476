"""The schema, as steps from each released format to the next. Append a step to change it.

All the missing steps run in one transaction. So a step leaves out what a later one would only drop, and that one
drops it IF EXISTS.
"""

import json
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from assistant.text.language import language_of
from assistant.text.words import indexed

# AUTOINCREMENT keeps a deleted id from ever naming something else, in Chroma or in the user's notes.
_FORMAT_1 = """
CREATE TABLE state (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    url TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    origin TEXT NOT NULL,
    retrieved TEXT NOT NULL,
    published TEXT,
    etag TEXT,
    last_modified TEXT,
    size INTEGER NOT NULL
);
CREATE INDEX documents_by_age ON documents (origin, retrieved, id, size);
CREATE TABLE contents (
    document INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    links TEXT NOT NULL,
    notices TEXT NOT NULL,
    text TEXT NOT NULL
);

CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    position INTEGER NOT NULL,
    page INTEGER,
    embedded INTEGER NOT NULL DEFAULT 0,
    heading TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX passages_by_document ON passages (document);
CREATE INDEX passages_to_embed ON passages (document) WHERE embedded = 0;
CREATE VIRTUAL TABLE passage_words USING fts5 (
    body, context, origin, tokenize = 'porter ascii', detail = none, columnsize = 0
);

CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    updated TEXT NOT NULL,
    summary TEXT NOT NULL DEFAULT '',
    summary_upto INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX conversations_by_age ON conversations (updated);
CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    created TEXT NOT NULL,
    private INTEGER NOT NULL DEFAULT 0,
    message TEXT NOT NULL,
    answer TEXT
);
CREATE INDEX turns_by_conversation ON turns (conversation);

CREATE TABLE facts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text TEXT NOT NULL,
    learnt TEXT NOT NULL,
    source TEXT NOT NULL,
    conversation TEXT REFERENCES conversations ON DELETE SET NULL
);
"""

_FORMAT_4 = """
-- What came with a message, as JSON: {"files": [path], "piped": text}.
ALTER TABLE turns ADD COLUMN attachments TEXT;

-- Added folders are remembered.
CREATE TABLE places (path BLOB PRIMARY KEY, kind TEXT NOT NULL, identity TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE files (
    path BLOB PRIMARY KEY,
    place BLOB NOT NULL,
    signature TEXT NOT NULL,
    rules INTEGER NOT NULL,
    device INTEGER NOT NULL,
    digest TEXT NOT NULL,
    document INTEGER REFERENCES documents ON DELETE CASCADE,
    failure TEXT
) WITHOUT ROWID;
CREATE INDEX files_by_document ON files (document);

-- Facts gain a history, and messages an index. Old turns are indexed when first searched, so that no start waits.
ALTER TABLE facts ADD COLUMN used TEXT;
ALTER TABLE facts ADD COLUMN superseded TEXT;
ALTER TABLE facts ADD COLUMN superseded_by INTEGER REFERENCES facts ON DELETE SET NULL;
ALTER TABLE facts ADD COLUMN vector BLOB;
CREATE TABLE example_vectors (digest TEXT PRIMARY KEY, vectors BLOB NOT NULL);
CREATE TABLE erased (mark TEXT PRIMARY KEY, last_turn INTEGER NOT NULL, time TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE unindexed_turns (turn INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE);
INSERT INTO unindexed_turns SELECT id FROM turns;
CREATE TRIGGER turn_begun AFTER INSERT ON turns BEGIN
    INSERT OR IGNORE INTO unindexed_turns VALUES (new.id);
END;

CREATE TABLE pieces (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    role TEXT NOT NULL,
    created TEXT NOT NULL,
    signs BLOB,
    text TEXT NOT NULL
);
CREATE INDEX pieces_by_turn ON pieces (turn);
CREATE TABLE piece_vectors (
    piece INTEGER PRIMARY KEY REFERENCES pieces ON DELETE CASCADE,
    vector BLOB NOT NULL
);
CREATE VIRTUAL TABLE piece_words USING fts5 (body, month, tokenize = 'porter ascii');
CREATE TRIGGER piece_deleted AFTER DELETE ON pieces BEGIN
    DELETE FROM piece_words WHERE rowid = old.id;
END;
"""

_FORMAT_11 = """
-- A file is known through renames: by what it was called, and, once it is removed, by its marks.
ALTER TABLE files ADD COLUMN identity TEXT NOT NULL DEFAULT '';
CREATE TABLE former_names (url TEXT NOT NULL, document INTEGER NOT NULL, last_turn INTEGER NOT NULL);
CREATE INDEX former_names_by_url ON former_names (url);
CREATE INDEX former_names_by_document ON former_names (document);
CREATE TABLE removal_marks (path BLOB NOT NULL, mark TEXT NOT NULL, PRIMARY KEY (path, mark)) WITHOUT ROWID;
CREATE INDEX removal_marks_by_mark ON removal_marks (mark);

-- The readers have improved, so the next sync reads each file again.
UPDATE files SET digest = '' WHERE document IS NOT NULL;

-- The word indexes hold Snowball stems, of any language, in place of Porter's English ones.
ALTER TABLE documents ADD COLUMN language TEXT NOT NULL DEFAULT 'en';
UPDATE documents SET language = language_of(coalesce((SELECT text FROM contents WHERE document = id), ''));

CREATE TABLE old_words (id INTEGER PRIMARY KEY, context TEXT);
INSERT INTO old_words SELECT rowid, context FROM passage_words;
DROP TABLE passage_words;
CREATE VIRTUAL TABLE passage_words USING fts5 (
    body, context, origin, tokenize = 'ascii', detail = none, columnsize = 0
);
INSERT INTO passage_words (rowid, body, context, origin)
SELECT p.id, indexed(text), indexed(title || ' ' || heading || ' ' || coalesce(context, '')), '§' || origin
FROM passages p JOIN documents d ON d.id = p.document LEFT JOIN old_words o ON o.id = p.id;

DELETE FROM old_words;
INSERT INTO old_words SELECT rowid, month FROM piece_words;
DROP TABLE piece_words;
CREATE VIRTUAL TABLE piece_words USING fts5 (body, month, tokenize = 'ascii');
INSERT INTO piece_words (rowid, body, month)
SELECT id, indexed(text), indexed(coalesce(context, '')) FROM pieces LEFT JOIN old_words USING (id);
DROP TABLE old_words;

-- Vectors are kept here too, and Chroma has one graph of them. Those that were in its shards are read at the next search.
CREATE TABLE passage_vectors (
    passage INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
    vector BLOB NOT NULL
);
CREATE TABLE vectors_to_index (passage INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE);
DROP INDEX IF EXISTS passages_by_shard;
DROP TABLE IF EXISTS shard_documents;
DROP TABLE IF EXISTS shards;
DROP TABLE IF EXISTS stale_vectors;
CREATE TABLE stale_vectors (passage INTEGER PRIMARY KEY);
DELETE FROM state WHERE name IN ('vector_revision', 'vector_files');
UPDATE passages SET embedded = 0 WHERE embedded;
INSERT INTO state SELECT 'shards', substr(value, instr(value, ' ') + 1) FROM state WHERE name = 'vectors';
UPDATE state SET value = substr(value, 1, instr(value, ' ') - 1) WHERE name = 'vectors';

-- Whole sites, with every address found on each: the crawl's queue. Several addresses may lead to one document.
CREATE TABLE sites (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL,
    scope TEXT NOT NULL UNIQUE,
    public INTEGER NOT NULL,
    max_pages INTEGER NOT NULL,
    state TEXT NOT NULL,
    begun TEXT NOT NULL
);
CREATE TABLE site_pages (
    id INTEGER PRIMARY KEY,
    site INTEGER NOT NULL REFERENCES sites ON DELETE CASCADE,
    url TEXT NOT NULL,
    rank INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'due',
    document INTEGER REFERENCES documents ON DELETE SET NULL,
    digest TEXT,
    etag TEXT,
    last_modified TEXT,
    UNIQUE (site, url)
);
CREATE INDEX site_pages_due ON site_pages (site, state, document IS NULL, rank);
CREATE INDEX site_pages_by_document ON site_pages (document);
CREATE INDEX site_pages_by_digest ON site_pages (digest) WHERE digest IS NOT NULL;

-- The cells of tables, spaces, and watches. What a watch has found is kept in its conversation, where erasure reaches.
CREATE TABLE cells (
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    question TEXT NOT NULL,
    cell TEXT NOT NULL,
    PRIMARY KEY (document, question)
) WITHOUT ROWID;
CREATE TRIGGER text_changed AFTER INSERT ON contents BEGIN
    DELETE FROM cells WHERE document = new.document;
END;

CREATE TABLE spaces (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    paths TEXT NOT NULL,
    sites TEXT NOT NULL,
    instructions TEXT NOT NULL
);
ALTER TABLE conversations ADD COLUMN space TEXT REFERENCES spaces ON DELETE SET NULL;

CREATE TABLE watches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    question TEXT NOT NULL,
    search TEXT NOT NULL,
    conversation TEXT REFERENCES conversations ON DELETE SET NULL,
    checked TEXT NOT NULL,
    seen TEXT NOT NULL,
    unread INTEGER NOT NULL DEFAULT 0
);

-- What the running code once made up for: files from before places were followed, and claims from before verdicts.
-- A file whose original is missing stays as it is. Messages' vectors are compared whole, and need no signs.
CREATE TEMP TABLE unfollowed AS SELECT id, path_of(url) AS path, device_of(path_of(url)) AS device FROM documents
WHERE url GLOB 'file:*' AND origin = 'document' AND NOT EXISTS (SELECT 1 FROM files WHERE document = id);
INSERT OR IGNORE INTO places SELECT path, 'file', '' FROM unfollowed WHERE device NOT NULL;
INSERT OR IGNORE INTO files (path, place, signature, rules, device, digest, document)
SELECT path, path, '', 0, device, '', id FROM unfollowed WHERE device NOT NULL;
DROP TABLE unfollowed;

-- The trigger would discard these turns' vectors. Inside a JSON string, the quotation marks would be escaped.
DROP TRIGGER IF EXISTS turn_answered;
UPDATE turns SET answer = replace(answer, '"supported": true,', '"supported": true, "verdict": "supported",')
WHERE instr(answer, '"supported": true,') AND NOT instr(answer, '"verdict": "');
CREATE TRIGGER turn_answered AFTER UPDATE OF answer ON turns BEGIN
    DELETE FROM pieces WHERE turn = new.id;
    INSERT OR IGNORE INTO unindexed_turns VALUES (new.id);
END;

ALTER TABLE pieces ADD COLUMN embedded INTEGER NOT NULL DEFAULT 0;
UPDATE pieces SET embedded = 1 WHERE signs NOT NULL;
DROP INDEX IF EXISTS pieces_to_embed;
DROP INDEX IF EXISTS piece_signs;
ALTER TABLE pieces DROP COLUMN signs;
CREATE INDEX pieces_to_embed ON pieces (id) WHERE embedded = 0;

-- A fact keeps the name of its space when its conversation or the space has gone, and so stays out of the others.
ALTER TABLE facts ADD COLUMN space TEXT;
UPDATE facts SET space = (SELECT space FROM conversations WHERE id = conversation);
"""

_FORMAT_17 = """
-- Steps and failures may repeat what was read. They go when an erasure rewrites the answer, or takes their page.
CREATE TABLE turn_records (
    turn INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
    options TEXT NOT NULL,
    failure TEXT
);
CREATE TABLE turn_steps (turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE, line TEXT NOT NULL, url TEXT);
CREATE INDEX steps_by_turn ON turn_steps (turn);
CREATE INDEX steps_by_url ON turn_steps (url) WHERE url NOT NULL;
CREATE TRIGGER turn_rewritten AFTER UPDATE OF answer ON turns WHEN new.answer IS NOT old.answer BEGIN
    DELETE FROM turn_steps WHERE turn = new.id;
    UPDATE turn_records SET failure = NULL WHERE turn = new.id;
END;
CREATE TRIGGER step_page_removed AFTER DELETE ON documents BEGIN
    DELETE FROM turn_steps WHERE url = old.url;
END;

-- Files are known by their content: each version of a library's file, and the other files that a turn read.
CREATE TABLE document_digests (
    document INTEGER NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (document, digest)
) WITHOUT ROWID;
INSERT OR IGNORE INTO document_digests SELECT document, digest FROM files WHERE document AND digest != '';
CREATE TRIGGER file_read AFTER INSERT ON files WHEN new.document AND new.digest != '' BEGIN
    INSERT OR IGNORE INTO document_digests VALUES (new.document, new.digest);
END;
CREATE TABLE turn_files (
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    url TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (turn, url) ON CONFLICT IGNORE
) WITHOUT ROWID;

UPDATE watches SET search = as_steps(search);
-- Why the last look failed, so that a run by a timer leaves a trace.
ALTER TABLE watches ADD COLUMN error TEXT;

-- Only a sheet's first passages get vectors. The others are marked -1, and leave nothing to erase from Chroma.
DROP TRIGGER IF EXISTS passage_deleted;
CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
    DELETE FROM passage_words WHERE rowid = old.id;
    INSERT OR IGNORE INTO stale_vectors SELECT old.id WHERE old.embedded = 1;
END;
UPDATE passages SET embedded = -1 WHERE embedded = 0 AND position >= 16 AND document IN (
    SELECT d.id FROM documents d, json_each('["csv", "tsv", "xlsx", "xlsm", "ods"]') WHERE url LIKE '%.' || value
);

-- Earlier readers lost parts of manuals and mails, so the next sync reads those files, and all pages, again.
UPDATE documents SET etag = NULL, last_modified = NULL WHERE origin = 'web';
UPDATE site_pages SET etag = NULL, last_modified = NULL;
UPDATE files SET digest = '', rules = -1 WHERE document IN (
    SELECT d.id FROM documents d, json_each('["html", "htm", "xhtml", "mht", "mhtml", "eml", "mbox"]')
    WHERE url LIKE '%.' || value
);
"""

# A paper's citation, as JSON, and a PDF's page labels, one a line, were kept by name in `state`.
_FORMAT_18 = """
ALTER TABLE documents ADD COLUMN citation TEXT;
ALTER TABLE documents ADD COLUMN page_labels TEXT NOT NULL DEFAULT '';
UPDATE documents SET citation = value FROM state WHERE name = 'citation ' || id;
UPDATE documents SET page_labels = value FROM state WHERE name = 'pages ' || id;
DELETE FROM state WHERE name GLOB 'citation *' OR name GLOB 'pages *';
"""

MIGRATIONS = {1: _FORMAT_1, 4: _FORMAT_4, 11: _FORMAT_11, 17: _FORMAT_17, 18: _FORMAT_18}


def schema_version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection) -> None:
    """Apply the missing steps inside the caller's write transaction, so that all apply or none."""
    db.create_function("indexed", 1, indexed)
    db.create_function("language_of", 1, language_of)
    db.create_function("as_steps", 1, _as_steps)
    db.create_function("path_of", 1, _path_of)
    db.create_function("device_of", 1, _device_of)
    done = schema_version(db)
    for version in (version for version in MIGRATIONS if version > done):
        for statement in _statements(MIGRATIONS[version]):
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {version}")


def _as_steps(saved: str) -> str:
    """A watch of format 11 kept a question with its queries and scope. These are the steps that they stood for."""
    search = json.loads(saved)
    old = search["intent"]
    if old["each"]:
        steps = [("table", "question", old["question"])]
    elif old["scope"]["urls"]:
        steps = [("read_page", "url", url) for url in old["scope"]["urls"]]
    elif old["scope"]["place"] == "web":
        steps = [("web_search", "query", query) for query in old["queries"]]
    else:
        steps = [("search_library", "query", old["question"])]
    calls = [{"tool": tool, "arguments": {name: text}} for tool, name, text in steps]
    return json.dumps(
        search | {"intent": {"steps": calls, "shape": old["shape"], "as_computed": old["each"]}}
    )


def _path_of(url: str) -> bytes:
    from urllib.request import url2pathname

    return os.fsencode(url2pathname(urlsplit(url).path))


def _device_of(path: bytes) -> int | None:
    try:
        return Path(os.fsdecode(path)).stat().st_dev % 2**63
    except (OSError, ValueError):
        return None


def _statements(script: str) -> Iterator[str]:
    # executescript() would commit the surrounding transaction.
    statement = ""
    for piece in script.split(";"):
        statement += piece + ";"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
