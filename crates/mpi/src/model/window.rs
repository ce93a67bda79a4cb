//! Windows: their memory, and what each member knows of the others' parts.

use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::ptr::null_mut;

use maquette_ops::Dependence;
use maquette_rank::{Commons, Outstanding, Port, saw};

use super::access::kernel;
use super::attribute::{Attributes, Callbacks, Keyval, Owner};
use super::comm::{Comm, world};
use super::epoch::Epochs;
use super::error::{Errhandler, Guarded, Policy, Result, ensure, fail};
use super::info::Info;
use super::object::{Ref, Uniform, object};
use super::words::{gather_words, share_word};

/// Of allocated memory, unless a hint asks for more.
const ALIGNMENT: usize = 64;

/// The hints that a window keeps, with their defaults. They are promises of the program, and change nothing.
const HINTS: [(&str, &str); 8] = [
    ("no_locks", "false"),
    ("accumulate_ordering", "rar,raw,war,waw"),
    ("accumulate_ops", "same_op_no_op"),
    ("mpi_accumulate_granularity", "0"),
    ("same_size", "false"),
    ("same_disp_unit", "false"),
    ("alloc_shared_noncontig", "false"),
    ("mpi_memory_alloc_kinds", "mpi,system"),
];

pub struct Win {
    /// A duplicate that only the window uses.
    pub comm: Comm,
    pub flavor: Flavor,
    pub base: *mut u8,
    /// Each entry stands for its member and those up to the next entry's.
    parts: Vec<(u32, Part)>,
    memory: Memory,
    pub outstanding: Outstanding,
    pub epochs: Epochs,
    pub hints: Info,
    /// What the predefined attributes point to.
    pub facts: [Cell<i64>; 4],
    errhandler: RefCell<Ref<Errhandler>>,
    attributes: Attributes,
}
object!(Win, Infallible, "window", Win);

#[derive(Clone, Copy, PartialEq)]
pub enum Flavor {
    Create,
    Allocate,
    Dynamic,
    Shared,
}

/// A member's memory.
#[derive(Clone, Copy, PartialEq)]
pub struct Part {
    pub size: u64,
    /// The bytes of a displacement of one.
    pub unit: u64,
}

enum Memory {
    /// The program's own, or none.
    Lent,
    Allocated(*mut u8, Layout),
    Shared(Commons),
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Self::Allocated(start, layout) = *self {
            // SAFETY: it was allocated with this layout, and the window is gone.
            unsafe { alloc::dealloc(start, layout) };
        }
    }
}

impl Memory {
    fn allocate(size: u64, hints: &Info) -> Result<(Self, *mut u8)> {
        if size == 0 {
            return Ok((Self::Lent, null_mut()));
        }
        let wanted = hints.get(b"mpi_minimum_memory_alignment").and_then(|it| str::from_utf8(&it).ok()?.parse().ok());
        let alignment = wanted.filter(|it: &usize| it.is_power_of_two()).unwrap_or(0).max(ALIGNMENT);
        let layout = Layout::from_size_align(size as usize, alignment).ok();
        // SAFETY: the size is not zero.
        match layout.map(|layout| (unsafe { alloc::alloc(layout) }, layout)) {
            Some((start, layout)) if !start.is_null() => Ok((Self::Allocated(start, layout), start)),
            _ => fail!(NoMemory, "the host has no {size} bytes for the window"),
        }
    }
}

/// Collective: `len` bytes of zeros that all members map. The first member must be the last to drop them.
pub fn commons(port: &Port, comm: &Comm, len: u64) -> Result<Commons> {
    let is_first = comm.member() == 0;
    let place = share_word(port, comm, is_first.then(|| port.reserve_commons(len).ok()).flatten().unwrap_or(0));
    match (place != 0).then(|| port.map_commons(place, len, is_first)) {
        Some(Ok(commons)) => Ok(commons),
        _ => fail!(NoMemory, "the host has no {len} bytes for the ranks to share"),
    }
}

