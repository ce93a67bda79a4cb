-- The columns are what is searched. The rest of each row is JSON, in which every key has a default, so that a new key
-- needs no migration.

-- What the centre is, how far it has come, and what operators have changed.
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

-- A script and its environment, once for all the tasks of an array.
CREATE TABLE submissions (id INTEGER PRIMARY KEY, submission TEXT NOT NULL) STRICT;

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    -- The array's number, or else the job's own.
    family INTEGER NOT NULL,
    task INTEGER,
    -- NULL until the job is over.
    ended INTEGER,
    job TEXT NOT NULL,
    terms TEXT NOT NULL
) STRICT;
CREATE INDEX jobs_by_family ON jobs (family, task);
CREATE INDEX jobs_by_end ON jobs (ended);

CREATE TABLE steps (job INTEGER, number INTEGER, step TEXT NOT NULL, PRIMARY KEY (job, number)) STRICT, WITHOUT ROWID;

CREATE TABLE accounts (is_group INTEGER, name TEXT, account TEXT NOT NULL, PRIMARY KEY (is_group, name)) STRICT;

CREATE TABLE events (id INTEGER PRIMARY KEY, event TEXT NOT NULL) STRICT;

CREATE TABLE ras (id INTEGER PRIMARY KEY, event TEXT NOT NULL) STRICT;
