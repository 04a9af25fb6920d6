//! The findings of an earlier scan, which a gate lets pass.

use std::{collections::HashSet, fs::File, io::BufReader, path::Path};

use anyhow::Context;
use serde::Deserialize;

use crate::{
    api::{Finding, ObjectReference},
    model::ObjectId,
    report::object_id,
};

/// By subject, type and object, so that a new reason, message or UID makes no finding new.
#[derive(Default)]
pub struct Baseline(HashSet<(Option<ObjectId>, String, ObjectId)>);

#[derive(Deserialize)]
struct List {
    items: Vec<Report>,
}

#[derive(Deserialize)]
struct Report {
    #[serde(rename = "kind")]
    _kind: ReportKind,
    spec: Spec,
    status: Status,
}

#[derive(Deserialize)]
enum ReportKind {
    OwnershipReport,
    ClusterOwnershipReport,
}

#[derive(Deserialize)]
struct Spec {
    subject: Option<ObjectReference>,
}

#[derive(Deserialize)]
struct Status {
    #[serde(default)]
    findings: Vec<Finding>,
}

impl Baseline {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let file = File::open(path).with_context(|| format!("baseline {}", path.display()))?;
        let text = BufReader::new(encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file));
        // The decoder's own message could quote a dump that was given by mistake.
        let list: List = serde_json::from_reader(text).map_err(|error| match error.io_error_kind() {
            Some(cause) => anyhow::anyhow!("baseline {}: {cause}", path.display()),
            None => anyhow::anyhow!(
                "baseline {} isn't the whole output of `scan -o json` (line {})",
                path.display(),
                error.line()
            ),
        })?;
        let keys = list
            .items
            .iter()
            .flat_map(|report| report.status.findings.iter().map(|finding| key(report.spec.subject.as_ref(), finding)));
        Ok(Self(keys.collect()))
    }

    pub fn knows(&self, subject: Option<&ObjectReference>, finding: &Finding) -> bool {
        !self.0.is_empty() && self.0.contains(&key(subject, finding))
    }
}

fn key(subject: Option<&ObjectReference>, finding: &Finding) -> (Option<ObjectId>, String, ObjectId) {
    (subject.map(object_id), finding.type_.clone(), object_id(&finding.object))
}
