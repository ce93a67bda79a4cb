//! Groups of ranks that talk among themselves.

use crate::{Label, World};

impl World {
    /// The ranks that give the same `team`, in their old order. They must give the same label too. Collective.
    pub fn split(&self, team: usize, label: Label) -> Self {
        let members = self.those_with(&team.to_le_bytes());
        Self {
            transport: self.transport.split(&members, label),
            rank: members.partition_point(|&member| member < self.rank),
            size: members.len(),
            is_launched: self.is_launched,
        }
    }

    /// The ranks on this rank's node, in order. Collective.
    pub fn on_this_node(&self) -> Vec<usize> {
        self.those_with(&self.transport.host())
    }

    fn those_with(&self, own: &[u8]) -> Vec<usize> {
        self.all_gather(own).iter().enumerate().filter(|(_, other)| *other == own).map(|(rank, _)| rank).collect()
    }

    /// Sends each rank a part of `sent`, and fills `received` with the parts that come. Collective.
    ///
    /// Each buffer comes with the length of each rank's part, and holds fewer than 2³¹ values.
    pub fn all_to_all(&self, sent: (&[f64], &[usize]), received: (&mut [f64], &[usize])) {
        assert!(sent.1.len() == self.size && received.1.len() == self.size, "each rank has a part");
        self.transport.all_to_all(sent, received);
    }
}
