//! Memory that several ranks map, and visits to the file system.

use std::io;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Mutex;

use maquette_channel::Channel;
use maquette_ops::{Access, AccessKind, Action, Visit};
use maquette_units::Bytes;

use crate::{Completion, Context, Port, Region, Request};

/// The addresses of this rank's mappings.
static MAPPED: Mutex<Vec<Range<usize>>> = Mutex::new(Vec::new());

/// One rank's mapping of memory that ranks share.
pub struct Commons {
    start: NonNull<u8>,
    len: u64,
    /// Set in the rank that reserved it.
    owned: Option<(&'static Channel, u64)>,
}

impl Commons {
    /// Its first byte, which starts a page.
    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    /// Whether a byte lies in any such mapping.
    pub fn hold(byte: *const u8) -> bool {
        MAPPED.lock().expect("nothing panics").iter().any(|range| range.contains(&byte.addr()))
    }
}

/// The rank that reserved it must be the last to use it.
impl Drop for Commons {
    fn drop(&mut self) {
        MAPPED.lock().expect("nothing panics").retain(|range| range.start != self.start().addr());
        // SAFETY: the mapping is ours.
        unsafe { libc::munmap(self.start().cast(), self.len as usize) };
        self.owned.inspect(|(channel, place)| channel.vacate(*place, self.len));
    }
}

impl Port {
    /// Sets aside zeroed memory, and returns the place by which any rank can [map](Self::map_commons) it.
    pub fn reserve_commons(&self, len: u64) -> io::Result<u64> {
        self.with(|runtime| runtime.channel().reserve(len.max(1)))
    }

    /// The host gets the memory back when the mapping of its `owner` is dropped.
    pub fn map_commons(&self, place: u64, len: u64, owner: bool) -> io::Result<Commons> {
        let (channel, len) = (self.with(|runtime| runtime.channel()), len.max(1));
        let start = channel.map_reserved(place, len)?;
        MAPPED.lock().expect("nothing panics").push(start.addr().get()..start.addr().get() + len as usize);
        Ok(Commons { start, len, owned: owner.then_some((channel, place)) })
    }

    /// Has the engine time work that the caller does on the host's own files.
    pub fn visit(&self, visit: Visit) -> Request {
        self.with(|runtime| {
            runtime.let_others_catch_up();
            let request = runtime.requests.open(Some(Completion::SENT), Region::EMPTY);
            runtime.push(Action::File { request, visit });
            Request(request)
        })
    }

    /// Has the engine time the passing of so many bytes to a member, though nothing moves.
    pub fn pass(&self, context: &Context, to: u32, bytes: u64) {
        self.with(|runtime| {
            let (request, window, target) = (runtime.requests.spare(), context.id(), context.group().rank(to));
            let access = Access { window, target, kind: AccessKind::Put, sent: Bytes(bytes), fetched: Bytes(0) };
            runtime.push(Action::Access { request, watcher: None, access });
            runtime.push(Action::Wait(request));
        });
    }
}
