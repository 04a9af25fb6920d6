//! A Kubernetes Event, and a line in the log, for each change of a report's `Clean` condition.

use std::time::Duration;

use kube::{
    Client, Resource,
    runtime::events::{Event, EventType, Recorder, Reporter},
};
use parking_lot::Mutex;

use super::{election::instance_name, stored::is_clean};
use crate::{
    report::{CLEAN, Report},
    source::World,
};

const PATIENCE: Duration = Duration::from_secs(5);
/// The server refuses a longer note.
const MAX_NOTE: usize = 1024;

#[derive(Default)]
pub struct Announcer(Mutex<Option<Client>>);

impl Announcer {
    /// `was_clean` is `None` for a new report, which is news only if it has a problem.
    pub async fn announce(&self, world: &World, report: &Report, was_clean: Option<Option<bool>>) {
        let clean = is_clean(report);
        let Some(condition) = report.conditions().iter().find(|condition| condition.type_ == CLEAN) else { return };
        if was_clean.map_or(clean != Some(false), |was| was == clean) {
            return;
        }
        let key = report.key();
        tracing::info!(namespace = %key.namespace, name = %key.name, clean = condition.status, reason = condition.reason, "report changed");
        let (type_, reason) = match clean {
            Some(true) => (EventType::Normal, "Clean"),
            Some(false) => (EventType::Warning, "ProblemsFound"),
            None => (EventType::Normal, "Undetermined"),
        };
        let mut note = format!("Clean is {} ({}). {}", condition.status, condition.reason, condition.message);
        note.truncate(note.trim_end().floor_char_boundary(MAX_NOTE));
        let event = Event { type_, reason: reason.into(), note: Some(note), action: "Report".into(), secondary: None };
        if let Err(error) = self.publish(world, report, &event).await {
            world.count_error("event");
            tracing::warn!(%error, "can't record an Event");
            // The next one gets a new client, in case the credentials were rotated.
            self.0.lock().take();
        }
    }

    async fn publish(&self, world: &World, report: &Report, event: &Event) -> anyhow::Result<()> {
        let known = self.0.lock().clone();
        let client = match known {
            Some(client) => client,
            None => world.local().client(PATIENCE).await?,
        };
        *self.0.lock() = Some(client.clone());
        // A recorder that lasted would keep each Event until long after, in order to count repeats.
        let recorder =
            Recorder::new(client, Reporter { controller: "kube-ownership".into(), instance: Some(instance_name()) });
        let regarding = match report {
            Report::Subject(report) => report.object_ref(&()),
            Report::Cluster(report) => report.object_ref(&()),
        };
        Ok(recorder.publish(event, &regarding).await?)
    }
}
