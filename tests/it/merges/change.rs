//! What a pull request may do to a repository.

use Change::*;
use fastrand::Rng;
use serde_json::json;
use strum::VariantArray;

use super::{
    form::Form,
    repository::Repository,
    unit::{OPTIONS, TAG, Unit},
};
use crate::support::objects::{With, config_map, crd, namespace};

#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray, strum::IntoStaticStr)]
pub enum Change {
    RemoveSome,
    RemoveMarked,
    OtherOption,
    RemoveManager,
    RenameManager,
    Move,
    RemoveAll,
    DeleteFolder,
    StopPruning,
    RemoveCrd,
    RemoveNamespace,
    OtherNamespace,
    Recreate,
    ScaleDown,
    Edit,

    RemoveAllAndAllowThat,
    RemoveExtraneous,
    RemoveWithConfirmation,
    RemoveUnderPruneFalse,
    MistypeKind,

    RenameChart,
    RemoveWithoutNewVersion,

    EditForcedClaim,
    RunHook,
    ExcludeByGlob,
    RemoveTenant,
    RenameTenant,
    RemoveEveryTenant,
    RemoveTenantAndPreserve,
    RemoveTenantUnderCreateOnly,
    RemoveSet,
}

impl Change {
    pub fn is_of_a_set(self) -> bool {
        self as u8 >= RemoveTenant as u8
    }

    pub fn fits(self, form: Form) -> bool {
        let renames_a_namespace = matches!(form, Form::KustomizeSuffixAndNamespace | Form::FluxTargetNamespace);
        match self {
            RemoveAllAndAllowThat | RemoveExtraneous | RemoveWithConfirmation | RemoveUnderPruneFalse => {
                !form.is_fluxs()
            }
            MistypeKind => form == Form::SeveralSources,
            RenameChart => form.is_release(),
            RemoveWithoutNewVersion => form.is_release() && !form.is_published(),
            StopPruning | Recreate | EditForcedClaim => !form.is_release(),
            RunHook => !form.is_fluxs() || form.is_release(),
            ExcludeByGlob => form == Form::FilteredDirectory,
            DeleteFolder => !form.is_published(),
            RemoveNamespace => !renames_a_namespace,
            _ => !self.is_of_a_set(),
        }
    }

    /// One that needs nothing prepared.
    pub fn any_for(repository: &Repository, random: &mut Rng) -> Option<Self> {
        let is_possible = |change: &&Self| match (&repository.set, repository.units.first()) {
            (Some(set), _) => change.is_of_a_set() && !set.tenants.is_empty(),
            (None, Some(unit)) => {
                let is_plain = [RemoveSome, RemoveMarked, OtherOption, RemoveManager, OtherNamespace, RenameChart]
                    .contains(change);
                is_plain && change.fits(unit.form) && unit.members.len() > 3
            }
            (None, None) => false,
        };
        random.choice(Self::VARIANTS.iter().filter(is_possible).copied().collect::<Vec<_>>())
    }

    /// Gives the base what the change needs.
    pub fn prepare(self, unit: &mut Unit) {
        let name = |end: &str| format!("{TAG}-{}-{end}", unit.name);
        match self {
            RemoveCrd => unit.members.push(crd(&format!("{}.example.com/v1", unit.name), "Widget", "Cluster")),
            RemoveNamespace => {
                let space = format!("{}-space", unit.name);
                unit.members
                    .extend([namespace(&space), config_map(&space, &name("inner")).annotated(OPTIONS, "Prune=false")]);
            }
            RemoveWithConfirmation => {
                unit.members.push(config_map("", &name("confirm")).annotated(OPTIONS, "Prune=confirm"))
            }
            Recreate | EditForcedClaim if unit.form.is_fluxs() => unit.set(json!({"spec": {"force": true}})),
            EditForcedClaim => unit.edit("-files", json!({}).annotated(OPTIONS, "Force=true")),
            RunHook => {
                unit.members.push(config_map("", &name("hook")).annotated("helm.sh/hook", "pre-install,pre-upgrade"))
            }
            ExcludeByGlob => unit.set(json!({"spec": {"source": {"directory": {"exclude": "**/x/draft.yaml"}}}})),
            Recreate => {
                unit.edit("-key", json!({}).annotated(OPTIONS, "Replace=true,Force=true"));
                unit.edit("-moving", json!({}).annotated(OPTIONS, "Replace=true"));
            }
            _ => {}
        }
    }

