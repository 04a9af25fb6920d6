//! Metrics. Those about reports are read off the desired at each scrape, so a report's series go when it does.

use std::{collections::BTreeMap, fmt, sync::Arc};

use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, EncodeMetric},
    metrics::{
        MetricType,
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::ConstGauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use super::Controller;
use crate::{
    model::{ObjectId, text::printable},
    report::{self, ReportMetrics},
};

const ERROR_CATEGORIES: [&str; 7] = ["confirm", "discovery", "event", "lease", "read", "report_watch", "write"];

pub struct Instruments {
    writes: Family<[(&'static str, &'static str); 1], Counter>,
    pub write_seconds: Histogram,
    pub confirm_seconds: Histogram,
    pub round_seconds: Histogram,
}

impl Default for Instruments {
    fn default() -> Self {
        let [write_seconds, confirm_seconds, round_seconds] =
            [(); 3].map(|()| Histogram::new(exponential_buckets(0.001, 4.0, 9)));
        let instruments = Self { writes: Family::default(), write_seconds, confirm_seconds, round_seconds };
        ["create", "update", "delete"].into_iter().for_each(|operation| drop(instruments.writes(operation)));
        instruments
    }
}

impl Instruments {
    pub fn writes(&self, operation: &'static str) -> Counter {
        self.writes.get_or_create(&[("operation", operation)]).clone()
    }
}

pub fn registry(controller: &Arc<Controller>) -> Registry {
    let Instruments { writes, write_seconds, confirm_seconds, round_seconds } = &controller.instruments;
    let mut registry = Registry::with_prefix("kube_ownership");
    registry.register("report_writes", "Reports created, updated and deleted", writes.clone());
    registry.register("write_duration_seconds", "How long a report's write took", write_seconds.clone());
    registry.register("confirm_duration_seconds", "How long a batch of confirming reads took", confirm_seconds.clone());
    registry.register(
        "evaluation_duration_seconds",
        "How long the rules took on a batch of changes",
        round_seconds.clone(),
    );
    registry.register_collector(Box::new(State(controller.clone())));
    registry
}

struct State(Arc<Controller>);

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("State")
    }
}

type Labels = Vec<(String, String)>;

/// `remote_cluster` is left out for this cluster. It isn't `cluster`, which fleets set as an external label.
fn labels<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Labels {
    let pairs = pairs.into_iter().filter(|&pair| pair != ("remote_cluster", ""));
    pairs.map(|(key, value)| (key.into(), printable(value).into())).collect()
}

fn subject_labels<'a>(report: &'a ReportMetrics, more: impl IntoIterator<Item = (&'a str, &'a str)>) -> Labels {
    let subject = &report.subject;
    let kind = if *subject == ObjectId::cluster_report() { "Cluster" } else { subject.kind().name() };
    let destination = report.headline.destination.as_ref().filter(|_| subject.is_local());
    let cluster = destination.map_or(subject.cluster(), |destination| &destination.cluster);
    let own = [("subject_kind", kind), ("subject_namespace", subject.namespace()), ("subject_name", subject.name())];
    labels(own.into_iter().chain(more).chain([("remote_cluster", &**cluster)]))
}

fn info_labels(report: &ReportMetrics) -> Labels {
    let headline = &report.headline;
    let metric_name = |key: &str| format!("label_{}", key.replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
    let propagated: BTreeMap<_, _> = report.labels.iter().map(|(key, value)| (metric_name(key), value)).collect();
    let own = [
        ("membership", headline.membership.map_or("", Into::into)),
        ("project", headline.project.as_deref().unwrap_or_default()),
    ];
    let reason = headline.reason.map(|reason| ("membership_reason", reason.as_str()));
    subject_labels(
        report,
        own.into_iter().chain(reason).chain(propagated.iter().map(|(key, value)| (&**key, &***value))),
    )
}

fn gauges(
    encoder: &mut DescriptorEncoder,
    name: &str,
    help: &str,
    series: impl IntoIterator<Item = (Labels, u32)>,
) -> fmt::Result {
    let mut family = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
    series
        .into_iter()
        .try_for_each(|(labels, value)| ConstGauge::new(i64::from(value)).encode(family.encode_family(&labels)?))
}

impl Collector for State {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let (world, term) = (&self.0.world, self.0.term.lock().clone());
        let objects = world.index.lock().live_objects();
        for (name, help, value) in [
            ("leader", "1 while this replica leads.", usize::from(term.is_some())),
            ("objects", "Live objects in the index.", objects),
        ] {
            ConstGauge::new(value as i64).encode(encoder.encode_descriptor(name, help, None, MetricType::Gauge)?)?;
        }
        let mut errors = encoder.encode_descriptor("errors", "Failed requests.", None, MetricType::Counter)?;
        for category in ERROR_CATEGORIES {
            let count = world.errors.lock().get(category).copied().unwrap_or_default();
            ConstCounter::new(count).encode(errors.encode_family(&[("category", category)])?)?;
        }
        let Some(term) = term else { return Ok(()) };

        let gaps = world.index.lock().gaps();
        let gaps = gaps.iter().map(report::gap);
        let gaps = gaps.map(|g| {
            (
                labels([
                    ("group", &*g.group),
                    ("kind", &g.kind),
                    ("reason", &g.reason),
                    ("remote_cluster", &g.cluster),
                ]),
                1,
            )
        });
        // A gap in argocd-cm and one in ConfigMaps are one series.
        gauges(
            &mut encoder,
            "gaps",
            "1 for each kind that should be read and isn't.",
            gaps.collect::<BTreeMap<_, _>>(),
        )?;

        let desired = term.desired.lock();
        let metrics = desired.metrics();
        let info = metrics.iter().map(|report| (info_labels(report), 1));
        gauges(&mut encoder, "report_info", "1 for each report.", info)?;
        let conditions = metrics.iter().flat_map(|report| {
            report
                .conditions
                .iter()
                .map(move |&(kind, status)| (subject_labels(report, [("type", kind), ("status", status)]), 1))
        });
        gauges(
            &mut encoder,
            "report_condition",
            "1 for the current status of each of a report's conditions.",
            conditions,
        )?;
        let findings = metrics.iter().flat_map(|report| {
            report.findings.iter().map(move |&(reason, count)| {
                (subject_labels(report, [("type", reason.finding_type().into()), ("reason", reason.as_str())]), count)
            })
        });
        gauges(&mut encoder, "findings", "A report's published findings.", findings)
    }
}
