//! `rbac`: the least rights with which the controller does its job on this cluster.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::terminal;
use crate::{
    index::Index,
    model::{GROUP, Kind, LOCAL, Settings, kinds, text::printable},
    source::{Buffers, Connections, KubeconfigArgs, once},
    tools::new_index,
};

#[derive(clap::Args)]
pub struct Options {
    /// What to print
    #[arg(short, long, value_enum, default_value = "role", value_name = "FORM")]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    /// The controller's ClusterRole, with the settings in a comment
    Role,
    /// Values for the Helm chart
    Values,
    /// The settings file alone
    Settings,
    /// A ClusterRole that only reads, for a hub's account on this cluster
    Reader,
}

pub async fn run(options: Options, settings: Settings, kubeconfig: KubeconfigArgs) -> anyhow::Result<()> {
    let settings = Settings { clusters: Vec::new(), hub: None, ..settings };
    let connections = Connections::new(&settings, kubeconfig, Buffers::Large);
    let mut index = new_index(settings.into());
    once::discover(&connections, &mut index).await?;
    for group in &index.catalog(&LOCAL).incomplete_groups {
        tracing::warn!("discovery failed for {}, so the rules may lack some of its kinds", printable(group));
    }
    let ListedRights { rules: reading, excluded } = plan(&index);
    let config = json!({"excludeKinds": excluded});
    let role = |name, rules: Vec<Value>| json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": name}, "rules": rules});
    let settings = serde_saphyr::to_string(&config)?;
    let text = match options.output {
        Output::Settings => settings,
        Output::Values => serde_saphyr::to_string(&json!({"rbac": {"readRules": reading}, "config": config}))?,
        Output::Reader => serde_saphyr::to_string(&role("kube-ownership-reader", reading))?,
        Output::Role => {
            let comment = textwrap::indent(&settings, "#   ");
            let role =
                serde_saphyr::to_string(&role("kube-ownership", reading.into_iter().chain(writing()).collect()))?;
            format!("# Use with these settings (`kube-ownership rbac -o settings`):\n{comment}{role}")
        }
    };
    terminal::print(|out| Ok(out.write_all(text.as_bytes())?))
}

/// The rules for reading, and the kinds that they leave out.
struct ListedRights {
    rules: Vec<Value>,
    excluded: Vec<Value>,
}

fn plan(index: &Index) -> ListedRights {
    let catalog = index.catalog(&LOCAL);
    let mut by_group = BTreeMap::<String, BTreeSet<String>>::new();
    let mut allow = |kind: &Kind, plural: &str| by_group.entry(kind.group().into()).or_default().insert(plural.into());
    for at in index
        .watchable(&LOCAL)
        .iter()
        .filter(|key| key.name.is_none() && key.at.kind != *kinds::SECRET)
        .map(|key| &key.at)
    {
        catalog.kinds.get(&at.kind).map(|info| allow(&at.kind, &info.plural));
    }
    // A kind of manager that is installed later and can't be read would leave every orphan undetermined.
    for kind in index.interests.managers.iter().map(|manager| &manager.kind).chain(&index.interests.evidence) {
        allow(kind, &(kind.name().to_lowercase() + "s"));
    }
    let verbs = ["get", "list", "watch"];
    let mut rules: Vec<_> = by_group
        .iter()
        .map(|(group, plurals)| json!({"apiGroups": [group], "resources": plurals, "verbs": verbs}))
        .collect();
    for config in index.interests.settings().filter(|config| index.settings.excludes(&config.kind)) {
        let plural = catalog.kinds.get(&config.kind).map(|info| &info.plural);
        rules.push(json!({"apiGroups": [config.kind.group()], "resources": [plural], "resourceNames": [*config.name], "verbs": verbs}));
    }
    let excluded = index.settings.exclude_kinds.iter().map(|pattern| json!(pattern));
    let secrets = (!index.settings.excludes(&kinds::SECRET)).then(|| json!({"group": "", "kind": "Secret"}));
    ListedRights { rules, excluded: secrets.into_iter().chain(excluded).collect() }
}

fn writing() -> [Value; 4] {
    let reports = ["ownershipreports", "clusterownershipreports"];
    let leases = ["leases"];
    [
        json!({"apiGroups": [GROUP], "resources": reports, "verbs": ["get", "list", "watch", "create", "update", "delete"]}),
        json!({"apiGroups": ["events.k8s.io"], "resources": ["events"], "verbs": ["create", "patch"]}),
        json!({"apiGroups": ["coordination.k8s.io"], "resources": leases, "verbs": ["create"]}),
        json!({"apiGroups": ["coordination.k8s.io"], "resources": leases, "resourceNames": ["kube-ownership"], "verbs": ["get", "patch"]}),
    ]
}
