//! Takes ops in: checks them, matches what can be matched, and queues the rest for timing.

use std::mem;

use maquette_ops::{Action, CallSite, Op, Pattern, Query, RequestId};
use maquette_units::{Rank, Time};

use crate::actor::{Queued, State, Work};
use crate::ask::{Question, Subject};
use crate::collective::Task;
use crate::engine::Runnable;
use crate::message::Offer;
use crate::request::{Party, Progress, Request};
use crate::store::Id;
use crate::{Caller, Engine, Fault, Ticket};

/// Far more than any MPI lets a rank have at once, and small enough for a table.
const MOST_REQUESTS: u32 = 1 << 28;

type Checked<T> = Result<T, &'static str>;

impl Engine {
    /// Appends an op to those of `rank`. `ticket` matters to a send, and to an access, where the default is none.
    #[inline(always)]
    pub fn push(&mut self, rank: Rank, op: Op, ticket: Ticket) {
        let work = match self.admit(rank, op.site, op.action, ticket) {
            Ok(work) => work,
            Err(reason) => return self.fail(Fault::Invalid { rank, reason }),
        };
        let op = Queued { compute: op.compute, site: op.site, work };
        if self.is_fed { self.take_fed(rank, op) } else { self.enqueue(rank, op) }
    }

    fn enqueue(&mut self, rank: Rank, op: Queued) {
        let actor = &mut self.actors[rank.index()];
        let promised = mem::take(&mut actor.promised);
        actor.queue.push_back(Queued { compute: op.compute.max(promised), ..op });
        if matches!(actor.state, State::Starved) {
            actor.state = State::Running;
            self.runnable.push_back(Runnable::Actor(rank));
        }
    }

    #[inline(always)]
    fn admit(&mut self, rank: Rank, site: CallSite, action: Action, ticket: Ticket) -> Checked<Work> {
        Ok(match action {
            Action::Send { request, comm, to, tag, bytes, mode } => {
                self.check_peer(Some(to))?;
                let id = self.open(rank, request)?;
                let offer = Offer { comm, from: rank, to, tag, bytes, mode, via: self.pins.get(rank, comm), ticket };
                self.requests[id].progress = Progress::Send(self.offer(offer, Party::Request(id)));
                Work::Start(id)
            }
            Action::Receive { request, pattern } => {
                self.check_peer(pattern.from)?;
                let id = self.open(rank, request)?;
                self.receive(rank, pattern, id);
                Work::Start(id)
            }
            Action::Collective { request, comm, member, call, sizes } => {
                let id = self.open(rank, request)?;
                let site = if site == CallSite::OUTSIDE { self.actors[rank.index()].latest_site() } else { site };
                let schedule = self.join_schedule(Caller { rank, site, call }, comm, member, sizes)?;
                let task = self.tasks.insert(Task::new(schedule, rank, member, id));
                self.requests[id].progress = Progress::Collective(task);
                Work::Start(id)
            }
            Action::Access { request, watcher, access } => {
                self.check_peer(Some(access.target))?;
                let id = self.open(rank, request)?;
                let watcher = watcher.map(|watcher| self.open(rank, watcher)).transpose()?;
                let journey = self.plan_journey(access, id, watcher, ticket);
                [id].into_iter().chain(watcher).for_each(|id| self.requests[id].progress = Progress::Access(journey));
                Work::Start(id)
            }
            Action::File { request, visit } => {
                let id = self.open(rank, request)?;
                self.requests[id].progress = Progress::File(self.plan_trip(visit, id));
                Work::Start(id)
            }
            Action::Wait(request) => Work::Wait(self.close(rank, request)?),
            Action::Release(request) => Work::Release(self.close(rank, request)?),
            Action::Cancel(request) => self.ask(rank, Subject::Cancel(self.find(rank, request)?), Time::ZERO)?,
            Action::Ask { query: Query::Requests(want, requests), patience } => {
                let ids = requests.iter().map(|&request| self.find(rank, request)).collect::<Checked<_>>()?;
                self.ask(rank, Subject::Requests(want, ids), patience)?
            }
            Action::Ask { query: Query::Message(pattern @ Pattern { from, .. }), patience } => {
                self.check_peer(from)?;
                self.ask(rank, Subject::Message(pattern), patience)?
            }
            Action::Clock => Work::Clock,
            Action::Sleep(span) => Work::Sleep(span),
            Action::Mark => Work::Mark,
            Action::Define { comm, group } => {
                self.comms.define(comm, group, &self.partition)?;
                Work::Sleep(Time::ZERO)
            }
            Action::Undefine(comm) => {
                self.comms.undefine(comm);
                self.pins.remove(rank, comm);
                Work::Sleep(Time::ZERO)
            }
            Action::Pin { comm, network } => {
                self.pins.set(rank, comm, &network, &self.fabric);
                Work::Sleep(Time::ZERO)
            }
            Action::Region { level, name } => self.admit_region(level, name),
            Action::Meet => Work::Meet,
            Action::Exit => Work::Exit,
        })
    }

    fn check_peer(&self, peer: Option<Rank>) -> Checked<()> {
        if peer.is_some_and(|peer| peer.index() >= self.actors.len()) {
            Err("its peer is not in the job")
        } else {
            Ok(())
        }
    }

    #[inline(always)]
    fn open(&mut self, owner: Rank, name: RequestId) -> Checked<Id<Request>> {
        let table = &mut self.actors[owner.index()].requests;
        if name.0 >= MOST_REQUESTS {
            return Err("it has too many requests at once");
        }
        if table.len() <= name.0 as usize {
            table.resize(name.0 as usize + 1, None);
        }
        let entry @ None = &mut table[name.0 as usize] else { return Err("its request is still in use") };
        Ok(*entry.insert(self.requests.insert(Request {
            owner,
            name,
            progress: Progress::Held(None),
            released: false,
        })))
    }

    #[inline]
    fn find(&self, rank: Rank, name: RequestId) -> Checked<Id<Request>> {
        self.actors[rank.index()].requests.get(name.0 as usize).copied().flatten().ok_or("its request is not in use")
    }

    #[inline]
    fn close(&mut self, rank: Rank, name: RequestId) -> Checked<Id<Request>> {
        let id = self.find(rank, name)?;
        self.actors[rank.index()].requests[name.0 as usize] = None;
        Ok(id)
    }

    fn ask(&mut self, rank: Rank, subject: Subject, patience: Time) -> Checked<Work> {
        if self.is_fed {
            return Err("a feed can't ask questions");
        }
        let entry @ None = &mut self.actors[rank.index()].question else { return Err("its last question is open") };
        *entry = Some(Box::new(Question { subject, patience, alarm: Time::NEVER }));
        Ok(Work::Ask)
    }
}
