//! Starting from what the database holds, and stopping.

use std::fs::{self, File};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use maquette_api::{JobId, JobKind, JobState, PowerControl, Result, Seconds, StateFolder};
use maquette_batch::Scheduler;

use super::accounts::Accounts;
use super::load::Feed;
use super::queue::Queue;
use super::{Books, Live, Progress, Settings, Verdict, planning};
use crate::Options;
use crate::clock::{Clock, unix};
use crate::keeper::{self, Ending, Keepers, Outcome};
use crate::service::Call;
use crate::setup::{Setup, taken};
use crate::site::Site;
use crate::store::Store;

/// How long a centre that stops waits for its jobs.
const FAREWELL: Duration = Duration::from_secs(4);

fn owner() -> String {
    let (uid, users) =
        (rustix::process::getuid().as_raw().to_string(), fs::read_to_string("/etc/passwd").unwrap_or_default());
    let listed =
        users.lines().find(|line| line.split(':').nth(2) == Some(&uid)).and_then(|line| line.split(':').next());
    listed.map(str::to_owned).or_else(|| std::env::var("USER").ok()).unwrap_or(uid)
}

impl Books {
    /// No keeper of an earlier service may be left.
    pub fn open(folder: StateFolder, options: &Options, log: File, calls: Sender<Call>) -> Result<Self> {
        let store = Store::open(&folder.database())?;
        let kept: Option<Setup> = store.fact("setup")?;
        let mut setup = Setup::new(options, kept.as_ref(), &folder)?;
        let site = Site::new(&setup)?;
        setup.identity = (site.machine.name().to_owned(), site.machine.nodes());
        if let Some((name, nodes)) = kept.as_ref().map(|kept| &kept.identity).filter(|&it| *it != setup.identity) {
            return Err(taken(&folder, &format!("another machine, {name} of {nodes} nodes")));
        }
        let mut progress: Progress = store.fact("progress")?.unwrap_or_default();
        let jobs = store.unfinished()?;
        let started = jobs.iter().map(|(job, _)| job).filter(|job| job.kind == JobKind::Script && job.start.is_some());
        let homes = Vec::from_iter(started.clone().map(|job| folder.job(job.id)));
        let records =
            Vec::from_iter(started.zip(&homes).map(|(job, home)| (job.id, keeper::record(home, job.earlier.len()))));
        keeper::sweep(&Vec::from_iter(homes.iter().zip(&records).filter(|it| !it.1.1.exists()).map(|it| it.0)));
        // The keepers' last words tell for how long the service lived after its last commit.
        let last_words = records.iter().filter_map(|record| record.1.metadata().ok()?.modified().ok()).max();
        let lived = last_words.map_or(0.0, |time| (unix(time) - progress.host_time).max(0.0));
        let died = progress.now + (lived * kept.as_ref().map_or(1.0, |kept| kept.speed)) as Seconds;
        let clock = Clock::new(died + 1, setup.speed);
        let now = clock.now();
        if kept.is_none() {
            (progress.founded, progress.origin) = (now, now);
        }
        let power = site.centre.power.map(|power| PowerControl { idle: power.idle, boot: power.boot });
        // It only tells the time, until `begin` makes the real one.
        let scheduler =
            Scheduler::new(&maquette_batch::Centre::pool(1), &site.policy, now).map_err(planning::invalid)?;
        let mut books = Self {
            settings: store.fact("settings")?.unwrap_or(Settings { power, ..Settings::default() }),
            accounts: Accounts::read(&store, site.usual_quota)?,
            load: setup.load.as_ref().map(|load| Feed::read(load, &site)).transpose()?,
            queue: Queue::new(options.most_scripts.unwrap_or(1000).max(1)),
            keepers: Keepers::new(log),
            stage_folders: options.stage_folders.clone(),
            owner: owner(),
            settled: now - 1,
            agenda: Default::default(),
            jobs: Default::default(),
            names: Default::default(),
            turns: Default::default(),
            forecast: None,
            relations: Default::default(),
            chores: Default::default(),
            unsaved: Default::default(),
            fault: None,
            watchers: Default::default(),
            stopping: None,
            folder,
            store,
            setup,
            site,
            calls,
            clock,
            progress,
            scheduler,
        };
        books.check_cues()?;
        for (mut job, terms) in jobs {
            if job.start.is_some() || !job.earlier.is_empty() {
                job.steps = books.store.steps(job.id)?;
            }
            books.enrol(Live { job, terms, ..Live::default() });
        }
        let outcome = |path| serde_json::from_slice(&fs::read(path).ok()?).ok();
        records.into_iter().for_each(|(id, path)| books.recover(id, outcome(path).unwrap_or_default(), died));
        books.begin(died)?;
        Ok(books)
    }

    /// Takes up a job whose script had been started.
    fn recover(&mut self, id: JobId, outcome: Outcome, died: Seconds) {
        let Live { job, terms, .. } = self.live(id);
        let start = job.start.unwrap_or(died);
        job.end.get_or_insert(died.clamp(start + 1, start + job.time_limit));
        terms.verdict.get_or_insert(Verdict::Shutdown);
        let has_run = outcome.exit.is_some() && outcome.ending != Ending::Interrupted;
        if has_run && job.work_folder.is_some() && outcome.staged.is_none() {
            self.set_state(id, JobState::StagingOut);
            self.unsaved.launches.push((id, Some(outcome)));
        } else {
            self.close_run(id, outcome);
        }
    }

    fn begin(&mut self, died: Seconds) -> Result<()> {
        let holders = self.unfinished().filter(|live| live.job.kind == JobKind::Interactive);
        for id in Vec::from_iter(holders.map(|live| live.job.id)) {
            let job = &mut self.live(id).job;
            job.end = job.start.map(|start| died.max(start + 1));
            job.note = "the centre stopped".into();
            self.close_steps(id);
            self.conclude(id, JobState::Cancelled);
        }
        self.replan()?;
        self.schedule_events();
        self.do_chores();
        self.unsaved.setup = true;
        self.commit()?;
        self.settle_if_due(self.now());
        self.commit()
    }

    pub fn stop(&mut self) {
        self.stopping = Some(Instant::now() + FAREWELL);
        let started = self.unfinished().filter(|live| live.job.start.is_some() && live.job.kind != JobKind::Background);
        for id in Vec::from_iter(started.filter(|live| live.job.end.is_none()).map(|live| live.job.id)) {
            self.interrupt(id, Verdict::Shutdown);
        }
        self.unsaved.setup = true;
    }

    pub fn has_stopped(&self) -> bool {
        self.stopping.is_some_and(|end| Instant::now() >= end || self.jobs.values().all(|live| live.keeper.is_none()))
    }
}
