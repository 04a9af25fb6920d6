//! Reduces `managedFields` to a few names and bits: who wrote an object, which of its stamps, and in what order.

use super::{
    json::MAX_NAME,
    metadata::{ManagedFields, Metadata},
};
use crate::model::{FieldManager, FieldManagerSet, Settings};

/// Programs that deploy whole objects, and take one over without removing another tool's stamps.
const DEPLOYERS: [&str; 10] = [
    "eks",
    "kapp",
    "configsync.gke.io",
    "kluctl",
    "timoni",
    "fleetagent",
    "Terraform",
    "HashiCorp",
    "terraform-provider-*",
    "pulumi-*",
];

/// Whether a field manager has one of these names. A `*` at the end stands for any text, and a program may append
/// `_v` and its version.
pub fn is_one_of(field_manager: &str, names: &[&str]) -> bool {
    names.iter().any(|name| match name.strip_suffix('*') {
        Some(prefix) => field_manager.starts_with(prefix),
        None => field_manager.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with("_v")),
    })
}

fn entries<'a>(metadata: &'a Metadata) -> impl Iterator<Item = &'a ManagedFields<'a>> + Clone {
    metadata.managed_fields.iter().flatten().filter(|entry| (1..=MAX_NAME).contains(&entry.manager.len()))
}

pub fn field_managers(metadata: &Metadata, settings: &Settings) -> Box<[FieldManager]> {
    let first = entries(metadata).min_by_key(|entry| (!entry.subresource.is_empty(), &*entry.time));
    let mut names: Vec<&str> = entries(metadata).map(|entry| &*entry.manager).collect();
    // Only the first one's place means anything; a fixed order keeps later updates from changing a fact.
    names.sort_by_key(|&name| (first.is_none_or(|first| *first.manager != *name), name));
    names.dedup();
    names.truncate(FieldManagerSet::BITS as usize);
    // Times are in UTC and of one length, so they compare as text. Writing a status is no applying.
    let applied_at = |name: &str| {
        entries(metadata)
            .filter(|entry| *entry.manager == *name && entry.subresource.is_empty())
            .map(|entry| &*entry.time)
            .max()
    };
    // For another deployer, those that applied no later than it did.
    let follows = |name: &str| {
        let is_deployer =
            is_one_of(name, &DEPLOYERS) || settings.other_deployers.iter().any(|known| known.matches(name));
        if !is_deployer {
            return 0;
        }
        let Some(time) = applied_at(name) else { return 0 };
        set_of(
            names.iter().enumerate().filter(|(_, other)| applied_at(other) <= Some(time)).map(|(position, _)| position),
        )
    };
    names.iter().map(|&name| FieldManager { name: name.into(), follows: follows(name) }).collect()
}

/// The field managers that own a label's or an annotation's key.
pub fn authors(metadata: &Metadata, all: &[FieldManager], is_label: bool, key: &str) -> FieldManagerSet {
    let owning = entries(metadata).filter(|entry| entry.owns(is_label, key));
    set_of(owning.filter_map(|entry| all.iter().position(|known| *known.name == *entry.manager)))
}

/// A bit for each position among an object's field managers.
fn set_of(positions: impl Iterator<Item = usize>) -> FieldManagerSet {
    positions.fold(0, |set, position| set | 1 << position)
}
