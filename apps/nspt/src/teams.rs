//! Which ranks hold the lattice, and which do the Fourier transforms.

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};
use maquette_gauge::Lattice;
use maquette_grid::{Block, Label, Request, Workers, World};

use crate::Error;
use crate::free::{FreeInverse, Problem, REALS};

const ORDER_TAG: u16 = 1;
const SPINOR_TAG: u16 = 2;

/// A [`Problem`] as a message. Zeros say that there will be no more.
type Order = [[usize; 4]; 4];

/// How ranks divide the kinds of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Every rank does both, in turn.
    Plain,
    /// Each rank with a part of the lattice has others on its node that do nothing but transforms. This is §3.1 of
    /// Di Renzo, "Status of the AuroraScience Project", Lattice 2011.
    Aurora {
        /// How many.
        fft_ranks: usize,
        /// Whether it goes on with other work while they do one.
        overlaps: bool,
    },
}

/// The networks to ask for, by the names that a simulated machine gives them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Networks<'a> {
    /// For traffic between neighbours.
    pub halos: Option<&'a str>,
    /// For transforms and sums.
    pub fft: Option<&'a str>,
}

/// The communicators of a rank that holds a part of the lattice. Dropping it releases the rank's FFT ranks.
#[derive(Debug)]
pub struct Teams {
    everyone: World,
    lattice: World,
    halos: World,
    /// This rank's FFT ranks, among everyone.
    helpers: Vec<usize>,
    overlaps: bool,
}

/// A rank that does nothing but transforms.
#[derive(Debug)]
pub struct Server {
    everyone: World,
    team: World,
    /// The rank that it works for, among everyone.
    leader: usize,
}

/// What a rank does in a layout.
#[derive(Debug)]
pub enum Role {
    /// It holds a part of the lattice.
    Lattice(Teams),
    /// It must [serve](Server::serve).
    Fft(Server),
}

impl Role {
    /// Collective.
    pub fn take(world: &World, layout: Layout, networks: Networks) -> Result<Self, Error> {
        let (mates, overlaps) = match layout {
            Layout::Plain => (vec![world.rank()], false),
            Layout::Aurora { fft_ranks, overlaps } => (mates(world, fft_ranks + 1)?, overlaps),
        };
        let is_helper = mates[0] != world.rank();
        let name = if is_helper { "FFT" } else { "lattice" };
        let team = world.split(is_helper.into(), Label { name, network: networks.fft });
        if is_helper {
            return Ok(Self::Fft(Server { everyone: world.clone(), team, leader: mates[0] }));
        }
        let halos = team.split(0, Label { name: "halos", network: networks.halos });
        Ok(Self::Lattice(Teams { everyone: world.clone(), lattice: team, halos, helpers: mates[1..].into(), overlaps }))
    }
}

impl Teams {
    /// The ranks that hold the lattice. The first of everyone is their first.
    pub fn lattice(&self) -> &World {
        &self.lattice
    }

    pub(crate) fn halos(&self) -> &World {
        &self.halos
    }
}

impl Drop for Teams {
    fn drop(&mut self) {
        let stop = |&helper: &usize| self.everyone.send(helper, ORDER_TAG, vec![0; size_of::<Order>()]);
        self.everyone.wait(self.helpers.iter().map(stop).collect());
    }
}

/// This rank's group of `needed` ranks on one node.
fn mates(world: &World, needed: usize) -> Result<Vec<usize>, Error> {
    let node = world.on_this_node();
    let misfit = Error::Layout { needed, rank: world.rank(), found: node.len() };
    world.agree(if node.len().is_multiple_of(needed) { Ok(()) } else { Err(misfit) })?;
    Ok(node.chunks(needed).find(|mates| mates.contains(&world.rank())).expect("a rank is on its node").into())
}

