//! An Event on the target of each refusal. Argo CD and Flux retry for ever, so their rate is limited.

use std::{collections::HashMap, sync::Arc, time::Duration};

use k8s_openapi::api::core::v1::ObjectReference;
use tokio::{sync::mpsc, time::Instant};

use crate::{
    controller::{events::Occurrence, metrics::Instruments},
    model::{ObjectId, text::printable},
    source::{Connection, PATIENCE},
};

/// Each target gets one Event in this time.
const WINDOW: Duration = Duration::from_secs(60);
pub const MAX_IN_A_WINDOW: usize = 60;

pub struct Notice {
    pub target: ObjectId,
    pub regarding: ObjectReference,
    pub note: String,
}

pub async fn announce(mut notices: mpsc::Receiver<Notice>, connection: &Arc<Connection>, instruments: &Instruments) {
    let mut recent = Recent::default();
    while let Some(Notice { target, regarding, note }) = notices.recv().await {
        if !recent.admits(&target, Instant::now()) {
            continue;
        }
        let occurrence = Occurrence { regarding, type_: "Warning", reason: "DeletionRefused", action: "Delete", note };
        if let Err(error) = occurrence.record(connection.client(PATIENCE)).await {
            instruments.count_error("event");
            tracing::warn!(object = %target, error = %printable(&error.to_string()), "can't record an Event");
        }
    }
}

#[derive(Default)]
struct Recent(HashMap<ObjectId, Instant>);

impl Recent {
    fn admits(&mut self, target: &ObjectId, now: Instant) -> bool {
        self.0.retain(|_, at| now - *at < WINDOW);
        self.0.len() < MAX_IN_A_WINDOW && !self.0.contains_key(target) && self.0.insert(target.clone(), now).is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{id, objects::namespace};

    #[test]
    fn each_target_and_all_together_are_limited_within_a_window() {
        let mut recent = Recent::default();
        let start = Instant::now();
        let mut admitted = |targets: usize, at| {
            let attempts = (0..1000).map(|number| id(&namespace(&(number % targets).to_string())));
            attempts.filter(|target| recent.admits(target, at)).count()
        };
        assert_eq!([admitted(1, start), admitted(1, start + WINDOW / 2), admitted(1, start + WINDOW)], [1, 0, 1]);
        assert_eq!(admitted(1000, start + 2 * WINDOW), MAX_IN_A_WINDOW);
    }
}
