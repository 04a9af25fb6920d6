//! `impact` against what is really deleted: by the real Argo CD, Helm and Kubernetes, and in recordings of Flux.

pub mod audit;
mod data;
mod differential;
mod estate;
mod files;
mod gate;
mod rights;

use std::{collections::BTreeSet, process::Command};

use serde_json::Value;

use crate::support::{objects::With, process::run};

/// What `impact -o json` printed.
pub struct Answer(pub Value);

impl Answer {
    pub fn of(command: &mut Command) -> Self {
        Self(serde_json::from_str(&run(command.arg("-o=json"))).unwrap())
    }

    /// As `Kind/namespace/name`.
    pub fn name(item: &Value) -> String {
        ["kind", "namespace", "name"].map(|key| item["object"][key].as_str().unwrap_or_default()).join("/")
    }

    pub fn with(&self, wanted: impl Fn(&Value) -> bool) -> BTreeSet<String> {
        self.0["objects"].items().iter().filter(|item| wanted(item)).map(Self::name).collect()
    }

    pub fn may_hang(&self) -> bool {
        !self.with(|item| item["outcome"] == "Blocked" || item["outcome"] == "Uncertain").is_empty()
    }

    /// Each object as `Kind/namespace/name OUTCOME REASON FLAGS…`.
    pub fn lines(&self) -> BTreeSet<String> {
        let line = |item: &Value| {
            let words = [&item["outcome"], &item["reason"]].into_iter().chain(item["flags"].items());
            words.fold(Self::name(item), |line, word| line + " " + word.as_str().unwrap())
        };
        self.0["objects"].items().iter().map(line).collect()
    }
}
