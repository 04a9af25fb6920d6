//! What the API server holds of our reports: enough of each to compare it and to replace it.

use std::{collections::HashMap, sync::Arc};

use kube::core::ObjectMeta;
use serde::Deserialize;

use super::{Controller, leader::Term};
use crate::{
    model::{GROUP, Gap, Settings},
    report::{CLEAN, Digest, Report, ReportKey, is_our_label, status_of},
    source::{Query, ReadError, WatchHandler},
};

pub fn query(is_cluster: bool) -> Query {
    let plural = if is_cluster { "clusterownershipreports" } else { "ownershipreports" };
    Query::new(GROUP, "v1alpha1", plural, !is_cluster, true)
}

/// A report whose content doesn't decode comes back with its metadata alone, to be repaired or deleted.
pub fn decode(json: &[u8], is_cluster: bool) -> Option<Report> {
    #[derive(Deserialize, serde::Serialize)]
    struct Shell {
        metadata: ObjectMeta,
        #[serde(skip_deserializing)]
        spec: serde_json::Map<String, serde_json::Value>,
    }
    let typed = |json: &[u8]| {
        if is_cluster {
            serde_json::from_slice(json).map(Report::Cluster)
        } else {
            serde_json::from_slice(json).map(Report::Subject)
        }
    };
    typed(json).or_else(|_| typed(&serde_json::to_vec(&serde_json::from_slice::<Shell>(json)?)?)).ok()
}

pub struct Stored {
    pub uid: String,
    pub resource_version: String,
    pub digest: Digest,
    pub clean: Option<bool>,
    /// The UID of its owner, if it has exactly one.
    pub owner: Option<String>,
    pub is_deleting: bool,
    /// The labels, annotations and finalizers that others have put on it, if any.
    pub foreign: Option<Box<ObjectMeta>>,
    unseen: bool,
}

pub fn is_clean(report: &Report) -> Option<bool> {
    status_of(report.conditions(), CLEAN).and_then(|status| status.to_lowercase().parse().ok())
}

impl Stored {
    pub fn of(report: Report, settings: &Settings) -> Self {
        let ObjectMeta {
            uid,
            resource_version,
            owner_references,
            deletion_timestamp,
            mut labels,
            annotations,
            finalizers,
            ..
        } = report.metadata().clone();
        labels.iter_mut().for_each(|labels| labels.retain(|key, _| !is_our_label(settings, key)));
        let foreign = ObjectMeta {
            labels: labels.filter(|labels| !labels.is_empty()),
            annotations,
            finalizers,
            ..ObjectMeta::default()
        };
        Self {
            uid: uid.unwrap_or_default(),
            resource_version: resource_version.unwrap_or_default(),
            clean: is_clean(&report),
            owner: owner_references.filter(|owners| owners.len() == 1).map(|owners| owners[0].uid.clone()),
            is_deleting: deletion_timestamp.is_some(),
            foreign: (foreign != ObjectMeta::default()).then(|| Box::new(foreign)),
            digest: Digest::of(report, settings),
            unseen: false,
        }
    }

    /// Our own write's answer can arrive before the watch's older events.
    pub fn is_newer_than(&self, other: &Self) -> bool {
        let number = |stored: &Self| stored.resource_version.parse::<u128>().ok();
        number(self).zip(number(other)).is_some_and(|(own, other)| own > other)
    }
}

#[derive(Default)]
pub struct Store(HashMap<ReportKey, Stored>);

impl Store {
    pub fn get(&self, key: &ReportKey) -> Option<&Stored> {
        self.0.get(key)
    }

    pub fn keys(&self) -> impl Iterator<Item = &ReportKey> {
        self.0.keys()
    }

    /// The UID of the cluster report, while it can own others.
    pub fn owner(&self) -> Option<&str> {
        self.0.get(&ReportKey::cluster()).filter(|stored| !stored.is_deleting).map(|stored| &*stored.uid)
    }

    pub fn set(&mut self, key: &ReportKey, stored: Option<Stored>) {
        match stored {
            Some(stored) => self.0.insert(key.clone(), stored),
            None => self.0.remove(key),
        };
    }
}

/// Takes one kind of report from its feed.
pub struct ReportSink {
    pub controller: Arc<Controller>,
    pub term: Arc<Term>,
    pub is_cluster: bool,
    pub is_listing: bool,
}

impl ReportSink {
    fn is_mine(&self, key: &ReportKey) -> bool {
        key.namespace.is_empty() == self.is_cluster
    }
}

impl WatchHandler for ReportSink {
    fn begin_list(&mut self) {
        self.is_listing = true;
        self.term
            .store
            .lock()
            .0
            .iter_mut()
            .filter(|(key, _)| self.is_mine(key))
            .for_each(|(_, stored)| stored.unseen = true);
    }

    fn apply(&mut self, json: &[u8], deleted: bool) -> Option<Box<str>> {
        let report = decode(json, self.is_cluster)?;
        let key = report.key();
        if !deleted {
            self.term.adopt(&self.controller, &report);
        }
        let seen = Stored::of(report, &self.controller.world.index.lock().settings);
        let version = (*seen.resource_version).into();
        let is_outdated = |known: &Stored| match (deleted, self.is_listing) {
            (true, _) => known.uid != seen.uid,
            // After a restore from backup, a list's versions can be lower than those that we know.
            (_, true) => known.resource_version == seen.resource_version,
            _ => known.resource_version == seen.resource_version || known.is_newer_than(&seen),
        };
        let mut store = self.term.store.lock();
        if let Some(known) = store.0.get_mut(&key).filter(|known| is_outdated(known)) {
            known.unseen = false;
            return Some(version);
        }
        drop(store);
        self.term.observed(&key, (!deleted).then_some(seen));
        Some(version)
    }

    fn finish_list(&mut self) {
        self.is_listing = false;
        let store = self.term.store.lock();
        let gone: Vec<_> = store
            .0
            .iter()
            .filter(|(key, stored)| stored.unseen && self.is_mine(key))
            .map(|(key, _)| key.clone())
            .collect();
        drop(store);
        gone.iter().for_each(|key| self.term.observed(key, None));
    }

    fn set_gap(&mut self, gap: Option<Gap>) {
        self.term.in_sight.send_if_modified(|kinds| {
            std::mem::replace(&mut kinds[usize::from(self.is_cluster)], gap.is_none()) != gap.is_none()
        });
    }

    fn failed(&mut self, _: &ReadError) {
        self.controller.world.count_error("report_watch");
    }
}
