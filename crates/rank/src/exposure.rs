//! The memory of windows, and the errands that other ranks have on it.
//!
//! Only its owner ever touches it, so no process needs the right to read another's memory.

use std::collections::BTreeMap;
use std::iter::successors;
use std::{mem, slice};

use maquette_channel::{Entry, Errand, Halt, Method, Parcel, Stripe};
use maquette_ops::CommId;
use maquette_units::Rank;

use crate::runtime::Runtime;
use crate::{Context, Port, agent};

/// Gives the function that computes `inout = input ∘ inout` for the number in a [`Method::Combine`].
pub type Kernels = fn(u32) -> fn(input: &[u8], inout: &mut [u8]);

/// This rank's part of a window.
enum Memory {
    /// Origins check their accesses against its size.
    Fixed { base: u64 },
    /// The ends of the attached regions, by their starts.
    Dynamic(BTreeMap<u64, u64>),
}

pub(crate) struct Exposure {
    windows: BTreeMap<u64, Memory>,
    kernels: Option<Kernels>,
    /// For errands that are done.
    answers: Vec<Entry>,
    scratch: [Vec<u8>; 2],
}

impl Exposure {
    pub const NEW: Self =
        Self { windows: BTreeMap::new(), kernels: None, answers: Vec::new(), scratch: [Vec::new(), Vec::new()] };

    pub fn has_windows(&self) -> bool {
        !self.windows.is_empty()
    }

    /// Where an errand's bytes lie, or else why it may not have them.
    fn locate<'a>(&self, errand: &Errand, stripes: &'a [Stripe]) -> Result<Runs<'a>, String> {
        let regions = match self.windows.get(&errand.window.0) {
            None => return Err("a window that this rank has freed".to_owned()),
            Some(Memory::Fixed { base }) => return Ok(Runs { start: base.wrapping_add(errand.offset), stripes }),
            Some(Memory::Dynamic(regions)) => regions,
        };
        let runs = Runs { start: errand.offset, stripes };
        // A run may go on into a region that starts where the last one ends.
        let end_around = |&byte: &u64| regions.range(..=byte).next_back().map(|it| *it.1).filter(|&end| end > byte);
        let is_attached = |start, len| successors(Some(start), end_around).any(|end| end - start >= len);
        match runs.places().find(|&(start, len)| !is_attached(start, len)) {
            Some((start, len)) => Err(format!(
                "{len} bytes at {start:#x}, which this rank has not attached to the window; call MPI_Win_attach first"
            )),
            None => Ok(runs),
        }
    }
}

/// Bytes of a window.
#[derive(Clone, Copy)]
struct Runs<'a> {
    start: u64,
    stripes: &'a [Stripe],
}

impl<'a> Runs<'a> {
    fn places(self) -> impl Iterator<Item = (u64, u64)> {
        self.stripes.iter().flat_map(move |&Stripe { offset, len, stride, count }| {
            (0..count).map(move |run| (self.start.wrapping_add(offset).wrapping_add(run.wrapping_mul(stride)), len))
        })
    }

    fn slices(self) -> impl Iterator<Item = &'a mut [u8]> {
        // SAFETY: the runs lie in memory that the program has exposed, and each is let go before the next is used.
        self.places().map(|(start, len)| unsafe { slice::from_raw_parts_mut(start as *mut u8, len as usize) })
    }

    fn gather(self, into: &mut Vec<u8>) {
        into.clear();
        self.slices().for_each(|run| into.extend_from_slice(run));
    }

    fn scatter(self, mut from: &[u8]) {
        self.slices().for_each(|run| run.copy_from_slice(from.split_off(..run.len()).expect("the sizes agree")));
    }
}

