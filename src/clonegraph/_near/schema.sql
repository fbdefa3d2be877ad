-- The near-match index. Numbers in blobs are little-endian.

-- What candidates are chosen from: a fixed-size record for each fragment. See `signatures.ENTRY`.
CREATE TABLE near_signatures (analysis_id INTEGER PRIMARY KEY, entries BLOB NOT NULL);

-- Each blob is zlib. Scoring reads only the first two, so they come first.
CREATE TABLE near_sketches (
    analysis_id INTEGER PRIMARY KEY,
    blinded BLOB NOT NULL, -- UTF-16
    verbatim BLOB NOT NULL, -- UTF-16
    vocabulary BLOB NOT NULL,
    roles BLOB NOT NULL,
    word_ids BLOB NOT NULL, -- 32-bit numbers, byte plane by byte plane
    starts BLOB NOT NULL, -- likewise, each less the one before
    line_starts BLOB NOT NULL -- as `starts`
);
