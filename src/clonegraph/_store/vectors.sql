-- Vectors, by what they are of and not by where that is, so that nothing is embedded twice.

-- What each model's name stood for when it was last used. Two copies of a model share `model`.
CREATE TABLE embedding_models (name TEXT PRIMARY KEY, model TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE vectors (
    lexical BLOB NOT NULL,
    model TEXT NOT NULL,
    vector BLOB, -- a signed byte for each dimension; NULL for a function that is too short
    UNIQUE (lexical, model)
);
