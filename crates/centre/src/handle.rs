//! What the rest of the program holds of a centre.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use maquette_api::{
    Control, Controlled, Error, ErrorKind, Events, Job, JobId, JobQuery, JobState, Jobs, Operation, Output,
    OutputQuery, RasEvent, RasQuery, Receipt, Result, Room, StateFolder, Status, Step, StepReport, Submission, Until,
    Usage,
};

use crate::books::{Books, Filter};
use crate::folder::{occupy, unusable};
use crate::request::Request;
use crate::service::{Bell, Call, Reply, serve};
use crate::store::Store;
use crate::{Options, output};

/// A running centre. Its methods block, may be called from many threads, and return once their effect is on disk.
#[derive(Clone)]
pub struct Centre(Arc<Shared>);

struct Shared {
    folder: StateFolder,
    stage_folders: Vec<PathBuf>,
    calls: Sender<Call>,
    bell: Arc<Bell>,
    /// With the lock on the folder.
    thread: Mutex<Option<(JoinHandle<()>, File)>>,
}

fn stopped() -> Error {
    ErrorKind::Unavailable.because("the centre has stopped: start it again with `maquette serve`")
}

impl Centre {
    /// Starts a centre, or goes on with the one in the folder.
    ///
    /// The program must call [`keep_if_asked`](crate::keep_if_asked).
    pub fn start(folder: StateFolder, options: &Options) -> Result<Self> {
        Self::start_with(folder, options, |_| Ok(()))
    }

    /// Likewise, but `furnish` first puts into the folder what jobs will need there.
    pub fn start_with(
        folder: StateFolder,
        options: &Options,
        furnish: fn(&StateFolder) -> io::Result<()>,
    ) -> Result<Self> {
        let whole = |path: &PathBuf| path.read_dir().and_then(|_| std::path::absolute(path)).map_err(unusable(path));
        let stage_folders = options.stage_folders.iter().map(whole).collect::<Result<Vec<_>>>()?;
        let (lock, log) = occupy(&folder)?;
        furnish(&folder).map_err(unusable(&folder.0))?;
        let ((calls, queue), bell) = (mpsc::channel(), Arc::new(Bell::default()));
        let options = Options { stage_folders: stage_folders.clone(), ..options.clone() };
        let books = Books::open(folder.clone(), &options, log, calls.clone())?;
        bell.ring(Some(books.last_event()));
        let theirs = bell.clone();
        let thread = thread::Builder::new().name("books".into()).spawn(move || serve(books, &queue, &theirs));
        let thread = Mutex::new(Some((thread.map_err(unusable(&folder.0))?, lock)));
        Ok(Self(Arc::new(Shared { folder, stage_folders, calls, bell, thread })))
    }

    /// Its state folder.
    pub fn folder(&self) -> &StateFolder {
        &self.0.folder
    }

    /// Stops the running jobs, which will run again after the next start, and then the centre.
    pub fn stop(&self) {
        self.0.stop();
    }

    /// Returns once it has stopped, for whatever reason.
    pub fn wait_for_end(&self) {
        self.0.bell.wait_for_end();
    }

