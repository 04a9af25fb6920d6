//! A forecast in the shape of `plan`'s JSON.

use serde::{Serialize, Serializer};

use crate::{
    answer::Impact,
    api::ObjectReference,
    cli::impact::headline::headline,
    model::{
        FindingType, ObjectId,
        text::{counted, printable},
    },
    plan::{ManagerChange, MergePrediction, Note, RenderedMerge},
    report,
    tools::Lookup,
    verdict::messages::name_some,
};

/// Where the merge takes place.
#[derive(Clone, Serialize)]
pub struct Setting {
    pub cluster: String,
    /// `None` with `--rendered`.
    pub base: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MergePlan {
    #[serde(flatten)]
    setting: Setting,
    #[serde(flatten)]
    pub impact: Impact,
    pub findings: Vec<PlanFinding>,
    pub managers: Vec<PlanManager>,
    /// They may be another cluster's.
    unread_files: Vec<String>,
}

#[derive(Serialize)]
pub struct PlanFinding {
    #[serde(rename = "type", serialize_with = "by_name")]
    pub kind: FindingType,
    #[serde(skip)]
    pub id: ObjectId,
    object: ObjectReference,
    managers: Vec<ObjectReference>,
    pub message: String,
}

#[derive(Serialize)]
pub struct PlanManager {
    #[serde(skip)]
    pub id: ObjectId,
    manager: ObjectReference,
    pub change: ManagerChange,
    pub message: String,
}

fn by_name<S: Serializer>(kind: &FindingType, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str((*kind).into())
}

impl MergePlan {
    pub fn of<'a>(lookup: &'a Lookup<'a>, merge: &'a RenderedMerge, setting: Setting) -> Self {
        let forecast = MergePrediction::of(lookup, merge);
        let flagged = forecast.flagged();
        let notes = forecast.notes();
        let mut impact = Impact::of_prediction(lookup, &forecast.prediction, flagged, forecast.gaps(&notes));
        impact.advise_marks(&forecast.predictor, &forecast.prediction);
        let mut files = merge.manifest_files(lookup.index, impact.to_mark.iter().map(|mark| &mark.id));
        for mark in &mut impact.to_mark {
            mark.file = files.remove(&mark.id);
        }
        if impact.objects.iter().all(|item| item.is_kept()) {
            impact.assumptions.clear();
        }
        impact.assumptions.extend(forecast.assumptions());
        let finding = |(kind, id, managers): (FindingType, ObjectId, Vec<ObjectId>)| PlanFinding {
            message: match kind {
                FindingType::Orphaned => format!("It stays, but is no longer wanted by {}", name_some(&managers)),
                _ => format!("More than one manager would apply it: {}", name_some(&managers)),
            },
            object: report::live_reference(lookup.index, &id),
            managers: managers.iter().map(report::reference).collect(),
            kind,
            id,
        };
        let manager = |Note { manager, change, message }| PlanManager {
            manager: report::reference(&manager),
            id: manager,
            change,
            message,
        };
        Self {
            findings: forecast.findings().into_iter().map(finding).collect(),
            managers: notes.into_iter().map(manager).collect(),
            unread_files: merge.unread_files(),
            setting,
            impact,
        }
    }

    /// Whether one line says it all.
    pub fn is_harmless(&self) -> bool {
        self.impact.objects.is_empty()
            && self.impact.gaps.is_empty()
            && self.findings.is_empty()
            && self.failing().next().is_none()
    }

    pub fn failing(&self) -> impl Iterator<Item = &PlanManager> {
        self.managers.iter().filter(|manager| manager.change <= ManagerChange::Fails)
    }

    pub fn others(&self) -> impl Iterator<Item = &PlanManager> {
        self.managers.iter().filter(|manager| manager.change > ManagerChange::Fails)
    }

    pub fn headline(&self) -> String {
        let Setting { cluster, base } = &self.setting;
        let act =
            base.as_ref().map_or("Applying these manifests".into(), |base| format!("Merging into {}", printable(base)));
        let managers = counted(self.managers.len(), "manager", "managers");
        let effect = if self.is_harmless() { "It deletes nothing.".into() } else { headline(&self.impact) };
        let unread = match self.unread_files.len() {
            0 => String::new(),
            count => format!(
                " No manager here reads {}, which may be another cluster's.",
                counted(count, "changed file", "changed files")
            ),
        };
        format!("{act} changes {managers} in {}. {effect}{unread}", printable(cluster))
    }
}
