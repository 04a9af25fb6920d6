//! Narrows what `scan` shows. The verdicts are reached on the whole cluster all the same.

use crate::{
    api::{Finding, ObjectReference},
    model::{FindingType, FindingTypes, Pattern},
    report::Snapshot,
};

#[derive(clap::Args)]
pub struct Filter {
    /// Show only what is in this namespace, or has its manager there
    #[arg(short, long)]
    pub namespace: Option<String>,
    /// Show every namespace, as is the default
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// Show only findings of these types
    #[arg(long = "type", value_delimiter = ',', value_parser = finding_types, value_name = "TYPE,...")]
    types: Vec<FindingTypes>,
    /// Show only these managers: NAME, KIND/NAME or KIND/NAMESPACE/NAME, with globs
    #[arg(long = "manager", value_delimiter = ',', value_parser = manager, value_name = "MANAGER,...")]
    managers: Vec<ManagerFilter>,
}

pub fn finding_types(text: &str) -> Result<FindingTypes, String> {
    if text.eq_ignore_ascii_case("problems") {
        return Ok(FindingTypes::ALL.iter().filter(|kind| kind.is_problem()).collect());
    }
    let all: Vec<_> = FindingTypes::ALL.iter().map(<&str>::from).collect();
    text.trim()
        .parse::<FindingType>()
        .map(FindingTypes::from)
        .map_err(|_| format!("the types are {}, or problems", all.join(", ")))
}

/// One value of `--manager`.
#[derive(Clone)]
pub struct ManagerFilter {
    pub given: String,
    /// Lower-case patterns for the parts that were given, the name first.
    parts: Vec<Pattern>,
}

pub fn manager(text: &str) -> Result<ManagerFilter, String> {
    let parts =
        text.rsplitn(3, '/').map(|part| Pattern::try_from(part.to_lowercase()).map_err(|error| error.to_string()));
    Ok(ManagerFilter { given: text.into(), parts: parts.collect::<Result<_, _>>()? })
}

impl ManagerFilter {
    pub fn matches(&self, subject: &ObjectReference) -> bool {
        let kind = subject.kind.to_lowercase();
        let short = crate::tools::short_name(&crate::model::Kind::new(&subject.group, &subject.kind)).unwrap_or(&kind);
        let is_kind = |pattern: &Pattern| [&kind, &format!("{kind}s"), short].iter().any(|name| pattern.matches(name));
        let fits = match &self.parts[1..] {
            [] => subject.kind != "Namespace",
            [kind_or_namespace] => is_kind(kind_or_namespace) || kind_or_namespace.matches(&subject.namespace),
            [namespace, kind, ..] => is_kind(kind) && namespace.matches(&subject.namespace),
        };
        fits && self.parts[0].matches(&subject.name.to_lowercase())
    }
}

impl Filter {
    /// The types that were asked for; none if all are shown.
    pub fn types(&self) -> FindingTypes {
        self.types.iter().fold(FindingTypes::NONE, |all, &types| all | types)
    }

    pub fn is_set(&self) -> bool {
        self.namespace.is_some() || !self.types.is_empty() || !self.managers.is_empty()
    }

    /// Drops reports and findings. A report's counts and conditions still describe the whole of it.
    pub fn apply(&self, snapshot: &mut Snapshot) {
        let types = self.types();
        let is_in = |namespace: &str| self.namespace.as_deref().is_none_or(|wanted| wanted == namespace);
        let keep = |findings: &mut Vec<Finding>, is_at_home: bool| {
            let before = findings.len();
            findings.retain(|finding| {
                (types == FindingTypes::NONE || finding.type_.parse().is_ok_and(|kind| types.has(kind)))
                    && (is_at_home || is_in(&finding.object.namespace))
            });
            (before - findings.len()) as u32
        };
        if !self.managers.is_empty() {
            snapshot.reports.retain(|report| self.managers.iter().any(|filter| filter.matches(&report.spec.subject)));
            if snapshot.reports.is_empty() {
                tracing::warn!("no manager matches --manager");
            }
        }
        snapshot.reports.retain_mut(|report| {
            let (subject, Some(status)) = (&report.spec.subject, &mut report.status) else { return false };
            let is_at_home = is_in(if subject.kind == "Namespace" { &subject.name } else { &subject.namespace });
            let applies_there = status.destination.as_ref().is_some_and(|destination| is_in(&destination.namespace));
            status.omitted_findings = keep(&mut status.findings, is_at_home);
            !status.findings.is_empty() || types == FindingTypes::NONE && (is_at_home || applies_there)
        });
        if let Some(status) = &mut snapshot.cluster.status {
            let all = status.findings.len() as u32;
            status.findings.retain(|_| self.managers.is_empty());
            keep(&mut status.findings, false);
            status.omitted_findings = all - status.findings.len() as u32;
        }
    }
}