    /// Has the books do something. `judge` makes its result into the answer, if its changes could not be written.
    fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Books) -> Result<T> + Send + 'static,
        judge: fn(T, &Error) -> Result<T>,
    ) -> Result<T> {
        let (answer, answered) = mpsc::channel();
        let call = move |books: &mut Books| {
            let result = work(books);
            let reply = move |fault: Option<&Error>| {
                answer.send(if let Some(fault) = fault { result.and_then(|it| judge(it, fault)) } else { result }).ok();
            };
            Some(Box::new(reply) as Reply)
        };
        self.0.calls.send(Box::new(call)).map_err(|_| stopped())?;
        answered.recv().map_err(|_| stopped())?
    }

    fn read<T: Send + 'static>(&self, work: impl FnOnce(&mut Books) -> Result<T> + Send + 'static) -> Result<T> {
        self.call(work, |answer, _| Ok(answer))
    }

    fn change<T: Send + 'static>(&self, work: impl FnOnce(&mut Books) -> Result<T> + Send + 'static) -> Result<T> {
        self.call(work, |_, fault| {
            Err(fault.kind.because(format!("{fault}. This was done, but is not on record until then")))
        })
    }

    fn history(&self) -> Result<Store> {
        Store::reader(&self.folder().database())
    }

    /// The centre at a glance.
    pub fn status(&self) -> Result<Status> {
        self.read(|books| Ok(books.status()))
    }

    /// What each node does.
    pub fn room(&self) -> Result<Room> {
        self.read(|books| Ok(books.room()))
    }

    /// Takes a job or an array.
    pub fn submit(&self, submission: Submission) -> Result<Receipt> {
        let request = Request::new(submission, &self.0.stage_folders, self.folder())?;
        self.call(
            |books| books.submit(request),
            |_, fault| Err(fault.kind.because(format!("{fault}. The job was not taken"))),
        )
    }

    /// The jobs that a query asks for.
    pub fn jobs(&self, query: JobQuery) -> Result<Jobs> {
        let filter = Arc::new(Filter::new(query));
        let theirs = filter.clone();
        let Jobs { now, mut jobs } = self.read(move |books| Ok(books.jobs(&theirs)))?;
        if filter.query.ended_since.is_some() {
            // A job that has ended meanwhile is in both lists, and the sort keeps the first.
            jobs.extend(self.history()?.ended(&filter.query, |job| filter.allows(job))?);
            jobs.sort_by_key(|job| job.id);
            jobs.dedup_by_key(|job| job.id);
            jobs.drain(..jobs.len().saturating_sub(filter.query.last.unwrap_or(usize::MAX)));
        }
        Ok(Jobs { now, jobs })
    }

    /// One job, whether or not it has ended.
    pub fn job(&self, id: JobId) -> Result<Job> {
        self.read(move |books| books.job(id))
    }

    /// The job, once it has come so far or `patience` has run out.
    pub fn wait(&self, id: JobId, until: Until, patience: Duration) -> Result<Job> {
        let began = Instant::now();
        loop {
            let (job, changed) = self.read(move |books| Ok((books.job(id)?, books.watch(id))))?;
            let is_there = if until == Until::Ended { job.state.has_ended() } else { job.state != JobState::Pending };
            if is_there || began.elapsed() >= patience {
                return Ok(job);
            }
            changed.recv_timeout(patience.saturating_sub(began.elapsed())).ok();
        }
    }

    /// What was submitted, less its environment, which may hold secrets.
    pub fn submission(&self, id: JobId) -> Result<Submission> {
        self.read(move |books| books.submission(id)).map(|it| Submission { environment: BTreeMap::new(), ..it })
    }

    /// The variables that the centre sets for a running job.
    pub fn variables(&self, id: JobId) -> Result<BTreeMap<String, String>> {
        self.read(move |books| books.variables(id))
    }

    /// A part of a job's output.
    pub fn output(&self, id: JobId, query: OutputQuery) -> Result<Output> {
        let job = self.job(id)?;
        let has_run = job.start.is_some() || !job.earlier.is_empty();
        let Some(path) = if query.stderr { job.stderr } else { job.stdout }.filter(|_| has_run) else {
            return Ok(Output::default());
        };
        output::read(&path, query.from)
            .map_err(|error| ErrorKind::NotFound.because(format!("{}: {error}", path.display())))
    }

    /// Notes that a step of a job has begun or ended.
    pub fn step(&self, id: JobId, report: StepReport) -> Result<Step> {
        self.read(move |books| books.step(id, report))
    }

    /// Does something to jobs.
    pub fn control(&self, control: Control) -> Result<Controlled> {
        self.change(|books| books.control(control))
    }

    /// Does something to the centre.
    pub fn operate(&self, operation: Operation) -> Result<()> {
        self.change(|books| books.operate(operation))
    }

    /// Who has used what.
    pub fn usage(&self) -> Result<Usage> {
        self.read(|books| Ok(books.usage()))
    }

    /// Searches the RAS log, from its newest event.
    pub fn ras(&self, query: &RasQuery) -> Result<Vec<RasEvent>> {
        self.history()?.ras(query)
    }

    /// The events after a number, as soon as there are any or `patience` has run out.
    pub fn events(&self, after: u64, patience: Duration) -> Result<Events> {
        let last = self.0.bell.after(after, patience).ok_or_else(stopped)?;
        let events = if last > after { self.history()?.events(after)? } else { Vec::new() };
        // A reader can see an event a moment before the bell is rung for it.
        let events = Vec::from_iter(events.into_iter().filter(|event| event.id <= last));
        if last != after && events.first().is_none_or(|first| first.id != after + 1) {
            return Ok(Events { events: Vec::new(), missed: true, last });
        }
        Ok(Events { last: events.last().map_or(last, |event| event.id), events, missed: false })
    }
}

impl Shared {
    fn stop(&self) {
        let mut thread = self.thread.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((thread, _lock)) = thread.take() {
            let stop = |books: &mut Books| {
                books.stop();
                None
            };
            self.calls.send(Box::new(stop)).ok();
            thread.join().ok();
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.stop();
    }
}
