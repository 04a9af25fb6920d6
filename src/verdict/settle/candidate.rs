//! Something that waits to be published: how long it has held, and whether live reads have confirmed it.

use std::time::Duration;

use super::clock::{Check, Clock, Confirmation, Requests};
use crate::model::{ClusterKind, backoff};

const FIRST_RETRY: Duration = Duration::from_millis(500);

/// A finding or a headline that isn't published yet.
pub struct Candidate<T> {
    pub value: T,
    stage: Stage,
    /// How long it held before its clock was last stopped.
    held: Duration,
    /// `None` while its clock is stopped.
    holding_since: Option<Duration>,
    attempts: u32,
    /// The kind whose confirming reads keep failing, and since when.
    refused: Option<(ClusterKind, Duration)>,
}

#[derive(PartialEq)]
enum Stage {
    /// It waits out the settle period, and after a failed check the pause before the next.
    Holding {
        check_not_before: Duration,
    },
    Confirming {
        asked_at: Duration,
    },
    Confirmed,
}

impl<T> Candidate<T> {
    pub fn new(value: T) -> Box<Self> {
        let stage = Stage::Holding { check_not_before: Duration::ZERO };
        Box::new(Self { value, stage, held: Duration::ZERO, holding_since: None, attempts: 0, refused: None })
    }

    /// Stops its clock. The cluster may change unseen meanwhile, so what was confirmed must be confirmed again.
    pub fn pause(&mut self, clock: &Clock) {
        self.held += self.holding_since.take().map_or(Duration::ZERO, |since| clock.steady - since);
        if !matches!(self.stage, Stage::Holding { .. }) {
            self.stage = Stage::Holding { check_not_before: clock.steady };
        }
    }

    /// Notes that it holds now, and says whether it may be published. Asks for `check` once it has held for long enough.
    pub fn is_settled(&mut self, hold: Duration, check: Option<Check>, clock: &Clock, requests: &mut Requests) -> bool {
        let settled_at = *self.holding_since.get_or_insert(clock.steady) + hold.saturating_sub(self.held);
        match (check, &self.stage) {
            _ if clock.steady < settled_at => requests.wake(settled_at),
            (None, _) | (_, Stage::Confirmed) => return true,
            (Some(_), &Stage::Holding { check_not_before }) if clock.steady < check_not_before => {
                requests.wake(check_not_before);
            }
            (Some(check), Stage::Holding { .. }) => {
                self.stage = Stage::Confirming { asked_at: check.asked_at };
                requests.checks.push(check);
            }
            (Some(_), Stage::Confirming { .. }) => {}
        }
        false
    }

    pub fn answer(&mut self, check: &Check, answer: &Confirmation, clock: &Clock) {
        if self.stage != (Stage::Confirming { asked_at: check.asked_at }) {
            return;
        }
        let pause = backoff::after(self.attempts, FIRST_RETRY);
        self.attempts += 1;
        self.stage = match answer {
            Confirmation::Confirmed => Stage::Confirmed,
            Confirmation::Contradicted | Confirmation::Refused(_) => {
                Stage::Holding { check_not_before: clock.steady + pause }
            }
        };
        let since = self.refused.take().map_or(check.asked_at, |(_, since)| since);
        if let Confirmation::Refused(kind) = answer {
            self.refused = Some((kind.clone(), since));
        }
    }

    /// The kind whose confirming reads have failed for a whole settle period.
    pub fn unconfirmable(&self, clock: &Clock, requests: &mut Requests) -> Option<&ClusterKind> {
        let (kind, since) = self.refused.as_ref()?;
        if clock.steady < *since + clock.settle {
            requests.wake(*since + clock.settle);
            return None;
        }
        Some(kind)
    }
}
