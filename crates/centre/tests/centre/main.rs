//! A centre with real scripts, through its handle.

mod jobs;
mod operation;
mod replay;
mod restarts;
mod staging;
mod support;

/// A centre starts its own program as each job's keeper, and the test harness owns `main`.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = keep_if_asked;

extern "C" fn keep_if_asked() {
    maquette_centre::keep_if_asked();
}
