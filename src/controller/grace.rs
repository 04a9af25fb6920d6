//! Waits out a short interruption of the watches. Judging a kind under a gap makes a finding of nearly every entry,
//! only to withdraw it a moment later. And watches that break together say so one by one, so an outage starts as that.

use std::time::Duration;

use tokio::time::Instant;

const MAX_LENGTH: Duration = Duration::from_secs(5);
/// From one's start to the next one's, so that a watch that keeps breaking delays little.
const MIN_INTERVAL: Duration = Duration::from_secs(20);

/// When judging last paused.
pub struct GracePeriod {
    interruptions: u64,
    started: Option<Instant>,
}

impl GracePeriod {
    pub fn new(interruptions: u64) -> Self {
        Self { interruptions, started: None }
    }

    /// Until when to wait for the watches, if they aren't back, given how often they have been interrupted.
    pub fn until(&mut self, interruptions: u64) -> Option<Instant> {
        let is_new = std::mem::replace(&mut self.interruptions, interruptions) != interruptions;
        if is_new && self.started.is_none_or(|started| started.elapsed() >= MIN_INTERVAL) {
            self.started = Some(Instant::now());
        }
        self.started.map(|started| started + MAX_LENGTH).filter(|&end| end > Instant::now())
    }
}
