-- What `link` found. It is kept here too, so that the graph can be written afresh without matching.

CREATE TABLE link_sets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL UNIQUE, -- JSON: its kind and its bundles' names
    contents TEXT NOT NULL, -- JSON: a digest of each of those bundles, as it was when linked
    criteria TEXT NOT NULL, -- a digest of all else that decided the result
    found INTEGER NOT NULL, -- groups or changes
    triples BLOB NOT NULL -- zlib of JSON
);
