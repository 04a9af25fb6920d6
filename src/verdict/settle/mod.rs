//! Decides when a verdict may be published. Watches share no snapshot, so a new verdict must first hold for a while,
//! and a problem must be confirmed by live reads. Doubt and gaps disprove nothing.
//!
//! ```text
//!                   ┌───────────────── Pending ─────────────────┐
//! the rules give it │ Holding ──► Confirming ──► Confirmed ─────┼──► Published ◄──┐
//! ─────────────────►│    ▲             │ contradicted, refused  │        │        │ settled
//!                   │    └─────────────┘                        │        └──► Changing
//!                   └───────────────────────────────────────────┘     a new reason or UID
//! ```
//!
//! In any state, a finding that is disproved goes at once. One that can be neither proved nor disproved waits, with its
//! clock stopped, for 15 minutes; if it was published, it then becomes `Undetermined`.

mod by_class;
mod candidate;
mod clock;
mod data;
mod departed;
mod doubt;
mod finding;
mod object;
mod skipped;
mod subject;
mod unverifiable;

pub use clock::{Check, Clock, Confirmation, Unconfirmed};
pub use data::SettledData;
pub use finding::Published;
pub use subject::{Settled, SettlingSubject};