impl Runtime {
    pub fn run_errand(&mut self, ticket: u32, origin: Rank, errand: &Errand) {
        let whole = [Stripe { offset: 0, len: errand.len, stride: 0, count: 1 }];
        let runs = self.exposure.locate(errand, if errand.stripes.is_empty() { &whole } else { &errand.stripes });
        let runs = runs.unwrap_or_else(|what| self.halt(Halt::Error(format!("rank {origin} accessed {what}"))));
        let [mut staged, mut data] = mem::take(&mut self.exposure.scratch);
        let in_place = errand.stripes.is_empty().then(|| runs.slices().next()).flatten();
        let is_staged = in_place.is_none();
        let memory = in_place.unwrap_or_else(|| {
            runs.gather(&mut staged);
            &mut staged
        });
        if let Some(fetches) = errand.answer {
            let parcel = if fetches { self.store(memory, 1) } else { Parcel::EMPTY };
            self.exposure.answers.push(Entry::Done { ticket, parcel });
        }
        if self.apply(errand, memory, &mut data) && is_staged {
            runs.scatter(&staged);
        }
        self.exposure.scratch = [staged, data];
    }

    /// Says whether it wrote to `memory`.
    fn apply(&mut self, errand: &Errand, memory: &mut [u8], data: &mut Vec<u8>) -> bool {
        if matches!(errand.method, Method::Combine(_) | Method::Swap) {
            data.resize(errand.parcel.len() as usize, 0);
            self.take(&errand.parcel, data);
        }
        match errand.method {
            Method::Keep => return false,
            Method::Replace => self.take(&errand.parcel, memory),
            Method::Combine(kernel) => self.exposure.kernels.expect("there is a window")(kernel)(data, memory),
            Method::Swap if data[memory.len()..] != *memory => return false,
            Method::Swap => memory.copy_from_slice(&data[..memory.len()]),
        }
        true
    }

    #[inline]
    pub fn answer_errands(&mut self) {
        if !self.exposure.answers.is_empty() {
            mem::take(&mut self.exposure.answers).iter().for_each(|answer| self.append(answer));
            self.hurry();
        }
    }

    fn attached(&mut self, window: CommId) -> &mut BTreeMap<u64, u64> {
        let Some(Memory::Dynamic(regions)) = self.exposure.windows.get_mut(&window.0) else {
            unreachable!("the caller checks that the window is dynamic")
        };
        regions
    }
}

impl Port {
    /// Opens memory to the members of `window`. With no `base` it is dynamic. It must precede a collective.
    ///
    /// # Safety
    /// The memory stays valid until it is [concealed](Self::conceal), and origins keep within it.
    pub unsafe fn expose(&self, window: &Context, base: Option<*mut u8>, kernels: Kernels) -> std::io::Result<()> {
        self.with(|runtime| {
            if runtime.exposure.kernels.is_none() {
                agent::start(runtime.home.expect("MPI is initialised"))?;
                runtime.append(&Entry::Exposed);
            }
            let fixed = base.map(|base| Memory::Fixed { base: base.expose_provenance() as u64 });
            runtime.exposure.kernels = Some(kernels);
            runtime.exposure.windows.insert(window.id().0, fixed.unwrap_or(Memory::Dynamic(BTreeMap::new())));
            Ok(())
        })
    }

    /// Ends all access to this rank's part of a window.
    pub fn conceal(&self, window: &Context) {
        self.with(|runtime| runtime.exposure.windows.remove(&window.id().0));
    }

    /// Adds memory to a dynamic window.
    ///
    /// # Safety
    /// It stays valid until it is [detached](Self::detach).
    pub unsafe fn attach(&self, window: &Context, start: *mut u8, len: u64) {
        let start = start.expose_provenance() as u64;
        self.with(|runtime| {
            // Programs attach regions inside others, and only the nearest start is looked at.
            let regions = runtime.attached(window.id());
            let around = regions.range(..=start).next_back().map_or(0, |(_, &end)| end);
            let end = around.max(start.saturating_add(len));
            regions.range_mut(start..end).for_each(|(_, inner)| *inner = end.max(*inner));
            regions.insert(start, end);
        });
    }

    /// Says whether a region started there.
    pub fn detach(&self, window: &Context, start: *const u8) -> bool {
        self.with(|runtime| runtime.attached(window.id()).remove(&(start.addr() as u64)).is_some())
    }
}
