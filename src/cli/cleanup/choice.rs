//! Which orphans `cleanup` is asked about.

use std::{
    collections::{BTreeMap, HashMap},
    io::Read,
    time::Duration,
};

use anyhow::{Context, bail};
use k8s_openapi::jiff::Timestamp;

use crate::{
    cli::{
        chosen::ChosenManagers,
        target::{Named, find_kind},
    },
    impact::Choice,
    index::Index,
    model::{Finding, FindingType, LOCAL, ManagerFilter, text::printable},
    tools::Lookup,
    verdict::{FindingCache, messages::name_some},
};

#[derive(clap::Args)]
pub struct Selection {
    /// Only these objects: KIND/NAME, or KIND followed by names, with `*` for any text
    #[arg(value_name = "KIND/NAME")]
    picks: Vec<String>,
    /// Only the orphans of these managers, and of all under them: NAME, KIND/NAME or KIND/NAMESPACE/NAME, with globs
    #[arg(long = "manager", value_delimiter = ',', value_name = "MANAGER,...")]
    managers: Vec<ManagerFilter>,
    /// Only the orphans in this namespace; can be repeated
    #[arg(short, long = "namespace", value_name = "NAMESPACE")]
    pub namespaces: Vec<String>,
    /// Only the orphans that were created at least this long ago, such as 30d
    #[arg(long, value_parser = humantime::parse_duration, value_name = "DURATION")]
    older_than: Option<Duration>,
}

impl Selection {
    /// In order, and each object once.
    pub fn choose(&self, index: &Index, cache: &FindingCache) -> anyhow::Result<Vec<Choice>> {
        let chosen = ChosenManagers::of(index, &self.managers);
        let subjects: Vec<_> = index.subjects().into_iter().filter(|subject| chosen.has(subject)).collect();
        let verdicts = subjects.iter().filter_map(|subject| cache.verdict(index, subject, &|_| false));
        let wanted = verdicts.flat_map(|verdict| verdict.findings).filter(|finding| self.wants(index, finding));
        let all: BTreeMap<_, _> =
            wanted.map(|finding| (finding.object.clone(), Choice { finding, is_named: false })).collect();
        if self.picks.is_empty() {
            return Ok(all.into_values().collect());
        }
        let mut picked = BTreeMap::new();
        for named in Named::all_in(&self.picks)? {
            let kind = find_kind(index, &LOCAL, named.kind)?;
            let matches = named.matcher()?;
            let fitting: Vec<_> = all.keys().filter(|id| *id.kind() == kind && matches(id.name())).collect();
            if fitting.is_empty() {
                let kind = printable(named.kind);
                let name = printable(named.name);
                tracing::warn!(
                    "{kind}/{name} is no orphan here; `explain` says what it is, and --unmanaged sorts more"
                );
            } else if fitting.len() > 1 && !named.is_pattern() && self.namespaces.is_empty() {
                bail!("pass -n to choose among {}", name_some(fitting));
            }
            for id in fitting {
                picked.entry(id).or_insert_with(|| all[id].clone()).is_named |= !named.is_pattern();
            }
        }
        Ok(picked.into_values().collect())
    }

    fn wants(&self, index: &Index, finding: &Finding) -> bool {
        let id = &finding.object;
        let created = u64::from(index.created(&finding.object));
        let age = || Timestamp::now().as_second().unsigned_abs().saturating_sub(created);
        matches!(finding.finding_type(), FindingType::Orphaned | FindingType::Unmanaged)
            && (self.namespaces.is_empty() || self.namespaces.iter().any(|wanted| *wanted == **id.namespace()))
            && self.older_than.is_none_or(|least| created > 0 && age() >= least.as_secs())
    }

    /// The flags that choose the same. A script names its objects itself.
    pub fn flags(&self) -> impl Iterator<Item = String> {
        let managers = self.managers.iter().map(|filter| format!("--manager={}", filter.given));
        let namespaces = self.namespaces.iter().map(|namespace| format!("--namespace={namespace}"));
        managers.chain(namespaces).chain(self.older_than.map(|age| format!("--older-than={}s", age.as_secs())))
    }
}

/// The objects that a running script still holds: each one's resourceVersion, by its UID.
pub struct Held(HashMap<String, String>);

impl Held {
    /// Far more than the lines of any script.
    const MAX_BYTES: u64 = 64 << 20;

    pub fn from_standard_input() -> anyhow::Result<Self> {
        let text = std::io::read_to_string(std::io::stdin().take(Self::MAX_BYTES)).context("standard input")?;
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let pairs = lines.map(|line| line.rsplit_once(' ').map(|(uid, version)| (uid.into(), version.into())));
        pairs.collect::<Option<_>>().map(Self).context("--held takes a UID and a resourceVersion on each line")
    }

    /// One that has changed won't be deleted, so it stays and may use the others. Being in a script is being picked.
    pub fn unchanged(&self, lookup: &Lookup, choices: &[Choice]) -> Vec<Choice> {
        let is_unchanged = |Choice { finding, .. }: &&Choice| {
            let Some(version) = self.0.get(&finding.uid.to_string()) else { return false };
            lookup.document(&finding.object).is_ok_and(|object| object["metadata"]["resourceVersion"] == **version)
        };
        choices.iter().filter(is_unchanged).map(|choice| Choice { is_named: true, ..choice.clone() }).collect()
    }
}
