//! What the guard's two threads share, and its metrics.

use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, EncodeMetric},
    metrics::{MetricType, counter::ConstCounter, gauge::ConstGauge},
};
use strum::{EnumCount, IntoEnumIterator};

/// What became of a request.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumCount, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Decision {
    Allowed,
    Refused,
    WouldRefuse,
    /// Let through for want of an answer.
    Unchecked,
    /// Refused for want of an answer.
    FailedClosed,
    /// It was no AdmissionReview.
    Invalid,
}

#[derive(Clone, Debug, Default)]
pub struct GuardStatus(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    has_looked: AtomicBool,
    is_current: AtomicBool,
    has_certificate: AtomicBool,
    requests: [AtomicU64; Decision::COUNT],
}

impl GuardStatus {
    /// Whether there is an index to rule with.
    pub(super) fn has_looked(&self) -> bool {
        self.0.has_looked.load(Relaxed)
    }

    /// Says that there is an index, and whether it shows the cluster as it is.
    pub(super) fn set_view(&self, is_current: bool) {
        self.0.has_looked.store(true, Relaxed);
        self.0.is_current.store(is_current, Relaxed);
    }

    pub(super) fn set_has_certificate(&self, has_one: bool) {
        self.0.has_certificate.store(has_one, Relaxed);
    }

    pub(super) fn count(&self, decision: Decision) {
        self.0.requests[decision as usize].fetch_add(1, Relaxed);
    }
}

impl Collector for GuardStatus {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let is_ready = self.0.is_current.load(Relaxed) && self.0.has_certificate.load(Relaxed);
        let help = "1 while this replica's guard has a certificate, and a current view of the cluster.";
        ConstGauge::new(i64::from(is_ready)).encode(encoder.encode_descriptor(
            "guard_ready",
            help,
            None,
            MetricType::Gauge,
        )?)?;
        let help = "The deletions that the guard was asked about.";
        let mut family = encoder.encode_descriptor("guard_requests", help, None, MetricType::Counter)?;
        for (decision, count) in Decision::iter().zip(&self.0.requests) {
            ConstCounter::new(count.load(Relaxed))
                .encode(family.encode_family(&[("decision", <&str>::from(decision))])?)?;
        }
        Ok(())
    }
}