impl Server {
    /// Until the leader drops its [`Teams`].
    pub fn serve(&self) {
        let (world, team, leader) = (&self.everyone, &self.team, self.leader);
        let receive = |tag, buffer| world.wait(vec![world.receive(leader, tag, buffer)]).remove(0);
        let (workers, mut inverse) = (Workers::new(1).expect("one thread is the caller's"), None);
        let (mut bytes, mut values) = (Vec::new(), Vec::new());
        loop {
            let [size, start, extent, [mass, ..]]: Order =
                pod_read_unaligned(&receive(ORDER_TAG, vec![0; size_of::<Order>()]));
            if size == [0; 4] {
                return;
            }
            let problem = Problem { size, block: Block { start, size: extent }, mass: f64::from_bits(mass as u64) };
            values.resize(problem.block.cells() * REALS, 0.0);
            bytes.resize(size_of_val(&values[..]), 0);
            bytes = receive(SPINOR_TAG, bytes);
            cast_slice_mut(&mut values).copy_from_slice(&bytes);
            inverse.take_if(|(known, _)| *known != problem);
            inverse.get_or_insert_with(|| (problem, FreeInverse::new(team, &workers, problem))).1.apply(&mut values);
            bytes.copy_from_slice(cast_slice(&values));
            bytes = world.wait(vec![world.send(leader, SPINOR_TAG, bytes)]).remove(0);
        }
    }
}

/// The free inverse, wherever it is worked out.
pub struct Inverter<'a> {
    teams: &'a Teams,
    own: Option<FreeInverse>,
    /// Each helper's part of the rank's sites, in order.
    parts: Vec<Problem>,
    requests: Vec<Request>,
    values: Vec<f64>,
}

impl<'a> Inverter<'a> {
    /// Collective.
    pub fn new(teams: &'a Teams, lattice: &Lattice, mass: f64) -> Self {
        let (whole, helpers) = (Problem { size: lattice.size(), block: lattice.block(), mass }, teams.helpers.len());
        let axis = whole.block.size.iter().rposition(|&extent| extent > 1).unwrap_or(0);
        let edge = |helper: usize| helper * whole.block.size[axis] / helpers;
        let part = |helper| {
            let mut block = whole.block;
            (block.start[axis], block.size[axis]) = (block.start[axis] + edge(helper), edge(helper + 1) - edge(helper));
            Problem { block, ..whole }
        };
        Self {
            teams,
            own: (helpers == 0).then(|| FreeInverse::new(&teams.lattice, lattice.workers(), whole)),
            parts: (0..helpers).map(part).collect(),
            requests: Vec::new(),
            values: vec![0.0; whole.block.cells() * REALS],
        }
    }

    /// Starts on the spinors that `fill` writes, site after site. Collective.
    pub fn start(&mut self, fill: impl FnOnce(&mut [u8])) {
        fill(cast_slice_mut(&mut self.values));
        if let Some(own) = &mut self.own {
            return own.apply(&mut self.values);
        }
        let (world, mut rest, mut sends) = (&self.teams.everyone, &self.values[..], Vec::new());
        for (&helper, Problem { size, block, mass }) in self.teams.helpers.iter().zip(&self.parts) {
            let order: Order = [*size, block.start, block.size, [mass.to_bits() as usize; 4]];
            let part = rest.split_off(..block.cells() * REALS).expect("the parts make up the block");
            sends.push(world.send(helper, ORDER_TAG, cast_slice(&order).into()));
            sends.push(world.send(helper, SPINOR_TAG, cast_slice(part).into()));
        }
        // Many an MPI moves a message only while its sender is in a call.
        let buffers = world.wait(sends).into_iter().skip(1).step_by(2);
        let replies = self.teams.helpers.iter().zip(buffers);
        self.requests = replies.map(|(&helper, buffer)| world.receive(helper, SPINOR_TAG, buffer)).collect();
        if !self.teams.overlaps {
            self.finish();
        }
    }

    /// Waits for the result. Collective.
    pub fn finish(&mut self) -> &[u8] {
        if !self.requests.is_empty() {
            let mut rest: &mut [u8] = cast_slice_mut(&mut self.values);
            for part in self.teams.everyone.wait(std::mem::take(&mut self.requests)) {
                rest.split_off_mut(..part.len()).expect("the parts make up the block").copy_from_slice(&part);
            }
        }
        cast_slice(&self.values)
    }
}
