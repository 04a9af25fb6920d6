//! The guard: a validating webhook that refuses the DELETE which would destroy data. Its rules are `impact::guard`.
//!
//! ```text
//! API server ──► server ──► gate ──────────► reviewer ──► evidence: live reads
//!                            └─► records     └─ in the controller's loop, which owns the index
//!                └─ on a thread of its own ┘
//! ```
//!
//! However long the loop is busy, the `gate` answers in time. It keeps `records` of the data that it lets go. `review`
//! is the wire format, `message` what people read, and `announcer` the refusals' Events. The `certificate` is from a
//! folder, or from the `issuer`, which follows a `rotation`.

mod announcer;
mod certificate;
mod evidence;
mod gate;
mod issuer;
mod message;
mod options;
mod records;
mod review;
mod reviewer;
mod rotation;
mod server;
mod start;
mod status;

pub use options::GuardOptions;
pub use reviewer::{Reviewer, ReviewerEvent};
pub use start::{Guard, start};
pub use status::GuardStatus;
