//! Kubernetes Events.

use k8s_openapi::{
    api::{core::v1::ObjectReference, events::v1::Event},
    apimachinery::pkg::apis::meta::v1::MicroTime,
    jiff::Timestamp,
};
use kube::{Api, Client, Resource, api::PostParams, core::ObjectMeta};

use super::{election::instance_name, stored::is_clean};
use crate::{
    model::text::is_object_name,
    report::{CLEAN, Report},
};

/// The server refuses a longer note.
const MAX_NOTE: usize = 1024;
/// What is left of a name's 253 characters beside a dot and a time.
const MAX_STEM: usize = 236;

/// An Event and a line in the log, if a report's `Clean` condition has changed.
/// `was_clean` is `None` for a new report, which is news only if it has a problem.
pub async fn announce(client: Client, report: &Report, was_clean: Option<Option<bool>>) -> kube::Result<()> {
    let clean = is_clean(report);
    let Some(condition) = report.conditions().iter().find(|condition| condition.type_ == CLEAN) else { return Ok(()) };
    if was_clean.map_or(clean != Some(false), |was| was == clean) {
        return Ok(());
    }
    let key = report.key();
    tracing::info!(namespace = %key.namespace, name = %key.name, clean = condition.status, reason = condition.reason, "report changed");
    let (type_, reason) = match clean {
        Some(true) => ("Normal", "Clean"),
        Some(false) => ("Warning", "ProblemsFound"),
        None => ("Normal", "Undetermined"),
    };
    let note = format!("Clean is {} ({}). {}", condition.status, condition.reason, condition.message);
    let regarding = match report {
        Report::Subject(report) => report.object_ref(&()),
        Report::Cluster(report) => report.object_ref(&()),
    };
    Occurrence { regarding, type_, reason, action: "Report", note }.record(client).await
}

/// What an Event says.
#[derive(Clone)]
pub struct Occurrence {
    pub regarding: ObjectReference,
    pub type_: &'static str,
    pub reason: &'static str,
    pub action: &'static str,
    pub note: String,
}

impl Occurrence {
    /// In the namespace of the object that it is about.
    pub async fn record(self, client: Client) -> kube::Result<()> {
        let namespace = self.regarding.namespace.clone().filter(|namespace| !namespace.is_empty());
        self.record_as(ObjectMeta { namespace, ..ObjectMeta::default() }, client).await
    }

    /// With this metadata, and a name of its own.
    pub async fn record_as(self, metadata: ObjectMeta, client: Client) -> kube::Result<()> {
        let Self { regarding, type_, reason, action, mut note } = self;
        let now = Timestamp::now();
        note.truncate(note.trim_end().floor_char_boundary(MAX_NOTE));
        // kube's `Recorder` would append the time to the object's whole name, which may then be too long.
        let name = regarding.name.as_deref().filter(|name| is_object_name(name)).unwrap_or("kube-ownership");
        let stem = name[..name.floor_char_boundary(MAX_STEM)].trim_end_matches(['-', '.']);
        let events = Api::namespaced(client, metadata.namespace.as_deref().unwrap_or("default"));
        let event = Event {
            metadata: ObjectMeta { name: Some(format!("{stem}.{:x}", now.as_nanosecond())), ..metadata },
            regarding: Some(regarding),
            type_: Some(type_.into()),
            reason: Some(reason.into()),
            note: Some(note),
            action: Some(action.into()),
            event_time: Some(MicroTime(now)),
            reporting_controller: Some("kube-ownership".into()),
            reporting_instance: Some(instance_name()),
            ..Event::default()
        };
        events.create(&PostParams::default(), &event).await.map(drop)
    }
}
