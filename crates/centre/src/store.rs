//! The database.

use std::path::Path;
use std::time::Duration;

use maquette_api::{Account, Error, ErrorKind, Event, Job, JobId, JobQuery, JobRef, RasEvent, RasQuery, Result, Step};
use rusqlite::{Connection, ErrorCode, OpenFlags, Params, params};
use rusqlite_migration::{M, MigrationDefinitionError, Migrations};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::books::Terms;

const MIGRATIONS: &[M] = &[M::up(include_str!("../migrations/1.sql"))];

/// How many events a client can catch up on.
const EVENTS_KEPT: u64 = 100_000;

pub struct Store(Connection);

fn json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| ErrorKind::Invalid.because(error.to_string()))
}

/// SQLite's integers are signed.
fn key(number: u64) -> i64 {
    number.min(i64::MAX as u64) as i64
}

fn fault(path: &str, error: &rusqlite::Error) -> Error {
    let folder = Path::new(path).parent().unwrap_or(Path::new("."));
    let is_full = rustix::fs::statvfs(folder).is_ok_and(|disk| disk.f_bavail * disk.f_frsize < 1 << 16);
    ErrorKind::Storage.because(match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            format!("{path} is damaged ({error}): put back a copy, or start afresh with another --state")
        }
        code if is_full || code == Some(ErrorCode::DiskFull) => {
            format!("the disk is full, so the centre can't write {path}: free some space there")
        }
        _ => format!("the centre can't use {path} ({error}): check that its disk has room and can be written"),
    })
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let mut store = Connection::open(path).map_err(|error| fault(&name, &error))?;
        let setup = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16777216";
        store.execute_batch(setup).map_err(|error| fault(&name, &error))?;
        store.set_prepared_statement_cache_capacity(32);
        Migrations::from_slice(MIGRATIONS).to_latest(&mut store).map_err(|error| match error {
            rusqlite_migration::Error::RusqliteError { err, .. } => fault(&name, &err),
            rusqlite_migration::Error::MigrationDefinition(MigrationDefinitionError::DatabaseTooFarAhead) => {
                ErrorKind::Storage.because(format!("{name} is from a later maquette: use that, or another --state"))
            }
            error => ErrorKind::Storage.because(format!("{name}: {error}")),
        })?;
        Ok(Self(store))
    }

    /// Another connection, so that a long read does not hold up the books.
    pub fn reader(path: &Path) -> Result<Self> {
        let open = || {
            let store =
                Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
            store.busy_timeout(Duration::from_secs(5)).map(|()| Self(store))
        };
        open().map_err(|error| fault(&path.display().to_string(), &error))
    }

    fn fault(&self, error: rusqlite::Error) -> Error {
        fault(self.0.path().unwrap_or_default(), &error)
    }

    fn run(&self, sql: &str, values: impl Params) -> Result<()> {
        self.0.prepare_cached(sql).and_then(|mut it| it.execute(values)).map(drop).map_err(|error| self.fault(error))
    }

    /// Visits the JSON in a query's first column, until `visit` says that it has had enough.
    fn scan<T: DeserializeOwned>(
        &self,
        sql: &str,
        values: impl Params,
        mut visit: impl FnMut(T) -> bool,
    ) -> Result<()> {
        let scan = || -> rusqlite::Result<()> {
            let mut statement = self.0.prepare_cached(sql)?;
            let mut rows = statement.query(values)?;
            while let Some(row) = rows.next()? {
                let value = serde_json::from_slice(row.get_ref(0)?.as_bytes()?);
                if !visit(value.map_err(|error| rusqlite::types::FromSqlError::Other(error.into()))?) {
                    break;
                }
            }
            Ok(())
        };
        scan().map_err(|error| self.fault(error))
    }

    fn all<T: DeserializeOwned>(&self, sql: &str, values: impl Params) -> Result<Vec<T>> {
        let mut all = Vec::new();
        let keep = |value| {
            all.push(value);
            true
        };
        self.scan(sql, values, keep)?;
        Ok(all)
    }

    /// Writes everything or nothing.
    pub fn transaction(&self, write: impl FnOnce() -> Result<()>) -> Result<()> {
        let transaction = self.0.unchecked_transaction().map_err(|error| self.fault(error))?;
        write()?;
        transaction.commit().map_err(|error| self.fault(error))
    }

    pub fn fact<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.all("SELECT value FROM facts WHERE name = ?", [name])?.pop())
    }

    pub fn put_fact(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.run("INSERT INTO facts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2", [name, &json(value)?])
    }

    pub fn submission<T: DeserializeOwned>(&self, id: JobId) -> Result<Option<T>> {
        Ok(self.all("SELECT submission FROM submissions WHERE id = ?", [key(id)])?.pop())
    }

    pub fn put_submission(&self, id: JobId, json: &str) -> Result<()> {
        self.run("INSERT INTO submissions VALUES (?, ?)", params![key(id), json])
    }

    /// The job must be without its steps.
    pub fn put_job(&self, job: &Job, terms: &Terms) -> Result<()> {
        let (family, task) = (job.task.map_or(job.id, |task| task.array), job.task.map(|task| task.index));
        let ended = job.end.filter(|_| job.state.has_ended());
        self.run(
            "INSERT INTO jobs VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET ended = ?4, job = ?5, terms = ?6",
            params![key(job.id), key(family), task, ended, json(job)?, json(terms)?],
        )
    }

    pub fn put_step(&self, job: JobId, step: &Step) -> Result<()> {
        self.run("REPLACE INTO steps VALUES (?, ?, ?)", params![key(job), step.number, json(step)?])
    }

    pub fn steps(&self, job: JobId) -> Result<Vec<Step>> {
        self.all("SELECT step FROM steps WHERE job = ? ORDER BY number", [key(job)])
    }

    pub fn unfinished(&self) -> Result<Vec<(Job, Terms)>> {
        self.all("SELECT '[' || job || ',' || terms || ']' FROM jobs WHERE ended IS NULL ORDER BY id", [])
    }

    pub fn job(&self, id: JobId) -> Result<Option<(Job, Terms)>> {
        Ok(self.all("SELECT '[' || job || ',' || terms || ']' FROM jobs WHERE id = ?", [key(id)])?.pop())
    }

    /// The jobs that a number stands for, without their steps.
    pub fn named(&self, JobRef { id, task }: JobRef) -> Result<Vec<Job>> {
        match task {
            Some(task) => self.all("SELECT job FROM jobs WHERE family = ? AND task = ?", params![key(id), task]),
            None => self.all("SELECT job FROM jobs WHERE family = ?1 OR id = ?1", [key(id)]),
        }
    }

    /// The `wanted` jobs that have ended, with their steps.
    pub fn ended(&self, query: &JobQuery, wanted: impl Fn(&Job) -> bool) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        for &name in &query.jobs {
            jobs.extend(self.named(name)?.into_iter().filter(|job| job.state.has_ended() && wanted(job)));
        }
        if query.jobs.is_empty() {
            let sql = match query.last {
                Some(_) => "SELECT job FROM jobs WHERE +ended >= ? AND id < ? ORDER BY id DESC",
                None => "SELECT job FROM jobs WHERE ended >= ? AND +id < ?",
            };
            self.scan(sql, params![query.ended_since, key(query.before.unwrap_or(u64::MAX))], |job| {
                jobs.extend(Some(job).filter(&wanted));
                query.last.is_none_or(|most| jobs.len() < most)
            })?;
        }
        jobs.iter_mut().try_for_each(|job| self.steps(job.id).map(|steps| job.steps = steps))?;
        Ok(jobs)
    }

    pub fn accounts(&self, groups: bool) -> Result<Vec<Account>> {
        self.all("SELECT account FROM accounts WHERE is_group = ?", [groups])
    }

    pub fn put_account(&self, is_group: bool, account: &Account) -> Result<()> {
        self.run("REPLACE INTO accounts VALUES (?, ?, ?)", params![is_group, account.name, json(account)?])
    }

    pub fn put_event(&self, event: &Event) -> Result<()> {
        self.run("INSERT INTO events VALUES (?, ?)", params![key(event.id), json(event)?])
    }

    pub fn prune_events(&self, last: u64) -> Result<()> {
        self.run("DELETE FROM events WHERE id <= ?", [key(last.saturating_sub(EVENTS_KEPT))])
    }

    pub fn events(&self, after: u64) -> Result<Vec<Event>> {
        self.all("SELECT event FROM events WHERE id > ? ORDER BY id LIMIT 1000", [key(after)])
    }

    pub fn put_ras(&self, event: &RasEvent) -> Result<()> {
        self.run("INSERT INTO ras VALUES (?, ?)", params![key(event.id), json(event)?])
    }

    pub fn ras(&self, query: &RasQuery) -> Result<Vec<RasEvent>> {
        let (words, most, mut found) = (query.text.to_lowercase(), query.limit.unwrap_or(200), Vec::new());
        let wanted = |event: &RasEvent| {
            let text = format!("{} {} {} {}", event.code, event.component, event.nodes, event.message).to_lowercase();
            let has = |word: &str| match word.strip_prefix("node").and_then(|number| number.parse().ok()) {
                Some(node) => event.nodes.contains(node),
                None => text.contains(word),
            };
            event.severity >= query.severity
                && query.node.is_none_or(|node| event.nodes.contains(node))
                && query.job.is_none_or(|job| event.jobs.contains(&job))
                && words.split_whitespace().all(has)
        };
        let before = key(query.before.unwrap_or(u64::MAX));
        self.scan("SELECT event FROM ras WHERE id < ? ORDER BY id DESC", [before], |event: RasEvent| {
            let goes_on = found.len() < most && query.since.is_none_or(|since| event.time >= since);
            found.extend(Some(event).filter(|event| goes_on && wanted(event)));
            goes_on
        })?;
        Ok(found)
    }
}
