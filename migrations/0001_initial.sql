-- Columns named *_json hold the protocol type of that name. Positions count 16 kHz samples.

CREATE TABLE meetings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    plan_json TEXT NOT NULL,
    status TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    seconds REAL NOT NULL DEFAULT 0,
    interrupted INTEGER NOT NULL DEFAULT 0,
    wrap_up_json TEXT NOT NULL DEFAULT '{}',
    enhancement_json TEXT NOT NULL DEFAULT '{}'
);

-- Apart from meetings, so that listing the library does not read past large values.
CREATE TABLE syntheses (
    meeting_id INTEGER PRIMARY KEY REFERENCES meetings ON DELETE CASCADE,
    signals_json TEXT NOT NULL DEFAULT '{}',
    briefing_json TEXT NOT NULL DEFAULT 'null'
);

CREATE TABLE tracks (
    meeting_id INTEGER NOT NULL REFERENCES meetings ON DELETE CASCADE,
    track TEXT NOT NULL,
    -- The spoken language as set for the call, or 'auto'.
    language TEXT NOT NULL,
    -- Who speaks on it unless another voice is recognised.
    speaker_id INTEGER NOT NULL,
    -- More than one person may be heard on it.
    shared INTEGER NOT NULL,
    -- Zero until the call has ended.
    samples INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (meeting_id, track)
) WITHOUT ROWID;

-- What a speech model has listened to. The rest of a track is still to be transcribed.
CREATE TABLE heard (
    meeting_id INTEGER NOT NULL,
    track TEXT NOT NULL,
    first INTEGER NOT NULL,
    until INTEGER NOT NULL,
    PRIMARY KEY (meeting_id, track, first),
    FOREIGN KEY (meeting_id, track) REFERENCES tracks ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE speakers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    meeting_id INTEGER NOT NULL REFERENCES meetings ON DELETE CASCADE,
    speaker_json TEXT NOT NULL,
    name TEXT GENERATED ALWAYS AS (speaker_json ->> 'name') STORED
);
CREATE INDEX speakers_by_meeting ON speakers (meeting_id);

CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    meeting_id INTEGER NOT NULL REFERENCES meetings ON DELETE CASCADE,
    speaker_id INTEGER NOT NULL REFERENCES speakers,
    track TEXT NOT NULL,
    start_seconds REAL NOT NULL,
    end_seconds REAL NOT NULL,
    text TEXT NOT NULL,
    -- When each word begins, in hundredths of a second after the line; empty if not known.
    word_offsets_json TEXT NOT NULL,
    -- The user has changed its words, or chosen its speaker.
    edited INTEGER NOT NULL,
    placed INTEGER NOT NULL,
    indexed_text TEXT
);
CREATE INDEX entries_by_time ON entries (meeting_id, start_seconds);
CREATE INDEX entries_by_speaker ON entries (speaker_id);

CREATE TABLE voices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    model_id TEXT NOT NULL,
    print_json TEXT NOT NULL,
    UNIQUE (name, model_id)
);

CREATE TABLE insights (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    meeting_id INTEGER NOT NULL REFERENCES meetings ON DELETE CASCADE,
    insight_json TEXT NOT NULL
);
CREATE INDEX insights_by_meeting ON insights (meeting_id);

CREATE TABLE directives (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    meeting_id INTEGER NOT NULL REFERENCES meetings ON DELETE CASCADE,
    text TEXT NOT NULL,
    active INTEGER NOT NULL
);
CREATE INDEX directives_by_meeting ON directives (meeting_id);

CREATE TABLE documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    meeting_id INTEGER NOT NULL REFERENCES meetings ON DELETE CASCADE,
    name TEXT NOT NULL,
    summary TEXT NOT NULL,
    excerpt INTEGER NOT NULL
);
CREATE INDEX documents_by_meeting ON documents (meeting_id);

-- Money spent stays in the total after its meeting is deleted.
CREATE TABLE usage (
    meeting_id INTEGER REFERENCES meetings ON DELETE SET NULL,
    source TEXT NOT NULL,
    model TEXT NOT NULL,
    input_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    audio_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    audio_seconds REAL NOT NULL
);
CREATE INDEX usage_by_meeting ON usage (meeting_id);

CREATE TABLE transfers (
    meeting_id INTEGER NOT NULL REFERENCES meetings ON DELETE CASCADE,
    destination TEXT NOT NULL,
    location TEXT NOT NULL,
    source TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    PRIMARY KEY (meeting_id, destination, location, source)
) WITHOUT ROWID;

