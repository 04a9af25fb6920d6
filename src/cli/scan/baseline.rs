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
struct SavedList {
    items: Vec<SavedReport>,
}

#[derive(Deserialize)]
struct SavedReport {
    #[serde(rename = "kind")]
    _kind: SavedKind,
    spec: SavedSpec,
    status: SavedStatus,
}

#[derive(Deserialize)]
enum SavedKind {
    OwnershipReport,
    ClusterOwnershipReport,
}

#[derive(Deserialize)]
struct SavedSpec {
    subject: Option<ObjectReference>,
}

#[derive(Deserialize)]
struct SavedStatus {
    #[serde(default)]
    findings: Vec<Finding>,
}

impl Baseline {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let file = File::open(path).with_context(|| format!("baseline {}", path.display()))?;
        let text = BufReader::new(encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file));
        // The decoder's own message could quote a dump that was given by mistake.
        let list: SavedList = serde_json::from_reader(text).map_err(|error| match error.io_error_kind() {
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
