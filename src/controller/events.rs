//! A Kubernetes Event, and a line in the log, for each change of a report's `Clean` condition.

use k8s_openapi::{api::events::v1::Event, apimachinery::pkg::apis::meta::v1::MicroTime, jiff::Timestamp};
use kube::{Api, Client, Resource, api::PostParams, core::ObjectMeta};

use super::{election::instance_name, stored::is_clean};
use crate::report::{CLEAN, Report};

/// The server refuses a longer note.
const MAX_NOTE: usize = 1024;
/// What is left of a name's 253 characters beside a dot and a time.
const MAX_STEM: usize = 236;

/// `was_clean` is `None` for a new report, which is news only if it has a problem.
pub async fn announce(client: Client, report: &Report, was_clean: Option<Option<bool>>) -> kube::Result<()> {
    let clean = is_clean(report);
    let Some(condition) = report.conditions().iter().find(|condition| condition.type_ == CLEAN) else { return Ok(()) };
    if was_clean.map_or(clean != Some(false), |was| was == clean) {
        return Ok(());
    }
    let (key, now) = (report.key(), Timestamp::now());
    tracing::info!(namespace = %key.namespace, name = %key.name, clean = condition.status, reason = condition.reason, "report changed");
    let (type_, reason) = match clean {
        Some(true) => ("Normal", "Clean"),
        Some(false) => ("Warning", "ProblemsFound"),
        None => ("Normal", "Undetermined"),
    };
    let mut note = format!("Clean is {} ({}). {}", condition.status, condition.reason, condition.message);
    note.truncate(note.trim_end().floor_char_boundary(MAX_NOTE));
    // kube's `Recorder` would append the time to the report's whole name, which may then be too long.
    let stem = key.name[..key.name.floor_char_boundary(MAX_STEM)].trim_end_matches(['-', '.']);
    let event = Event {
        metadata: ObjectMeta { name: Some(format!("{stem}.{:x}", now.as_nanosecond())), ..ObjectMeta::default() },
        regarding: Some(match report {
            Report::Subject(report) => report.object_ref(&()),
            Report::Cluster(report) => report.object_ref(&()),
        }),
        type_: Some(type_.into()),
        reason: Some(reason.into()),
        note: Some(note),
        action: Some("Report".into()),
        event_time: Some(MicroTime(now)),
        reporting_controller: Some("kube-ownership".into()),
        reporting_instance: Some(instance_name()),
        ..Event::default()
    };
    let events = Api::namespaced(client, if key.namespace.is_empty() { "default" } else { &key.namespace });
    events.create(&PostParams::default(), &event).await.map(drop)
}