CREATE TABLE settings (key TEXT PRIMARY KEY, value_json TEXT NOT NULL) WITHOUT ROWID;

-- Single larger values, such as the last Local Fit test.
CREATE TABLE records (key TEXT PRIMARY KEY, value_json TEXT NOT NULL);

CREATE TABLE agents (slug TEXT PRIMARY KEY, config_json TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE endpoints (name TEXT PRIMARY KEY, url TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE knowledge_sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    active INTEGER NOT NULL,
    character_limit INTEGER NOT NULL
);
INSERT INTO knowledge_sources VALUES (1, 'Offerings', 'offerings', 1, 60000);

CREATE TABLE knowledge_records (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source_id INTEGER NOT NULL REFERENCES knowledge_sources ON DELETE CASCADE,
    record_json TEXT NOT NULL
);
CREATE INDEX knowledge_records_by_source ON knowledge_records (source_id);

CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    meeting_id INTEGER NOT NULL REFERENCES meetings ON DELETE CASCADE,
    seconds REAL NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX notes_by_meeting ON notes (meeting_id);

-- Whatever can be searched for besides entries: titles, notes, insights and briefings.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    meeting_id INTEGER NOT NULL REFERENCES meetings ON DELETE CASCADE,
    kind TEXT NOT NULL,
    source_id INTEGER NOT NULL,
    text TEXT NOT NULL,
    indexed_text TEXT,
    UNIQUE (meeting_id, kind, source_id)
);

-- In both indexes a row's key has its meeting in the upper 32 bits, so that filtering by meeting
-- needs no join. indexed_text is NULL where it would equal text.
CREATE VIRTUAL TABLE entry_index USING fts5(
    text, content = '', columnsize = 0, prefix = '2 3', tokenize = 'unicode61 remove_diacritics 2'
);
CREATE VIRTUAL TABLE passage_index USING fts5(
    text, content = '', columnsize = 0, prefix = '2 3', tokenize = 'unicode61 remove_diacritics 2'
);
INSERT INTO entry_index (entry_index, rank) VALUES ('secure-delete', 1);
INSERT INTO passage_index (passage_index, rank) VALUES ('secure-delete', 1);

CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN
    INSERT INTO entry_index (rowid, text)
    VALUES (new.meeting_id << 32 | new.id, coalesce(new.indexed_text, new.text));
END;
CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN
    INSERT INTO entry_index (entry_index, rowid, text)
    VALUES ('delete', old.meeting_id << 32 | old.id, coalesce(old.indexed_text, old.text));
END;
CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
    INSERT INTO passage_index (rowid, text)
    VALUES (new.meeting_id << 32 | new.id, coalesce(new.indexed_text, new.text));
END;
CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN
    INSERT INTO passage_index (passage_index, rowid, text)
    VALUES ('delete', old.meeting_id << 32 | old.id, coalesce(old.indexed_text, old.text));
END;

CREATE INDEX action_items ON insights (meeting_id) WHERE insight_json ->> 'item_type' = 'action_item';

-- The file last written for a meeting in the Markdown folder, and its hash then.
CREATE TABLE mirrored (
    meeting_id INTEGER PRIMARY KEY REFERENCES meetings ON DELETE CASCADE,
    path TEXT NOT NULL,
    sha256 TEXT NOT NULL
);

CREATE TABLE reviews (
    meeting_id INTEGER PRIMARY KEY REFERENCES meetings ON DELETE CASCADE,
    room_json TEXT NOT NULL
);

-- Apart from reviews, which are written every few seconds.
CREATE TABLE review_documents (
    meeting_id INTEGER PRIMARY KEY REFERENCES reviews ON DELETE CASCADE,
    source_json TEXT NOT NULL,
    pdf BLOB NOT NULL
);

CREATE TABLE review_messages (
    meeting_id INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE,
    place INTEGER NOT NULL,
    message_json TEXT NOT NULL,
    PRIMARY KEY (meeting_id, place)
);

-- An embedding is 32-bit floats, little-endian. Either is NULL until its model has read the chunk.
CREATE TABLE review_chunks (
    meeting_id INTEGER NOT NULL REFERENCES reviews ON DELETE CASCADE,
    place INTEGER NOT NULL,
    embedding BLOB,
    facts_json TEXT,
    PRIMARY KEY (meeting_id, place)
);
