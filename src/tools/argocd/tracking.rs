//! The stamps that Argo CD puts on what it applies.

use super::names::{
    COMPARE_OPTIONS, DEFAULT_LABEL_KEY, HELM_HOOK, HELM_POLICY, HOOK, INSTALLATION_ID, INSTANCE_LABEL, SECRET_TYPE,
    SYNC_OPTIONS, TRACKING_ID, WAVES, is_argo_cd,
};
use crate::{
    model::{Marks, ObjectId, Stamps, SyncOption, Version, builtin},
    tools::{Metadata, json::MAX_NAME, traits::Kept},
};

const MAX_CANDIDATE_LABELS: usize = 32;

/// `name`, or `namespace_name` for an Application outside its installation's namespace.
#[derive(Debug, PartialEq)]
pub struct AppName<'a> {
    pub namespace: Option<&'a str>,
    pub name: &'a str,
}

impl<'a> AppName<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (namespace, name) = text.split_once('_').map_or((None, text), |(namespace, name)| (Some(namespace), name));
        let fits = |part: &str| (1..=MAX_NAME).contains(&part.len()) && !part.contains('_');
        (fits(name) && namespace.is_none_or(fits)).then_some(Self { namespace, name })
    }
}

pub fn keep<'a>(id: &ObjectId, metadata: &'a Metadata, kept: &mut Kept<'a>) {
    kept.annotations_named(metadata, &[INSTALLATION_ID, SYNC_OPTIONS, COMPARE_OPTIONS, HOOK, HELM_HOOK, HELM_POLICY]);
    kept.annotations_named(metadata, &WAVES);
    kept.labels_named(metadata, &[INSTANCE_LABEL, SECRET_TYPE]);
    if metadata.owner_references.as_ref().is_none_or(Vec::is_empty) {
        // Under tracking by label, Argo CD deletes by this label whoever wrote it.
        kept.labels_named(metadata, &[DEFAULT_LABEL_KEY]);
    }
    if let Some((app, is_copied)) = tracking(id, metadata) {
        // Without the object's own name, so that an Application's members can share one set of stamps.
        kept.annotations.push((TRACKING_ID, app));
        kept.marks.set(Marks::COPY, is_copied);
    } else if metadata.managed_fields.iter().flatten().any(|entry| is_argo_cd(&entry.manager)) {
        // The label key is a setting that can change at any time, so here any label may be the claim.
        kept.labels.extend(metadata.labels.iter().take(MAX_CANDIDATE_LABELS));
    }
}

/// Reads `<app>:<group>/<kind>:<namespace>/<name>` into its `<app>`, and whether it names another object.
fn tracking<'a>(id: &ObjectId, metadata: &'a Metadata) -> Option<(&'a str, bool)> {
    let (app, rest) = metadata.annotations.get(TRACKING_ID)?.split_once(':')?;
    let (group_kind, object) = rest.split_once(':')?;
    let (group, kind) = halves(group_kind)?;
    let (namespace, name) = halves(object)?;
    AppName::parse(app)?;
    // A cluster-scoped object's ID holds the destination's namespace.
    let same_namespace = id.namespace().is_empty() || **id.namespace() == *namespace;
    let same_kind =
        id.kind().is(group, kind) || builtin::counterpart(id.kind()).is_some_and(|other| other.is(group, kind));
    Some((app, !(same_kind && same_namespace && id.name() == name)))
}

fn halves(text: &str) -> Option<(&str, &str)> {
    text.split_once('/').filter(|(_, second)| !second.is_empty() && !second.contains('/'))
}

/// Whether `label` is what Argo CD makes of `app` to fit it into a label.
pub fn is_truncation(label: &str, app: &str) -> bool {
    label == app || label == app[..app.floor_char_boundary(63)].trim_end_matches(|c: char| !c.is_ascii_alphanumeric())
}

/// The items of an annotation that holds a list.
pub fn options<'a>(stamps: &'a Stamps, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    stamps.annotation(key).into_iter().flat_map(|options| options.split(',').map(str::trim))
}

/// The value of the first `NAME=VALUE` with this name.
pub fn option<'a>(mut options: impl Iterator<Item = &'a str>, name: &str) -> Option<&'a str> {
    options.find_map(|option| option.strip_prefix(name)?.strip_prefix('='))
}

/// The first `Prune` or `Delete` option among these.
pub fn sync_option<'a>(options: impl Iterator<Item = &'a str>, name: &str) -> Option<SyncOption> {
    option(options, name).map(|value| match value {
        "false" => SyncOption::Never,
        "confirm" => SyncOption::Confirm,
        _ => SyncOption::Allowed,
    })
}

/// An object's own `Prune` or `Delete` option wins. Its Application's, which is `inherited`, counts from Argo CD 3.4.
/// `None` if it turns on a version that isn't known.
pub fn effective_option(
    stamps: &Stamps,
    name: &str,
    inherited: Option<SyncOption>,
    version: Option<Version>,
) -> Option<SyncOption> {
    match (sync_option(options(stamps, SYNC_OPTIONS), name), inherited) {
        (Some(own), _) => Some(own),
        (None, None | Some(SyncOption::Allowed)) => Some(SyncOption::Allowed),
        (None, Some(inherited)) => Some(if version? >= Version(3, 4, 0) { inherited } else { SyncOption::Allowed }),
    }
}

pub fn is_hook(stamps: &Stamps) -> bool {
    stamps.annotation(HOOK).is_some() || stamps.annotation(HELM_HOOK).is_some_and(|events| &**events != "crd-install")
}
