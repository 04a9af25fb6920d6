//! The guard: a validating webhook that refuses the DELETE which would destroy data. Its rules are `impact::guard`.
//!
//! ```text
//! API server ──► server ──► gate ──────────► reviewer ──► live reads
//!                └─ on a thread of its own ┘  └─ in the controller's loop, which owns the index
//! ```
//!
//! However long the loop is busy, the `gate` answers in time. `review` is the wire format, `message` what people read,
//! and `announcer` the Events. The `certificate` is from a folder, or from the `issuer`, which renews a `keyring`.

mod announcer;
mod certificate;
mod gate;
mod issuer;
mod keyring;
mod message;
mod options;
mod review;
mod reviewer;
mod server;
mod start;
mod status;

pub use options::GuardOptions;
pub use reviewer::{Hearing, Reviewer};
pub use start::{Guard, start};
pub use status::GuardStatus;
