//! A list is in doubt during every sync, so a report says so only once that has lasted.

use std::time::Duration;

use super::clock::{Clock, Requests};
use crate::model::Name;

const LASTING: Duration = Duration::from_secs(15 * 60);

/// How long a manager's list has been in doubt.
#[derive(Default)]
pub struct ListDoubt {
    /// The reason that the report gives.
    pub shown: Option<Name>,
    /// Since when it has been in doubt, until that is shown; afterwards, since when for another reason than that.
    since: Option<Duration>,
}

impl ListDoubt {
    pub fn adopt(shown: Option<Name>) -> Self {
        Self { shown, since: None }
    }

    /// A manager that retries alternates between reasons, so a new one replaces the shown one only if it stays.
    pub fn step(&mut self, reason: Option<Name>, clock: &Clock, requests: &mut Requests) {
        if reason.is_none() || reason == self.shown {
            *self = Self::adopt(reason);
            return;
        }
        let due = *self.since.get_or_insert(clock.steady) + if self.shown.is_some() { clock.settle } else { LASTING };
        if clock.steady < due { requests.wake(due) } else { *self = Self::adopt(reason) }
    }
}
