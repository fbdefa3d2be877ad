-- The near-match index. Numbers in blobs are little-endian.

-- What candidates are chosen from: a lookup reads it whole, once for each state of the store.
CREATE TABLE near_signatures (
    analysis_id INTEGER PRIMARY KEY,
    entries BLOB NOT NULL, -- an `entries.ENTRY` for each fragment
    folded BLOB NOT NULL -- a byte for each token
);

-- Where blocks may start. A lookup reads it whole too.
CREATE TABLE block_seeds (
    analysis_id INTEGER PRIMARY KEY,
    seeds BLOB NOT NULL -- a `seeds.SEED` for each
);

-- Each blob is zlib. Scoring reads only the first two, so they come first.
CREATE TABLE near_sketches (
    analysis_id INTEGER PRIMARY KEY,
    blinded BLOB NOT NULL, -- UTF-16
    verbatim BLOB NOT NULL, -- UTF-16
    vocabulary BLOB NOT NULL,
    roles BLOB NOT NULL,
    word_ids BLOB NOT NULL, -- 32-bit numbers, byte plane by byte plane
    starts BLOB NOT NULL, -- likewise, each less the one before
    line_starts BLOB NOT NULL, -- as `starts`
    statements BLOB NOT NULL -- as `word_ids`
);
