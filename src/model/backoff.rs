//! The pauses between attempts at something that keeps failing.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

fn doubling(first: Duration, longest: Duration) -> ExponentialBuilder {
    ExponentialBuilder::new().with_min_delay(first).with_max_delay(longest).without_max_times()
}

/// For reads. They are spread out, because all watches fail together.
pub fn for_reads() -> ExponentialBackoff {
    doubling(Duration::from_millis(250), Duration::from_secs(16)).with_jitter().build()
}

/// For a write or a check that is scheduled, and so needs the pause after so many earlier failures.
pub fn after(failures: u32, first: Duration) -> Duration {
    const LONGEST: Duration = Duration::from_secs(60);
    doubling(first, LONGEST).build().nth(failures.min(16) as usize).unwrap_or(LONGEST)
}
