//! Whether a changed report is worth a write yet.

use std::{hash::BuildHasher, time::Duration};

use crate::{
    api::Summary,
    model::Settings,
    report::{Report, is_our_label},
    verdict::Clock,
};

/// Stands for everything that we write in a report, so that stored ones needn't be kept to be compared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Digest {
    /// A hash of all but the counts.
    shape: u64,
    summary: Summary,
    omitted: u32,
}

impl Digest {
    pub fn of(mut report: Report, settings: &Settings) -> Self {
        let mut labels = std::mem::take(report.metadata_mut()).labels.unwrap_or_default();
        labels.retain(|key, _| is_our_label(settings, key));
        let status = if let Report::Subject(report) = &mut report { report.status.as_mut() } else { None };
        let counts =
            status.map(|status| (std::mem::take(&mut status.summary), std::mem::take(&mut status.omitted_findings)));
        let (summary, omitted) = counts.unwrap_or_default();
        let json = serde_json::to_vec(&report).unwrap_or_default();
        Self { shape: foldhash::quality::FixedState::default().hash_one((labels, json)), summary, omitted }
    }
}

pub enum WriteDecision {
    Write,
    WaitUntil(Duration),
    Nothing,
}

#[derive(Default)]
pub struct Pacing {
    digest: Option<Digest>,
    changed_at: Duration,
    /// A new count of claimants, and since when it has held.
    claimed: Option<(u32, Duration)>,
}

impl Pacing {
    pub fn adopt(report: &Report, settings: &Settings, clock: &Clock) -> Self {
        Self { digest: Some(Digest::of(report.clone(), settings)), changed_at: clock.steady, claimed: None }
    }

    pub fn digest(&self) -> Option<Digest> {
        self.digest
    }

    pub fn offer(&mut self, report: Report, settings: &Settings, clock: &Clock) -> WriteDecision {
        let is_cluster = matches!(report, Report::Cluster(_));
        let new = Digest::of(report, settings);
        let claimed = self.claimed.take().filter(|&(count, _)| count == new.summary.claimed);
        let due = match self.digest {
            Some(old) if old == new => return WriteDecision::Nothing,
            Some(old)
                if old == (Digest { summary: Summary { claimed: old.summary.claimed, ..new.summary }, ..new }) =>
            {
                // Managers that fight over an object relabel it without end.
                if new.summary.contested > 0 {
                    return WriteDecision::Nothing;
                }
                self.claimed.insert(claimed.unwrap_or((new.summary.claimed, clock.steady))).1 + clock.settle
            }
            Some(old) if old.shape == new.shape || is_cluster => self.changed_at + clock.settle,
            _ => clock.steady,
        };
        if clock.steady < due {
            return WriteDecision::WaitUntil(due);
        }
        self.digest = Some(new);
        self.changed_at = clock.steady;
        WriteDecision::Write
    }

    pub fn written(&mut self, report: Report, settings: &Settings) {
        self.digest = Some(Digest::of(report, settings));
    }
}
