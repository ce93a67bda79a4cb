//! The thread that keeps the books.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use maquette_api::Error;

use crate::books::Books;

/// For how long calls are gathered into one transaction, if they keep coming.
const GATHERING: Duration = Duration::from_millis(20);

/// Runs once the call's changes have been written, or have failed to be.
pub type Reply = Box<dyn FnOnce(Option<&Error>)>;
pub type Call = Box<dyn FnOnce(&mut Books) -> Option<Reply> + Send>;

/// The number of the last event that is on disk, or `None` once the centre has stopped.
#[derive(Default)]
pub struct Bell {
    last: Mutex<Option<u64>>,
    rung: Condvar,
    ended: Condvar,
}

impl Bell {
    pub fn ring(&self, last: Option<u64>) {
        if std::mem::replace(&mut *self.last.lock().unwrap_or_else(PoisonError::into_inner), last) != last {
            self.rung.notify_all();
        }
    }

    pub fn wait_for_end(&self) {
        drop(self.ended.wait_while(self.last.lock().unwrap_or_else(PoisonError::into_inner), |last| last.is_some()));
    }

    /// Waits until it is another number.
    pub fn after(&self, seen: u64, patience: Duration) -> Option<u64> {
        let last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        *self
            .rung
            .wait_timeout_while(last, patience, |last| *last == Some(seen))
            .unwrap_or_else(PoisonError::into_inner)
            .0
    }
}

/// Tells those who wait that the thread is gone, however that came about.
struct LastBell<'a>(&'a Bell);

impl Drop for LastBell<'_> {
    fn drop(&mut self) {
        self.0.ring(None);
        self.0.ended.notify_all();
    }
}

pub fn serve(mut books: Books, calls: &Receiver<Call>, bell: &Bell) {
    let _last = LastBell(bell);
    while !books.has_stopped() {
        let first = match calls.recv_timeout(books.patience()) {
            Err(RecvTimeoutError::Disconnected) => return,
            received => received.ok(),
        };
        let instant = books.catch_up();
        let (began, mut replies) = (Instant::now(), Vec::new());
        for call in first.into_iter().chain(calls.try_iter()) {
            replies.extend(call(&mut books));
            books.do_chores();
            if began.elapsed() > GATHERING {
                break;
            }
        }
        let fault = books.commit().err();
        replies.into_iter().for_each(|reply| reply(fault.as_ref()));
        // A submission that could not be written has been taken back by now, before the scheduler has heard of it.
        if fault.is_none() && books.settle_if_due(instant) {
            books.commit().ok();
        }
        bell.ring(Some(books.last_event()));
    }
}
