//! The whole controller against a mock API server, on a paused clock. The tests see only what a user would: the
//! requests, the stored reports, the metrics and the log. `tests/it/faults/` has the same faults on a real server.

mod lists;
mod mock;
mod reading;
mod scene;
mod writing;
