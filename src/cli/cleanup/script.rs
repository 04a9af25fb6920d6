//! The script of a plan: `script.bash`, with the plan's values before it and one call for each object after it.

use std::{collections::HashMap, io::Write};

use anyhow::Context;
use serde_json::json;

use crate::{
    cli::shell::{line, quote},
    impact::Orphan,
    index::Index,
    model::{ClusterKind, ObjectId, kinds, text::printable},
};

const TEMPLATE: &str = include_str!("script.bash");

pub fn uid(index: &Index, id: &ObjectId) -> String {
    index.facts(id).map(|facts| printable(&facts.uid.to_string()).into_owned()).unwrap_or_default()
}

/// `cluster_flags` are for kubectl and for planning again, `plan_flags` only for the latter.
pub fn write(
    out: &mut dyn Write,
    index: &Index,
    planned: &[&Orphan],
    cluster_flags: &[String],
    plan_flags: &[String],
) -> anyhow::Result<()> {
    let cluster = uid(index, &ClusterKind::local(&kinds::NAMESPACE).id("", "kube-system"));
    anyhow::ensure!(
        !cluster.is_empty(),
        "a script knows its cluster by the UID of the Namespace kube-system, which couldn't be read"
    );
    let numbers: HashMap<_, _> = planned.iter().map(|orphan| &orphan.id).zip(1..).collect::<HashMap<_, usize>>();
    let mut calls = Vec::new();
    for Orphan { id, class, after, .. } in planned {
        let metadata = &index.documents.get(id)["metadata"];
        let (path, version) = path(index, id)
            .zip(metadata["resourceVersion"].as_str())
            .with_context(|| format!("the resourceVersion of {id} couldn't be read"))?;
        let preconditions = json!({"uid": uid(index, id), "resourceVersion": version});
        let options = json!({"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": "Background", "preconditions": preconditions});
        let own = [numbers[id].to_string(), format!("{id} ({class})"), uid(index, id), path, options.to_string()];
        let users = after.iter().filter_map(|user| numbers.get(user)).map(usize::to_string);
        calls.push(format!("remove {} \\\n    {}\n", line(&own[..2]), line(own[2..].iter().cloned().chain(users))));
    }
    let program = std::env::current_exe().unwrap_or_default();
    for text in TEMPLATE.lines() {
        match text.split_once('=') {
            Some(("cluster", _)) => writeln!(out, "cluster={}", quote(&cluster))?,
            Some(("program", _)) => writeln!(out, "program={}", quote(&program.to_string_lossy()))?,
            Some(("cluster_flags", _)) => writeln!(out, "cluster_flags=({})", line(cluster_flags))?,
            Some(("plan_flags", _)) => writeln!(out, "plan_flags=({})", line(plan_flags))?,
            _ if text.starts_with("remove ") => out.write_all(calls.concat().as_bytes())?,
            _ => writeln!(out, "{text}")?,
        }
    }
    Ok(())
}

fn path(index: &Index, id: &ObjectId) -> Option<String> {
    let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20");
    Some(format!("{}/{}", crate::source::Query::whole_object(index, id)?.path(), encoded(id.name())))
}
