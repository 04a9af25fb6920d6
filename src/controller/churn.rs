//! Lets events that change nothing pile up for a moment. Waking for each costs far more than decoding it.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

const NAP: Duration = Duration::from_millis(40);
/// A shorter wait was none: the runtime had work left.
const MIN_WAIT: Duration = Duration::from_micros(100);
/// After a longer wait, events are too rare for a nap to gather any.
const MAX_WAIT: Duration = Duration::from_millis(10);

thread_local! {
    static WAS_IRRELEVANT: Cell<bool> = const { Cell::new(false) };
    static PARKED_AT: Cell<Option<Instant>> = const { Cell::new(None) };
    static LAST_WAIT: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Says whether the latest events changed nothing.
pub fn note(were_irrelevant: bool) {
    WAS_IRRELEVANT.set(were_irrelevant);
}

/// Has a runtime with one thread nap before it waits, while irrelevant events come thick and fast.
pub fn gather_events(runtime: &mut tokio::runtime::Builder) {
    runtime.on_thread_park(|| {
        if (MIN_WAIT..MAX_WAIT).contains(&LAST_WAIT.take()) && WAS_IRRELEVANT.take() {
            // The guard unparks the thread when it needs a ruling.
            std::thread::park_timeout(NAP);
        }
        PARKED_AT.set(Some(Instant::now()));
    });
    runtime.on_thread_unpark(|| LAST_WAIT.set(PARKED_AT.take().map_or(Duration::ZERO, |at| at.elapsed())));
}