    pub fn make(self, repository: &mut Repository, random: &mut Rng) {
        match self {
            RemoveSet => repository.set = None,
            _ if self.is_of_a_set() => self.make_in_set(repository),
            RemoveManager => drop(repository.units.remove(0)),
            Move => {
                let moving = repository.units[0].take("-moving");
                repository.units[1].members.extend(moving);
                for unit in repository.units.iter_mut() {
                    unit.version += 1;
                }
            }
            OtherNamespace => {
                let other = repository.namespaces.iter().find(|name| **name != repository.units[0].namespace);
                repository.units[0].namespace = other.unwrap().clone();
                repository.units[0].version += 1;
            }
            _ => self.make_in_unit(&mut repository.units[0], random),
        }
    }

    fn make_in_unit(self, unit: &mut Unit, random: &mut Rng) {
        unit.version += u32::from(self != RemoveWithoutNewVersion);
        let removed: &[&str] = match self {
            RemoveSome => random
                .choice([&["-web"][..], &["-db", "-key"], &["-files", "-reader"], &["-web", "-db", "-settings"]])
                .unwrap(),
            RemoveMarked => &["-keep", "-no-prune", "-no-delete", "-extraneous", "-web"],
            RemoveAll | RemoveAllAndAllowThat => &[""],
            RemoveExtraneous => &["-extraneous"],
            RemoveWithConfirmation => &["-confirm", "-key"],
            RemoveCrd => &["example.com", "-key"],
            RemoveNamespace => &["-space", "-inner"],
            StopPruning | RemoveUnderPruneFalse | RemoveWithoutNewVersion => &["-key"],
            _ => &[],
        };
        for end in removed.iter() {
            drop(unit.take(end));
        }
        let syncing = |policy| json!({"spec": {"syncPolicy": policy}});
        match self {
            OtherOption => unit.tag = if unit.tag == "x" { "y" } else { "x" }.into(),
            RenameManager => unit.name += "-renamed",
            RenameChart => unit.chart_name += "s",
            DeleteFolder => unit.has_files = false,
            MistypeKind => unit.has_mistyped_kind = true,
            StopPruning if unit.form.is_fluxs() => unit.set(json!({"spec": {"prune": false}})),
            StopPruning => unit.set(syncing(json!({"automated": {"enabled": false}}))),
            RemoveAllAndAllowThat => unit.set(syncing(json!({"automated": {"allowEmpty": true}}))),
            RemoveUnderPruneFalse => unit.set(syncing(json!({"syncOptions": ["Prune=false"]}))),
            ScaleDown => unit.edit("-db", json!({"spec": {"replicas": 1}})),
            Recreate if unit.form.is_fluxs() => unit.edit("-key", json!({"type": "example.com/other"})),
            EditForcedClaim => {
                let edits = [
                    json!({"resources": {"requests": {"storage": "500Ki"}}}),
                    json!({"accessModes": ["ReadWriteMany"]}),
                    json!({"storageClassName": "other"}),
                ];
                unit.edit("-files", json!({"spec": random.choice(edits)}));
            }
            ExcludeByGlob => unit.set(json!({"spec": {"source": {"directory": {"exclude": "{,*/}x/[^d]raft.yaml"}}}})),
            Recreate | Edit | RunHook => unit.edit("-settings", json!({"data": {"level": "2"}})),
            _ => {}
        }
    }

    fn make_in_set(self, repository: &mut Repository) {
        let set = repository.set.as_mut().unwrap();
        let removed = set.tenants.remove(0);
        match self {
            RenameTenant => set.tenants.push(if removed == "yellow" { "purple" } else { "yellow" }),
            RemoveEveryTenant => set.tenants.clear(),
            RemoveTenantAndPreserve => set.policy["preserveResourcesOnDeletion"] = true.into(),
            _ => {}
        }
        set.tenants.dedup();
    }
}