impl Win {
    /// Collective. `lent` is the memory of [`Flavor::Create`].
    ///
    /// # Safety
    /// `lent` has the size of `own`, and stays valid until the window is freed.
    pub unsafe fn new(
        port: &Port,
        parent: &Comm,
        flavor: Flavor,
        lent: *mut u8,
        own: Part,
        hints: &Info,
    ) -> Result<Self> {
        let comm = parent.twin();
        comm.take_hints(hints);
        let (memory, base) =
            if flavor == Flavor::Allocate { Memory::allocate(own.size, hints)? } else { (Memory::Lent, lent) };
        let mut window = Self {
            comm,
            flavor,
            base,
            parts: Vec::new(),
            memory,
            outstanding: Outstanding::new(flavor == Flavor::Shared),
            epochs: Epochs::default(),
            hints: Info::default(),
            facts: Default::default(),
            errhandler: RefCell::new(Ref::Predefined(Policy::Fatal)),
            attributes: Attributes::default(),
        };
        HINTS.iter().for_each(|(key, value)| window.hints.set(key.as_bytes(), value.as_bytes()));
        window.take_hints(hints);
        let nodes = window.learn_parts(port, own);
        if flavor == Flavor::Shared {
            saw(Dependence::NodeSplit);
            ensure!(
                nodes == 1,
                RmaShared,
                "the ranks are on several nodes; split them with MPI_COMM_TYPE_SHARED first"
            );
            window.memory = Memory::Shared(commons(port, &window.comm, window.bytes_before(window.comm.size()))?);
            window.base = window.address_of(window.comm.member());
        }
        let base = (flavor != Flavor::Dynamic).then_some(window.base);
        // SAFETY: the caller vouches for lent memory, the window keeps any other, and origins check their accesses.
        if let Err(error) = unsafe { port.expose(&window.comm, base, kernel) } {
            fail!(Other, "the host refused the thread that serves this rank's windows: {error}")
        }
        port.collective(&window.comm).barrier();
        Ok(window)
    }

    /// Returns 1 if all members are on one node.
    fn learn_parts(&mut self, port: &Port, own: Part) -> usize {
        const IS_MAPPED: u64 = 1 << 32;
        // A shared window's memory may be lent to another, or attached to one later.
        let is_mapped = self.flavor == Flavor::Dynamic || Commons::hold(self.base);
        let place = u64::from(world().node) | if is_mapped { IS_MAPPED } else { 0 };
        let all = gather_words(port, &self.comm, [own.size, own.unit, place]);
        self.outstanding.confirms_writes |= all.iter().any(|words| words[2] & IS_MAPPED != 0);
        self.parts = (0..).zip(&all).map(|(member, &[size, unit, _])| (member, Part { size, unit })).collect();
        self.parts.dedup_by_key(|it| it.1);
        self.parts.shrink_to_fit();
        all.chunk_by(|a, b| a[2] % IS_MAPPED == b[2] % IS_MAPPED).count()
    }

    #[inline]
    pub fn part(&self, member: u32) -> Part {
        self.parts[self.parts.partition_point(|it| it.0 <= member) - 1].1
    }

    fn bytes_before(&self, member: u32) -> u64 {
        (0..member).fold(0, |sum, earlier| self.part(earlier).size.saturating_add(sum))
    }

    /// Where this rank can load and store a member's part, or null if it can't.
    pub fn address_of(&self, member: u32) -> *mut u8 {
        match &self.memory {
            Memory::Shared(_) if self.part(member).size == 0 && self.has_loose_parts() => null_mut(),
            Memory::Shared(commons) => commons.start().wrapping_add(self.bytes_before(member) as usize),
            _ if member == self.comm.member() => self.base,
            _ => null_mut(),
        }
    }

    /// Whether the program does not count on one part following another.
    fn has_loose_parts(&self) -> bool {
        self.hints.get(b"alloc_shared_noncontig").is_some_and(|it| it == b"true")
    }

    pub fn take_hints(&self, hints: &Info) {
        for key in HINTS.map(|(key, _)| key.as_bytes()) {
            hints.get(key).inspect(|value| self.hints.set(key, value));
        }
    }

    /// Collective.
    pub fn close(&self, port: &Port) {
        port.fence(&self.comm, &self.outstanding);
        port.conceal(&self.comm);
    }
}

impl Uniform for Win {
    fn predefined(which: Infallible) -> &'static Self {
        match which {}
    }
}

impl Guarded for Win {
    fn errhandler(&self) -> &RefCell<Ref<Errhandler>> {
        &self.errhandler
    }
}

impl Owner for Win {
    fn keyval(callbacks: Box<dyn Callbacks<Self>>) -> Keyval {
        Keyval::Win(callbacks)
    }

    fn callbacks(key: &Keyval) -> Option<&dyn Callbacks<Self>> {
        if let Keyval::Win(callbacks) = key { Some(&**callbacks) } else { None }
    }

    fn attributes(&self) -> &Attributes {
        &self.attributes
    }
}
