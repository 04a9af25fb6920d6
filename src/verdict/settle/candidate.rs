//! Something that waits to be published: how long it has held, and whether live reads have confirmed it.

use std::time::Duration;

use super::{Check, Clock, Requests};

const FIRST_RETRY: Duration = Duration::from_millis(500);
const MAX_RETRY: Duration = Duration::from_secs(60);

pub struct Candidate<T> {
    pub value: T,
    held: Duration,
    /// `None` while it is paused.
    holding_since: Option<Duration>,
    confirmation: Confirmation,
    refusals: u32,
}

#[derive(PartialEq)]
enum Confirmation {
    Due(Duration),
    Asked(Duration),
    Given,
}

impl<T> Candidate<T> {
    pub fn new(value: T) -> Self {
        Self {
            value,
            held: Duration::ZERO,
            holding_since: None,
            confirmation: Confirmation::Due(Duration::ZERO),
            refusals: 0,
        }
    }

    /// Stops its clock. What was confirmed before a doubt must be confirmed again after it.
    pub fn pause(&mut self, clock: &Clock) {
        self.held += self.holding_since.take().map_or(Duration::ZERO, |since| clock.steady - since);
        if !matches!(self.confirmation, Confirmation::Due(_)) {
            self.confirmation = Confirmation::Due(clock.steady);
        }
    }

    /// Notes that it holds now, and says whether it may be published. Asks for `check` once it has held for long enough.
    pub fn is_settled(&mut self, hold: Duration, check: Option<Check>, clock: &Clock, requests: &mut Requests) -> bool {
        let settled_at = *self.holding_since.get_or_insert(clock.steady) + hold.saturating_sub(self.held);
        match (check, &self.confirmation) {
            _ if clock.steady < settled_at => requests.wake(settled_at),
            (None, _) | (_, Confirmation::Given) => return true,
            (Some(_), Confirmation::Due(due)) if clock.steady < *due => requests.wake(*due),
            (Some(check), Confirmation::Due(_)) => {
                self.confirmation = Confirmation::Asked(check.asked_at);
                requests.checks.push(check);
            }
            (Some(_), Confirmation::Asked(_)) => {}
        }
        false
    }

    pub fn answer(&mut self, asked_at: Duration, confirmed: bool, clock: &Clock) {
        if self.confirmation == Confirmation::Asked(asked_at) {
            let wait = FIRST_RETRY.saturating_mul(1 << self.refusals.min(16)).min(MAX_RETRY);
            self.confirmation = if confirmed { Confirmation::Given } else { Confirmation::Due(clock.steady + wait) };
            self.refusals += u32::from(!confirmed);
        }
    }
}
