//! The script of a plan: `script.bash`, with the plan's values before it and one call for each object after it.

use std::{collections::HashMap, io::Write};

use anyhow::Context;
use serde_json::json;

use crate::{
    impact::Orphan,
    index::Index,
    model::{
        ClusterKind, ObjectId, kinds,
        shell::{line, quote},
        text::printable,
    },
    source::Query,
    tools::Lookup,
};

const TEMPLATE: &str = include_str!("script.bash");

pub fn uid(index: &Index, id: &ObjectId) -> String {
    index.facts(id).map(|facts| printable(&facts.uid.to_string()).into_owned()).unwrap_or_default()
}

pub fn resource_version(lookup: &Lookup, id: &ObjectId) -> Option<String> {
    lookup.document(id).ok()?["metadata"]["resourceVersion"].as_str().map(String::from)
}

pub struct Script<'a> {
    pub planned: Vec<&'a Orphan>,
    /// The resourceVersion of each.
    pub versions: Vec<Option<String>>,
    /// For kubectl, and for planning again.
    pub cluster_flags: Vec<String>,
    /// Only for planning again.
    pub plan_flags: Vec<String>,
}

impl Script<'_> {
    pub fn write(&self, out: &mut dyn Write, index: &Index) -> anyhow::Result<()> {
        let cluster = uid(index, &ClusterKind::local(&kinds::NAMESPACE).id("", "kube-system"));
        anyhow::ensure!(
            !cluster.is_empty(),
            "a script knows its cluster by the UID of the Namespace kube-system, which couldn't be read"
        );
        let calls = self.calls(index)?;
        let program = std::env::current_exe().unwrap_or_default();
        for text in TEMPLATE.lines() {
            match text.split_once('=') {
                Some(("cluster", _)) => writeln!(out, "cluster={}", quote(&cluster))?,
                Some(("program", _)) => writeln!(out, "program={}", quote(&program.to_string_lossy()))?,
                Some(("cluster_flags", _)) => writeln!(out, "cluster_flags=({})", line(&self.cluster_flags))?,
                Some(("plan_flags", _)) => writeln!(out, "plan_flags=({})", line(&self.plan_flags))?,
                _ if text.starts_with("hold ") => out.write_all(calls.as_bytes())?,
                _ => writeln!(out, "{text}")?,
            }
        }
        Ok(())
    }

    fn calls(&self, index: &Index) -> anyhow::Result<String> {
        let numbers: HashMap<_, usize> = self.planned.iter().map(|orphan| &orphan.id).zip(1..).collect();
        let mut calls = String::new();
        for (orphan @ Orphan { id, after, .. }, version) in self.planned.iter().zip(&self.versions) {
            let (path, version) = path(index, id)
                .zip(version.clone())
                .with_context(|| format!("the resourceVersion of {id} couldn't be read"))?;
            let preconditions = json!({"uid": uid(index, id), "resourceVersion": version});
            let options = json!({
                "apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": "Background", "preconditions": preconditions,
            });
            let title = [numbers[id].to_string(), format!("{id} ({})", orphan.class_names())];
            let users: Vec<_> = after.iter().filter_map(|user| numbers.get(user)).map(usize::to_string).collect();
            let details = [uid(index, id), version, path, options.to_string(), users.join(" ")];
            calls += &format!("hold {} \\\n    {}\n", line(title), line(details));
        }
        Ok(calls)
    }
}

fn path(index: &Index, id: &ObjectId) -> Option<String> {
    let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20");
    Some(format!("{}/{}", Query::whole_object(index, id)?.path(), encoded(id.name())))
}
