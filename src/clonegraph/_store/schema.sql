-- The catalog. Everything else in a store can be rebuilt from `sources`, `files` and the bundles.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    sha256 TEXT NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    content BLOB NOT NULL -- zlib
);

-- One content read as one language, whichever paths and repositories hold it.
CREATE TABLE analyses (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    sha256 TEXT NOT NULL,
    language TEXT NOT NULL,
    is_code INTEGER NOT NULL,
    lines INTEGER NOT NULL,
    chunks INTEGER NOT NULL,
    has_errors INTEGER NOT NULL,
    missing_canonical INTEGER NOT NULL,
    encoding TEXT NOT NULL, -- the setting, if that decided how the content was read, else ''
    guessed_encoding TEXT,
    UNIQUE (sha256, language, encoding)
);

CREATE TABLE fragments (
    analysis_id INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    kind TEXT NOT NULL,
    symbol TEXT NOT NULL,
    parent_symbol TEXT,
    begin_line INTEGER NOT NULL,
    end_line INTEGER NOT NULL,
    begin_byte INTEGER NOT NULL,
    end_byte INTEGER NOT NULL,
    first_token INTEGER NOT NULL,
    end_token INTEGER NOT NULL,
    token_count INTEGER NOT NULL,
    exact BLOB NOT NULL,
    lexical BLOB NOT NULL,
    canonical BLOB,
    ignored INTEGER NOT NULL,
    has_errors INTEGER NOT NULL,
    embedded_language TEXT,
    PRIMARY KEY (analysis_id, ordinal)
) WITHOUT ROWID;

-- File versions. `digest` is the last part of the IRI.
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT NOT NULL UNIQUE,
    repository TEXT NOT NULL,
    path TEXT NOT NULL,
    analysis_id INTEGER NOT NULL,
    nature TEXT NOT NULL,
    triples INTEGER NOT NULL DEFAULT 0,
    other_subjects TEXT NOT NULL DEFAULT '' -- those besides the file and its chunks, one a line
);
CREATE INDEX files_by_analysis ON files (analysis_id);
CREATE INDEX files_by_path ON files (repository, path);

-- A row for each hash of each chunk that has tokens.
CREATE TABLE hash_index (
    key INTEGER NOT NULL, -- the level, and the first 60 bits of the hash
    family INTEGER NOT NULL,
    file_id INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    PRIMARY KEY (key, family, file_id, ordinal)
) WITHOUT ROWID;

CREATE TABLE bundles (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    repository TEXT NOT NULL,
    origin TEXT NOT NULL,
    is_working_tree INTEGER NOT NULL,
    revision TEXT,
    commit_sha TEXT,
    commit_date TEXT,
    commit_depth INTEGER NOT NULL,
    selection TEXT NOT NULL, -- JSON: the settings that chose its files
    files INTEGER NOT NULL,
    chunks INTEGER NOT NULL,
    lines INTEGER NOT NULL,
    indexed_at TEXT -- in UTC. Format 1 did not record it
);

CREATE TABLE bundle_files (
    bundle_id INTEGER NOT NULL,
    first_idx INTEGER NOT NULL, -- the `chunk_idx` of the file's own chunk
    file_id INTEGER NOT NULL,
    signature TEXT,
    PRIMARY KEY (bundle_id, first_idx)
) WITHOUT ROWID;
CREATE INDEX bundle_files_by_file ON bundle_files (file_id);

CREATE TABLE bundle_skips (
    bundle_id INTEGER PRIMARY KEY,
    skips BLOB NOT NULL -- zlib of JSON [[path, reason], ...], with the signature of a refused file
);
