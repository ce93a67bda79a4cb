//! One look at the centre, shared by a page and the checks.

use maquette_api::{Job, JobQuery, NodeState, Result, Room, Span, Status, Usage};
use maquette_centre::Centre;

use crate::Console;
use crate::attention::Kept;

pub struct Sight<'a> {
    pub centre: &'a Centre,
    pub kept: &'a Kept,
    pub status: Status,
    pub room: Room,
    pub usage: Usage,
    /// The unfinished ones, by number.
    pub jobs: Vec<Job>,
}

impl<'a> Sight<'a> {
    pub fn of(Console { centre, kept, .. }: &'a Console) -> Result<Self> {
        let (status, room, usage) = (centre.status()?, centre.room()?, centre.usage()?);
        Ok(Self { centre, kept, status, room, usage, jobs: centre.jobs(JobQuery::default())?.jobs })
    }

    pub fn job(&self, id: u64) -> Option<&Job> {
        self.jobs.binary_search_by_key(&id, |job| job.id).ok().map(|index| &self.jobs[index])
    }

    pub fn span_of(&self, node: u32) -> Option<&Span> {
        self.room.spans.get(self.room.spans.partition_point(|span| span.first + span.count <= node))
    }

    pub fn nodes_that_are(&self, state: NodeState) -> u64 {
        self.room.spans.iter().filter(|span| span.state == state).map(|span| u64::from(span.count)).sum()
    }

    pub fn busy_cores(&self) -> u64 {
        self.room.spans.iter().map(|span| u64::from(span.count) * u64::from(span.busy_cores)).sum()
    }
}
