//! The stamps that Argo CD puts on what it applies.

use super::names::{
    COMPARE_OPTIONS, HELM_HOOK, HELM_POLICY, HOOK, INSTALLATION_ID, INSTANCE_LABEL, SYNC_OPTIONS, TRACKING_ID,
    is_argo_cd,
};
use crate::{
    model::{Marks, ObjectId, Stamps},
    tools::{Metadata, json::MAX_NAME, tool::Kept},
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
    kept.labels_named(metadata, &[INSTANCE_LABEL]);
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
    let ((group, kind), (namespace, name)) = (halves(group_kind)?, halves(object)?);
    AppName::parse(app)?;
    // A cluster-scoped object's ID holds the destination's namespace.
    let same_namespace = id.namespace().is_empty() || **id.namespace() == *namespace;
    let same_kind = id.kind().is(group, kind)
        || crate::model::builtin::counterpart(id.kind()).is_some_and(|other| other.is(group, kind));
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

pub fn is_hook(stamps: &Stamps) -> bool {
    stamps.annotation(HOOK).is_some() || stamps.annotation(HELM_HOOK).is_some_and(|events| &**events != "crd-install")
}
